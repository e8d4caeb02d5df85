"""Finds the latest tool result that is about a call's target."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from approvals_app.checks.values import Nature, Value
from console.text.mentions import spelled
from sessions_app.passages.entries import Entry, Kind, is_id_name, noun_of
from sessions_app.passages.log import Log, about_key

MOST_GUESSES = 5


@dataclass(frozen=True)
class Tools:
    """What a department's catalogue says of its tools, by name."""

    untrusted: Collection[str] = ()
    writing: Collection[str] = ()


@dataclass(frozen=True)
class Target:
    id: str
    type: str = ""
    #: Its record; or a gap, where the latest result about it cannot be read.
    found: Entry | None = None


def find_target(
    action: str,
    values: Sequence[Value],
    catalogued: dict[str, Any] | None,
    claimed: dict[str, Any] | None,
    log: Log,
    tools: Tools,
) -> Target | None:
    """The catalogue's target, or else the agent's, or else the argument that looks like it."""

    def looked_up(target_id: object, kind: str) -> Target:
        return Target(str(target_id), kind, latest_about(str(target_id), kind, log, tools))

    texts = {value.sought.text for value in values if value.is_traceable}
    # An agent must not get one thing judged by the record of another that it merely names.
    if named := catalogued or (claimed and str(claimed["id"]) in texts and claimed):
        return looked_up(named["id"], named["type"])
    ids = [value for value in values if len(value.path) == 1 and value.nature == Nature.TEXT]
    ids.sort(key=lambda value: not is_id_name(value.field))
    for value in ids:
        if (noun := _kind_of(value.field)) and noun in action.lower():
            return looked_up(value.sought.text, noun)
    guesses = (looked_up(value.sought.text, _kind_of(value.field)) for value in ids[:MOST_GUESSES])
    if guess := next((each for each in guesses if each.found), None):
        return guess
    return looked_up(claimed["id"], claimed["type"]) if claimed else None


def _kind_of(field: str) -> str:
    return noun_of(field) if is_id_name(field) else field.lower()


def latest_about(target_id: str, kind: str, log: Log, tools: Tools) -> Entry | None:
    """An object is preferred to a list or a sentence that was fetched by the same id."""
    lesser = None
    for entry in log.entries({about_key(target_id)}):
        if entry.kind not in (Kind.RESULT, Kind.OBSERVATION, Kind.GAP):
            continue
        # A write's "Done" is no record, though it answers a call that gave just the id.
        fetched = entry.asked_by == target_id and entry.tool not in tools.writing
        if entry.tool in tools.untrusted or not (fetched or target_id.lower() in entry.lowered):
            continue
        if entry.kind == Kind.GAP:
            return entry
        if entry.is_error:
            continue
        if _is_named(entry, target_id, kind) or (fetched and isinstance(entry.data, dict)):
            return entry
        lesser = lesser or (entry if fetched and entry.data else None)
    return lesser


def _is_named(entry: Entry, target_id: str, kind: str) -> bool:
    if entry.own_id is not None:
        return entry.own_id == target_id
    named = (entry.body or {}).get(kind)
    return isinstance(named, str | int) and spelled(named) == target_id
