"""Recognises an event that the agent has reported before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from django.utils import timezone

from console.lib import jsontext
from sessions_app.eventtypes import MESSAGE, TOOL_CALL, TOOL_RESULT, is_reserved
from sessions_app.messages import calls_in, tool_call, tool_result
from sessions_app.models import Event, Run

#: How far back the log is read for the first telling of a result that has no id.
LOOK_BACK = 30
#: How many messages are read for a call that is then told again as an event of its own.
MESSAGES_BACK = 5


@dataclass(frozen=True)
class Logged:
    event: Event
    #: It was there already, and `event` is the first telling.
    repeated: bool


def match_repeats(run: Run, events: Sequence[Mapping[str, Any]]) -> list[Logged]:
    names = {sent["id"] for sent in events if sent.get("id")}
    stored = run.events.filter(external_id__in=names) if run.event_count and names else ()
    known = {event.external_id: event for event in stored}
    latest_first: list[Event] = []
    if any(_answered_call(sent) is not None for sent in events):
        recent = run.events.order_by("-seq")[:LOOK_BACK]
        latest_first = [event for event in recent if not is_reserved(event.type)]
    logged, now = [], timezone.now()
    for sent in events:
        name = sent.get("id")
        if first := known.get(name) or _same_result(sent, latest_first):
            logged.append(Logged(first, repeated=True))
            continue
        event = Event(
            type=sent["type"],
            data=sent.get("data"),
            usage=sent.get("usage") or None,
            external_id=name,
            occurred_at=sent.get("occurred_at") or now,
        )
        if name:
            known[name] = event
        latest_first = [event, *latest_first[:LOOK_BACK]]
        logged.append(Logged(event, repeated=False))
    return logged


def count_new_calls(run: Run, events: Sequence[Event]) -> int:
    """The tool calls in these events. One told in a raw message and as an event counts once."""
    told = [(event.type, call) for event in events for call in calls_in(event.type, event.data)]
    if not told:
        return 0
    own = [call for kind, call in told if kind == TOOL_CALL]
    latest: list[Event] = []
    if own and run.tool_calls:
        latest += (
            run.events.filter(type=MESSAGE)
            .order_by("-seq")
            .only("run", "type", "data")[:MESSAGES_BACK]
        )
    in_messages = [
        call
        for event in [*latest, *events]
        if event.type == MESSAGE
        for call in calls_in(event.type, event.data)
    ]
    return len(told) - sum(call in in_messages for call in own)


def _answered_call(sent: Mapping[str, Any]) -> Any:
    """The call id that a result names, if the result has no id of its own."""
    if sent["type"] != TOOL_RESULT or sent.get("id") or not isinstance(sent.get("data"), dict):
        return None
    return tool_result(sent["data"]).data["call_id"]


def _same_result(sent: Mapping[str, Any], latest_first: list[Event]) -> Event | None:
    """Models reuse call ids, so only the latest round of calls counts, with one result for each."""
    if (call_id := _answered_call(sent)) is None:
        return None
    results = list(takewhile(lambda event: event.type == TOOL_RESULT, latest_first))
    calls = takewhile(lambda event: event.type == TOOL_CALL, latest_first[len(results) :])
    asked = sum(tool_call(call.data).data["call_id"] == call_id for call in calls)
    same = [event for event in results if jsontext.same(event.data, sent["data"])]
    return same[-1] if same and len(same) >= asked else None
