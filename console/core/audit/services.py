"""Records audit events, inside the transaction of the change that each describes."""

import hashlib
import hmac
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from console.core.access.actors import Actor
from console.core.access.kinds import kind_name
from console.core.audit.committing import committed_state, noted_counts
from console.core.audit.models import Envelope, Nature, Payload
from console.db.base import Record, new_id, plain
from console.db.bulk import insert_all, new_row
from console.lib import jsontext
from console.lib.errors import Problem
from console.lib.screening.outgoing import note_reveal

#: Key material, although it looks like a path. Stored data depends on it.
KEY_SALT = "console.audit."

ENVELOPE_FORMAT = 1


@dataclass(frozen=True)
class Event:
    #: Dotted and in the past tense: `memory.card.retired`.
    action: str
    target: Any
    #: The target's `audit_state()` before the change; `{}` when it is new.
    before: Mapping[str, Any] | None = None
    reason: str = ""
    details: Mapping[str, Any] | None = None
    #: The object that the target is part of, in whose history the event also shows.
    parent: Record | UUID | None = None
    nature: Nature = Nature.CHANGE
    #: For a change that the target's own state does not show; see `diff`.
    changes: Mapping[str, Any] | None = None
    #: Rows made or changed with the target that have no event of their own, such as a version.
    includes: Sequence[Record] = ()


def record(action: str, *, actor: Actor, target: Record, **parts: Any) -> Envelope:
    """Record one event. `parts` are the optional fields of `Event`."""
    return record_all([Event(action, target, **parts)], actor=actor)[0]


def record_all(events: Iterable[Event], *, actor: Actor) -> list[Envelope]:
    if not connection.in_atomic_block:
        raise RuntimeError("An audit event must commit together with its change.")
    halves = [_halves(event, actor) for event in events]
    envelopes = [envelope for envelope, _ in halves]
    insert_all(envelopes)
    insert_all([payload for _, payload in halves])
    return envelopes


@transaction.atomic
def record_read(action: str, *, actor: Actor, target: Record, **parts: Any) -> None:
    """For opening, revealing and exporting. A reveal lifts the masks from this one answer."""
    record(action, actor=actor, target=target, nature=Nature.READ, **parts)
    if action.endswith(".revealed"):
        note_reveal()


def record_refusal(*, actor: Actor | None, problem: Problem) -> None:
    """Call it after the refused work has rolled back, or the record would go with it."""
    if actor is None or problem.target is None:
        return
    with transaction.atomic():
        record(
            "request.refused",
            actor=actor,
            target=problem.target,
            nature=Nature.REFUSAL,
            reason=problem.detail,
            details={"code": problem.code},
        )


def diff(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        name: {"before": before.get(name), "after": after.get(name)}
        for name in {**after, **before}
        if not jsontext.same(before.get(name), after.get(name))
    }


def commitment(salt: str, purpose: str, text: str) -> str:
    message = f"{purpose}\n{text}".encode()
    return hmac.digest(bytes.fromhex(salt), message, "sha256").hex()


def tag_of(purpose: str, text: str) -> str:
    """What only a holder of the secret key, which is not in the database, can work out."""
    return hmac.digest(_tag_key(purpose, settings.SECRET_KEY), text.encode(), "sha256").hex()[:32]


@lru_cache(maxsize=16)
def _tag_key(purpose: str, secret: str) -> bytes:
    """The key that Django's `salted_hmac` would derive anew for each tag."""
    return hashlib.sha256(f"{KEY_SALT}{purpose}{secret}".encode()).digest()


def is_authentic(envelope: Envelope) -> bool:
    return hmac.compare_digest(envelope.tag.encode(), tag_of("envelope", envelope.body).encode())


def envelope_body(envelope: Envelope, *, payload: str, state: str | None) -> str:
    """Canonical JSON: its keys are in order, and it holds no float."""
    return _text(
        {
            "action": envelope.action,
            "actor": {"id": envelope.actor_id, "type": envelope.actor_type},
            "at": envelope.at,
            "department": envelope.department_id,
            "id": envelope.id,
            "nature": envelope.nature,
            "object": {"id": envelope.object_id, "type": envelope.object_type},
            "parent": envelope.parent_id,
            "payload": payload,
            "request": envelope.request_id,
            "state": state,
            "tenant": envelope.tenant_id,
            "v": ENVELOPE_FORMAT,
        }
    )


def _text(value: Any) -> str:
    return jsontext.for_sending(value, plain).decode()


def _halves(event: Event, actor: Actor) -> tuple[Envelope, Payload]:
    target = event.target
    # Only a change commits to the state: a reader's copy of the row may be out of date.
    state = target.audit_state() if event.nature == Nature.CHANGE else None
    changes = {} if event.before is None else diff(event.before, state or {})
    # A digest is there for verification, and tells a reader nothing.
    changes = {name: it for name, it in changes.items() if not name.endswith("_digest")}
    envelope = new_row(
        Envelope,
        id=new_id(),
        tenant_id=actor.tenant_id,
        department_id=target.department_id,
        at=timezone.now(),
        action=event.action,
        nature=event.nature,
        actor_type=actor.type,
        actor_id=actor.id,
        object_type=kind_name(target),
        object_id=target.pk,
        parent_id=event.parent.pk if isinstance(event.parent, Record) else event.parent,
        request_id=actor.request_id,
    )
    said: dict[str, Any] = {
        "actor": actor.name,
        "via": actor.via,
        "label": target.label,
        "reason": event.reason,
        "changes": {**changes, **(event.changes or {})},
        "details": dict(event.details or {}),
    }
    # Naming the fields keeps a commitment checkable after a release has audited more of them.
    if state is not None:
        state = committed_state(target, state)
        for name in target.uncommitted:
            del state[name]
        said["fields"] = list(state)
        if counts := noted_counts(target):
            said["counts"] = counts
    if event.includes:
        said["includes"] = {str(row.pk): _committed(committed_state(row)) for row in event.includes}
    payload = new_row(
        Payload, envelope_id=envelope.id, salt=secrets.token_hex(16), body=_text(said)
    )
    envelope.body = envelope_body(
        envelope,
        payload=commitment(payload.salt, "payload", payload.body),
        state=None
        if state is None
        else commitment(payload.salt, "state", jsontext.canonical(state)),
    )
    envelope.tag = tag_of("envelope", envelope.body)
    return envelope, payload


def _committed(state: Mapping[str, Any]) -> dict[str, Any]:
    return {"fields": list(state), "digest": jsontext.digest(state)}
