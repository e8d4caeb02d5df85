"""Appends to a run's log. The caller records the audit event of whatever it logs."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F
from django.utils import timezone

from console.core.access.actors import Actor
from console.core.audit.tagging import insert_tagged
from console.db.base import plain
from console.db.bulk import update_row
from sessions_app import eventtypes
from sessions_app.models import Event, Run


def log_event(run: Run, event_type: str, data: dict[str, Any], **columns: Any) -> Event:
    """One entry of the console's own, in the caller's transaction. It takes the run's lock."""
    if not eventtypes.is_reserved(event_type):
        raise ValueError(f"An agent could forge {event_type}: it has no reserved prefix.")
    event = Event(type=event_type, data=plain(data), **columns)
    append(run, [event])
    return event


def append(run: Run, events: Sequence[Event], **values: Any) -> None:
    """Number and store the events, and set `values` on the run in the same statement."""
    now = timezone.now()
    known = run.event_count
    values = {"last_active_at": now, "event_count": known + len(events), **values}
    for name, value in values.items():
        setattr(run, name, value)
    # The row hands out the numbers, since a hook may have logged through another copy of the run.
    if not update_row(run, values, event_count=known):
        row = Run.objects.filter(pk=run.pk)
        row.update(**values | {"event_count": F("event_count") + len(events)})
        run.event_count = row.values_list("event_count", flat=True).get()
    for seq, event in enumerate(events, start=run.event_count - len(events) + 1):
        event.run, event.seq, event.created_at = run, seq, now
        event.session_id = run.session_id
        event.occurred_at = event.occurred_at or now
    insert_tagged(events)


def author(actor: Actor) -> dict[str, str]:
    return {"type": actor.type, "name": actor.name}
