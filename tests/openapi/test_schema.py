import copy
import json

import pytest

from tests.openapi import committed
from tests.openapi.breaks import breaks

pytestmark = pytest.mark.any_database

NOTES = "/notes/{note_id}/"
GONE = object()


def content(name):
    return {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}"}}}}


OLD = {
    "paths": {
        NOTES: {
            "get": {"operationId": "read_note", "responses": {"200": content("Out")}},
            "post": {
                "operationId": "write_note",
                "parameters": [{"in": "query", "name": "limit", "schema": {"type": "integer"}}],
                "requestBody": content("In"),
                "responses": {"201": {"headers": {"Location": {}}}},
            },
        }
    },
    "components": {
        "schemas": {
            "In": {
                "type": "object",
                "properties": {
                    "key": {"type": "string", "minLength": 1, "maxLength": 9},
                    "kind": {"type": "string", "enum": ["fact", "voice"], "default": "fact"},
                    "score": {"type": ["number", "null"]},
                    "tags": {"type": "array", "items": {"type": "string"}},
                    "value": {},
                },
                "required": ["key"],
            },
            "Out": {
                "type": "object",
                "properties": {
                    "at": {"type": "string", "format": "date-time"},
                    "count": {"type": "integer"},
                    "status": {"type": "string", "enum": ["active"]},
                    "parent": {"oneOf": [{"$ref": "#/components/schemas/Out"}, {"type": "null"}]},
                },
                "required": ["at"],
            },
        }
    },
}
POST = f"paths {NOTES} post"
IN, OUT = "components schemas In", "components schemas Out"
SENT, ANSWERED = f"{IN} properties", f"{OUT} properties"


def changed(place, value):
    new = inner = copy.deepcopy(OLD)
    *path, last = (int(step) if step == "0" else step for step in place.split())
    for step in path:
        inner = inner[step]
    if value is GONE:
        del inner[last]
    else:
        inner[last] = value
    return new


def test_the_api_keeps_to_its_committed_schema():
    committed.ensure_compatible(committed.current())


@pytest.mark.parametrize(
    ("place", "value", "said"),
    [
        (f"paths {NOTES}", GONE, f"GET {NOTES}: was removed"),
        (POST, GONE, f"POST {NOTES}: was removed"),
        (f"{POST} operationId", "put_note", "operationId is no longer write_note"),
        (f"{POST} parameters", [], "query parameter limit was removed"),
        (f"{POST} parameters 0 required", True, "query parameter limit is now required"),
        (f"{POST} parameters 0 schema maximum", 5, "limit narrowed its maximum from None to 5"),
        (f"{POST} requestBody", GONE, "body as application/json was removed"),
        (f"{POST} requestBody required", True, "a body is now required"),
        (f"{POST} responses", {"200": {}}, "status 201 was removed"),
        (f"{POST} responses 201 headers", {}, "header Location of reply 201 was removed"),
        (f"{IN} required", ["key", "new"], "body.new is now required"),
        (f"{IN} additionalProperties", False, "body no longer takes fields of the caller's own"),
        (f"{SENT} tags", GONE, "body.tags was removed"),
        (f"{SENT} key maxLength", 8, "body.key narrowed its maxLength from 9 to 8"),
        (f"{SENT} key minLength", 2, "body.key narrowed its minLength from 1 to 2"),
        (f"{SENT} key pattern", "^a", "body.key must now match ^a"),
        (f"{SENT} key enum", ["a"], "body.key now takes only listed values"),
        (f"{SENT} key format", "email", "body.key changed format from None to email"),
        (f"{SENT} kind enum", ["fact"], "body.kind no longer takes 'voice'"),
        (f"{SENT} kind default", "voice", "body.kind changed its default from 'fact' to 'voice'"),
        (f"{SENT} score type", "number", "body.score no longer takes null"),
        (f"{SENT} score type", ["integer", "null"], "from null or number to integer or null"),
        (f"{SENT} score multipleOf", 2, "changed its multipleOf, which this check cannot judge"),
        (f"{SENT} tags items type", "integer", "body.tags[] changed type from string to integer"),
        (f"{SENT} value type", "object", "body.value changed type from anything to object"),
        (f"{ANSWERED} count", GONE, "reply 200.count was removed"),
        (f"{ANSWERED} count type", "number", "reply 200.count changed type from integer to number"),
        (f"{ANSWERED} count type", ["integer", "null"], "reply 200.count may now be null"),
        (f"{ANSWERED} at format", GONE, "reply 200.at changed format from date-time to None"),
        (f"{ANSWERED} at", GONE, "reply 200.parent.at was removed"),
        (f"{OUT} required", [], "reply 200.at may now be left out"),
    ],
)
def test_each_kind_of_break_is_named(place, value, said):
    assert any(found.endswith(said) for found in breaks(OLD, changed(place, value)))


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("paths /more/", OLD["paths"][NOTES]),
        ("paths", {"/notes/{renamed}/": OLD["paths"][NOTES]}),
        (f"{POST} responses 429", {}),
        (f"{POST} parameters 0 schema type", "number"),
        (f"{IN} required", []),
        (f"{SENT} new", {"type": "string"}),
        (f"{SENT} key", {"type": ["string", "null"], "maxLength": 10, "description": "Longer."}),
        (f"{SENT} kind enum", ["fact", "voice", "example"]),
        (f"{ANSWERED} new", {"type": "string"}),
        (f"{ANSWERED} status enum", ["active", "retired"]),
        (f"{ANSWERED} parent", {"allOf": [{"$ref": "#/components/schemas/Out"}]}),
        (f"{OUT} required", ["at", "count"]),
    ],
)
def test_taking_or_promising_more_breaks_nothing(place, value):
    assert breaks(OLD, changed(place, value)) == []


def test_a_break_is_found_in_the_real_schema():
    old, new = committed.read(), committed.read()
    del new["components"]["schemas"]["KeyOut"]["properties"]["prefix"]

    assert "GET /api/v1/keys/: reply 200.results[].prefix was removed" in breaks(old, new)


@pytest.fixture
def files(tmp_path):
    schema, manual = tmp_path / "openapi.json", tmp_path / "api.md"
    schema.write_text(committed.stamped(OLD))
    manual.write_text("# API\n")
    return schema, manual


def test_rewriting_refuses_a_break_until_the_manual_announces_it(files):
    schema, manual = files
    new = changed(POST, GONE)

    with pytest.raises(committed.Refusal, match=r"POST /notes/.*: was removed"):
        committed.rewrite(new, *files)
    assert committed.read(schema) == OLD

    manual.write_text(f"{committed.SECTION}\n\n- `POST {NOTES}: was removed`. Use cards.\n")
    committed.rewrite(new, *files)
    assert committed.read(schema) == new


@pytest.mark.parametrize("way", ["replaced", "edited", "deleted"])
def test_a_file_changed_any_other_way_is_noticed(files, way):
    schema, new = files[0], changed(POST, GONE)
    edited = {**json.loads(schema.read_text()), **new}
    schema.write_text(json.dumps(edited if way == "edited" else new))
    if way == "deleted":
        schema.unlink()

    for step in (committed.ensure_compatible, committed.rewrite):
        with pytest.raises(committed.Refusal, match="did not write"):
            step(new, *files)
