"""Finds the records that repeat a text, or what is about to be redacted."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any

from django.db import connection
from django.db.models import F, Model, Q, QuerySet
from django.db.models.functions import Collate
from django.db.models.lookups import Contains, IContains, IRegex

from console.core.access.actors import Actor
from console.core.access.kinds import KINDS, kind_name
from console.core.access.permissions import can
from console.core.access.roles import Right
from console.core.hooks.erasers import Eraser, originals
from console.core.hooks.privacy import MADE_FROM, REDACTABLE
from console.core.hooks.reach import Reach
from console.lib import jsontext
from console.lib.screening import Kind, mark

MOST_COPIES = 100
MOST_TEXTS = 20
#: A text as short as "Yes please" is in many records by chance.
LONG_ENOUGH = 12
SHORTEST, LONGEST_TEXT = 4, 200
#: Keys, addresses and account numbers: a long word with a digit or an `@` in it.
TELLING = re.compile(r"(?=[\w.@+/-]*[\d@])\w[\w.@+/-]{4,}\w", re.ASCII)
DATE = re.compile(r"\d{4}-\d\d-\d\d")
#: In JSON or a URL. It ends in a letter or digit that is no part of the next word.
ESCAPE = r"\\[bfnrt]|(\\u..|%)[0-9a-f]{2}"
#: Columns that can hold a text only by chance.
DIGESTS = ("digest", "fingerprint")
#: Fields that say what sort of event it is, and not what was said.
STRUCTURE = frozenset({"role", "type", "name", "tool", "id", "call_id", "tool_call_id", "model"})


def copies_of(actor: Actor, target: Any, text: str = "") -> list[Any]:
    """What the actor could redact with it: whatever holds `text` or, without, any telling part."""
    texts = [text] if text else _telling(REDACTABLE[type(target)](target))
    alone = Reach.of({type(target): [target.pk]})
    found = [] if text else [find(actor, alone) for find in MADE_FROM]
    for model, ids in holding(actor, texts, outside=alone):
        if model in REDACTABLE:
            found.append(KINDS[kind_name(model)].visible(actor).filter(pk__in=ids))
    rows = {row.pk: row for rows in found for row in rows.order_by("pk")[:MOST_COPIES]}
    return [row for row in rows.values() if row != target and can(actor, Right.ADMINISTER, row)]


def holding(
    actor: Actor, texts: Collection[str], *, outside: Reach, whole: bool = False
) -> Iterator[tuple[type[Model], QuerySet[Any, Any]]]:
    """The ids of objects with one of these texts, in any case. A part counts for its object.

    With `whole`, a text does not count inside a longer word or number.
    """
    match = _mentions if whole else _contains
    spellings = {it for text in texts for it in (text, jsontext.dumps(text)[1:-1])}
    for eraser in originals():
        columns = [it.name for it in eraser.model._meta.fields if _is_text(eraser, it)]
        if columns and spellings and (owner := _owner(eraser)):
            path, model = owner
            said = [match(name, text) for name in columns for text in spellings]
            seen = {f"{path}__in": KINDS[kind_name(model)].visible(actor).values("pk")}
            rows = eraser.model._base_manager.filter(Q(*said, _connector=Q.OR), **seen)
            yield model, rows.exclude(eraser.rows(outside)).order_by().values_list(path)


def _contains(column: str, text: str) -> Q:
    if connection.vendor != "postgresql":
        return Q(IContains(F(column), text))
    # Folding case is most of a scan's cost. Digits and signs need none, so they rule out most rows
    # first, and the C collation is quicker where only ASCII's letters have to be folded.
    runs = ["".join(run) for cased, run in groupby(text, _has_case) if not cased]
    first = [Contains(F(column), max(runs, key=len))] if runs else []
    plain = all(it.isascii() for it in text if _has_case(it))
    return Q(*first, IContains(Collate(column, "C") if plain else F(column), text))


def _mentions(column: str, text: str) -> Q:
    """`customer-1` is not in `customer-17`, nor `ann` in `Joanna`."""
    first, last = _run_of(text[:1]), _run_of(text[-1:])
    before = f"(^|[^{first}]|{ESCAPE})" if first else ""
    after = f"($|[^{last}])" if last else ""
    return _contains(column, text) & Q(IRegex(F(column), before + re.escape(text) + after))


def _run_of(character: str) -> str:
    """What would continue it. Other scripts may have no spaces between their words."""
    return next((run for run in ("0-9", "A-Za-z") if re.match(f"[{run}]", character)), "")


def _has_case(letter: str) -> bool:
    return letter.upper() != letter.lower()


def _owner(eraser: Eraser) -> tuple[str, Any] | None:
    erasable = {each.model for each in originals()}
    # A part always has its whole. A version may have a session too, but belongs to its card.
    wholes = (it for it in eraser.model._meta.fields if it.is_relation and not it.null)
    related = [(it.name, it.related_model) for it in wholes]
    for path, model in [("pk", eraser.model), *related]:
        if model in erasable and kind_name(model) in KINDS:
            return path, model
    return None


def _is_text(eraser: Eraser, column: Any) -> bool:
    textual = column.get_internal_type() in ("CharField", "TextField")
    is_digest = column.name.endswith(DIGESTS)
    return textual and column.name in eraser.blank and not (column.choices or is_digest)


def _telling(content: Any) -> list[str]:
    """What screening would hide comes first, then whole texts, then telling words."""
    said = list(_said(content, ""))
    secrets = [
        piece
        for name, text in said
        for piece, kind in mark(text, name=name, masked=False)
        if kind in (Kind.CREDENTIAL, Kind.IDENTIFIER)
    ]
    whole = [text[:LONGEST_TEXT] for _, text in said if len(text) >= LONG_ENOUGH or not said[1:]]
    words = [word for _, text in said for word in TELLING.findall(text[: 100 * LONGEST_TEXT])]
    found = dict.fromkeys(
        it for it in (*secrets, *whole, *words) if len(it) >= SHORTEST and not DATE.match(it)
    )
    return list(found)[:MOST_TEXTS]


def _said(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _said(member, key)
    elif isinstance(value, list):
        for member in value:
            yield from _said(member, name)
    elif type(value) in (str, int) and name not in STRUCTURE and (text := str(value).strip()):
        yield name, text
