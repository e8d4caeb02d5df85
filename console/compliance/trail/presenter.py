"""Turns envelopes into the rows that pages, the API and exports show.

However many there are, it takes one query for names and one for each kind that conceals.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from django.urls import reverse
from django.utils.translation import gettext as _

from console.compliance.trail import wording
from console.core.access.actors import Actor, ActorType, Via
from console.core.access.kinds import KINDS, kind_name
from console.core.access.permissions import can
from console.core.access.roles import Right
from console.core.audit.models import REASON_IN, Envelope, Payload
from console.core.audit.selectors import names_for
from console.db.base import Record
from console.db.paging import Page
from console.lib.screening import mask
from console.lib.screening.masking import HIDDEN


@dataclass(frozen=True)
class Who:
    type: str
    id: UUID | None
    #: The username or slug.
    name: str
    label: str


@dataclass(frozen=True)
class What:
    type: str
    id: UUID
    label: str | None
    #: Its page, or that of the object which it is part of. Empty if neither has one.
    url: str


@dataclass(frozen=True)
class Row:
    """Once the payload is erased, what it held is None or empty."""

    id: UUID
    at: datetime
    action: str
    nature: str
    actor: Who
    object: What
    parent_id: UUID | None
    department: str | None
    department_name: str | None
    request_id: UUID
    via: str | None
    reason: str | None
    changes: dict[str, dict[str, Any]]
    details: dict[str, Any]
    erased: bool
    #: Something is hidden until an auditor reveals the event.
    masked: bool
    verb: str
    noun: str

    @property
    def names_object(self) -> bool:
        return self.action not in wording.REFLEXIVE

    @property
    def object_name(self) -> str:
        """An object with no label of its own is called by its kind."""
        own_id, label = str(self.object.id), self.object.label
        if label is None:
            return _("(erased)")
        return wording.noun_for(self.object.type) if label in ("", own_id) else label

    @property
    def noun_before_name(self) -> str:
        """Empty for a name that says what it is, such as "Session with alice"."""
        name = f"{self.object_name.lower().replace('-', ' ')} "
        return "" if name.startswith(f"{self.noun} ") else self.noun

    @property
    def deed(self) -> str:
        about = [self.noun_before_name, self.object_name] if self.names_object else []
        return " ".join(filter(None, [self.verb, *about]))

    @property
    def summary(self) -> str:
        return f"{self.actor.name} {self.deed}"


def present(reader: Actor, envelopes: Sequence[Envelope], *, revealed: bool = False) -> list[Row]:
    """The envelopes come from the reader's own selector. Whoever passes `revealed` records it."""
    if not envelopes:
        return []
    mentioned = {pk for row in envelopes for pk in (row.actor_id, row.department_id) if pk}
    names = names_for(reader, mentioned | {reader.tenant_id})
    rows = _with_shared_reasons([_row(envelope, names) for envelope in envelopes])
    if revealed:
        return rows
    concealed = _concealed_fields(rows)
    return [_masked(row, concealed[row.object.id] | concealed[row.parent_id]) for row in rows]


def present_page(reader: Actor, page: Page[Envelope]) -> Page[Row]:
    return Page(present(reader, page.rows), page.next_cursor, page.count)


def present_history(reader: Actor, target: Record, page: Page[Envelope]) -> Page[Row]:
    """Whoever sees content by neither role nor share, as all see the organisation's own cards,
    learns who acted and when. The rest could quote proposals that are not theirs to read.
    """
    shown = present_page(reader, page)
    kind = KINDS.get(kind_name(target))
    if not (kind and kind.shareable) or can(reader, Right.VIEW, target):
        return shown
    bare = [replace(row, reason=None, changes={}, details={}, masked=True) for row in shown.rows]
    return replace(shown, rows=bare)


def _row(envelope: Envelope, names: Mapping[Any, tuple[str, str]]) -> Row:
    said = json.loads(envelope.payload.body) if hasattr(envelope, "payload") else {}
    name, label = names.get(envelope.actor_id) or (said.get("actor", "system"),) * 2
    if envelope.actor_type == ActorType.SYSTEM and said.get("via") == Via.JOB:
        label = f"Memwarden ({name})"  # By itself, a name such as "erasure" reads as a typo.
    department, department_name = names.get(envelope.department_id, (None, None))
    verb, noun = wording.phrase(envelope.action, envelope.object_type)
    return Row(
        id=envelope.id,
        at=envelope.at,
        action=envelope.action,
        nature=envelope.nature,
        actor=Who(envelope.actor_type, envelope.actor_id, name, label),
        object=What(envelope.object_type, envelope.object_id, said.get("label"), _url(envelope)),
        parent_id=envelope.parent_id,
        department=department,
        department_name=department_name,
        request_id=envelope.request_id,
        via=said.get("via"),
        reason=said.get("reason"),
        changes=said.get("changes", {}),
        details=said.get("details", {}),
        erased=not said,
        masked=False,
        verb=verb,
        noun=noun,
    )


def _with_shared_reasons(rows: list[Row]) -> list[Row]:
    shared = {row.id: UUID(row.details.pop(REASON_IN)) for row in rows if REASON_IN in row.details}
    payloads = Payload.objects.filter(pk__in=set(shared.values()))
    reasons = {payload.pk: json.loads(payload.body)["reason"] for payload in payloads}
    return [
        replace(row, reason=reasons.get(shared[row.id])) if row.id in shared else row
        for row in rows
    ]


def _url(envelope: Envelope) -> str:
    kind = KINDS.get(envelope.object_type)
    if kind and (url := kind.url(envelope.object_id)):
        return url
    return reverse("object", args=[envelope.parent_id]) if envelope.parent_id else ""


def _concealed_fields(rows: Sequence[Row]) -> Mapping[UUID | None, set[str]]:
    # An envelope does not say what kind its parent is, so every kind is asked about every id.
    ids = {pk for row in rows for pk in (row.object.id, row.parent_id) if pk}
    concealed: dict[UUID | None, set[str]] = defaultdict(set)
    for kind in KINDS.values():
        for pk, fields in (kind.concealed(ids) if kind.concealed else {}).items():
            concealed[pk].update(fields)
    return concealed


def _masked(row: Row, concealed: Collection[str]) -> Row:
    def shown(field: str, value: Any) -> Any:
        if value is None:
            return None
        if field in concealed:
            return HIDDEN
        # A value is a secret by the name that it is kept under, such as `db_password`.
        name = (row.object.label or "") if field.endswith("value") else field
        return mask(value, name=name).value

    safe = replace(
        row,
        object=replace(row.object, label=shown("label", row.object.label)),
        reason=row.reason and shown("reason", row.reason),
        changes={
            field: {side: shown(field, value) for side, value in change.items()}
            for field, change in row.changes.items()
        },
        details={field: shown(field, value) for field, value in row.details.items()},
    )
    return replace(safe, masked=safe != row)
