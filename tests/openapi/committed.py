"""The committed schema, and the one way to rewrite it."""

import hashlib
import json

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

from tests.openapi.breaks import breaks
from tests.support.needs import CHECKOUT

SCHEMA = CHECKOUT / "docs/openapi.json"
#: Its section of this name lists the breaks that were meant, where the API's users will see them.
MANUAL, SECTION = CHECKOUT / "docs/api.md", "### Breaking changes"
#: Only `rewrite` adds it, so a file that was replaced without the comparison shows.
STAMP = "x-checked"


class Refusal(Exception):
    pass


def current():
    return json.loads(OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True)))


def read(path=SCHEMA):
    document = json.loads(path.read_text()) if path.exists() else {}
    if document.pop(STAMP, None) != _stamp(document):
        raise Refusal(f"`make openapi` did not write {path.name}. Restore it, then run that.")
    return document


def ensure_compatible(new, path=SCHEMA, manual=MANUAL):
    announced = manual.read_text().partition(SECTION)[2].partition("\n#")[0]
    if found := [it for it in breaks(read(path), new) if f"- `{it}`" not in announced]:
        advice = f'Undo each, or list it under "{SECTION}" in {manual.name} with what to do:'
        lines = [f"These would break the API's callers. {advice}", *(f"- `{it}`" for it in found)]
        raise Refusal("\n".join(lines))


def rewrite(new, path=SCHEMA, manual=MANUAL):
    ensure_compatible(new, path, manual)
    path.write_text(stamped(new))


def stamped(document):
    return json.dumps({**document, STAMP: _stamp(document)}, indent=1, ensure_ascii=False) + "\n"


def _stamp(document):
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()
