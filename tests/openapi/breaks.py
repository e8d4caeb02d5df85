"""Names what would break a program that was written against an older OpenAPI 3.1 schema."""

import re
from dataclasses import dataclass

METHODS = ("get", "post", "put", "patch", "delete")
ANYTHING = frozenset({"array", "boolean", "integer", "null", "number", "object", "string"})
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
REMARKS = {"title", "description", "example", "examples", "deprecated", "readOnly", "writeOnly"}
# A hash of the choices, which change no more than `enum` shows, and that is judged.
REMARKS.add("x-spec-enum-id")
UNDERSTOOD = {
    *("type", "enum", "format", "pattern", "default"),
    *("items", "properties", "required", "additionalProperties"),
    *UPPER_BOUNDS,
    *LOWER_BOUNDS,
}


def breaks(old, new):
    now = _operations(new)
    found = []
    for key, (name, before) in _operations(old).items():
        if key not in now:
            found.append(f"{name}: was removed")
        else:
            found += [f"{name}: {it}" for it in _operation(old, before, new, now[key][1])]
    return sorted(set(found))


def _operations(document):
    """A path parameter's name is never sent, so only its place counts."""
    return {
        (method, re.sub(r"\{\w+\}", "{}", path)): (f"{method.upper()} {path}", item[method])
        for path, item in document["paths"].items()
        for method in METHODS
        if method in item
    }


def _operation(old, before, new, after):
    inputs, replies = Sides(old, new, is_input=True), Sides(old, new, is_input=False)
    if before.get("operationId") != after.get("operationId"):
        yield f"its operationId is no longer {before.get('operationId')}"

    was, now = _parameters(before), _parameters(after)
    yield from (f"{name} was removed" for name in was.keys() - now.keys())
    for name, parameter in now.items():
        if parameter.get("required") and not was.get(name, {}).get("required"):
            yield f"{name} is now required"
        if name in was:
            yield from inputs.compare(was[name]["schema"], parameter["schema"], name)

    was, now = before.get("requestBody", {}), after.get("requestBody", {})
    if now.get("required") and not was.get("required"):
        yield "a body is now required"
    yield from inputs.contents(was, now, "body")

    for status, was in before["responses"].items():
        if (now := after["responses"].get(status)) is None:
            yield f"status {status} was removed"
            continue
        for header in was.get("headers", {}).keys() - now.get("headers", {}).keys():
            yield f"header {header} of reply {status} was removed"
        yield from replies.contents(was, now, f"reply {status}")


def _parameters(operation):
    sent = [it for it in operation.get("parameters", ()) if it["in"] != "path"]
    return {f"{it['in']} parameter {it['name']}": it for it in sent}


@dataclass
class Sides:
    """An input may only come to take more, and a reply may only come to promise more."""

    old: dict
    new: dict
    is_input: bool

    def contents(self, before, after, place):
        for media, was in before.get("content", {}).items():
            if (now := after.get("content", {}).get(media)) is None:
                yield f"{place} as {media} was removed"
            else:
                yield from self.compare(was.get("schema", {}), now.get("schema", {}), place)

    def compare(self, before, after, place, within=()):
        if (pair := (before, after)) in within:
            return
        within = (*within, pair)
        was, now = _flat(self.old, before), _flat(self.new, after)
        given, taken = (was, now) if self.is_input else (now, was)
        unfit = (
            given["type"] - taken["type"] - ({"integer"} if "number" in taken["type"] else set())
        )
        if unfit == {"null"}:
            yield f"{place} {'no longer takes' if self.is_input else 'may now be'} null"
        elif unfit:
            yield f"{place} changed type from {_types(was)} to {_types(now)}"
            return
        if "format" in taken and given.get("format") != taken["format"]:
            yield f"{place} changed format from {was.get('format')} to {now.get('format')}"
        for keyword in (was.keys() | now.keys()) - UNDERSTOOD:
            if was.get(keyword) != now.get(keyword):
                yield f"{place} changed its {keyword}, which this check cannot judge"
        if self.is_input:
            yield from _narrowings(was, now, place)
        if "array" in was["type"] & now["type"]:
            yield from self.compare(
                was.get("items", {}), now.get("items", {}), f"{place}[]", within
            )
        if "object" in was["type"] & now["type"]:
            yield from self._members(was, now, place, within)

    def _members(self, was, now, place, within):
        for name, member in was.get("properties", {}).items():
            if name not in now.get("properties", {}):
                yield f"{place}.{name} was removed"
                continue
            yield from self.compare(member, now["properties"][name], f"{place}.{name}", within)
            if not self.is_input and name in _required(was) - _required(now):
                yield f"{place}.{name} may now be left out"
        rest, now_rest = (it.get("additionalProperties", True) for it in (was, now))
        if self.is_input:
            yield from (f"{place}.{it} is now required" for it in _required(now) - _required(was))
            if rest is not False and now_rest is False:
                yield f"{place} no longer takes fields of the caller's own"
        if rest is not False and now_rest is not False:
            rest, now_rest = ({} if it is True else it for it in (rest, now_rest))
            yield from self.compare(rest, now_rest, f"{place}.*", within)


def _narrowings(was, now, place):
    if "enum" in now and "enum" not in was:
        yield f"{place} now takes only listed values"
    elif "enum" in now:
        yield from (
            f"{place} no longer takes {it!r}" for it in was["enum"] if it not in now["enum"]
        )
    for bounds, loosest in ((UPPER_BOUNDS, max), (LOWER_BOUNDS, min)):
        for bound in now.keys() & bounds:
            if bound not in was or loosest(was[bound], now[bound]) != now[bound]:
                yield f"{place} narrowed its {bound} from {was.get(bound)} to {now[bound]}"
    if now.get("pattern") not in (None, was.get("pattern")):
        yield f"{place} must now match {now['pattern']}"
    if "default" in was and was["default"] != now.get("default"):
        yield f"{place} changed its default from {was['default']!r} to {now.get('default')!r}"


def _flat(document, schema):
    """References followed, "this or null" folded into `type`, and `type` made a set."""
    own = {keyword: value for keyword, value in schema.items() if keyword not in REMARKS}
    inner, nullable = None, False
    if "$ref" in own:
        inner = document["components"]["schemas"][own.pop("$ref").rpartition("/")[2]]
    for keyword in own.keys() & {"allOf", "anyOf", "oneOf"}:
        choices = [it for it in own[keyword] if it != {"type": "null"}]
        if len(choices) == 1:
            inner, nullable = choices[0], choices != own.pop(keyword)
    flat = {"type": ANYTHING} if inner is None else _flat(document, inner)
    types = own.pop("type", flat["type"])
    types = {types} if isinstance(types, str) else set(types)
    return {**flat, **own, "type": types | {"null"} if nullable else types}


def _required(schema):
    return set(schema.get("required", ()))


def _types(schema):
    return "anything" if schema["type"] == ANYTHING else " or ".join(sorted(schema["type"]))
