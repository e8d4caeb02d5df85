import base64
import secrets
import time
from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from console.background.notifications.allowlist import allowed_origin
from console.background.notifications.chat import EXAMPLE
from console.background.notifications.events import EVENTS
from console.background.notifications.models import Delivery, Destination, Endpoint, Format, Outcome
from console.background.notifications.selectors import deliveries_for, destinations_for
from console.background.notifications.services.announcing import (
    mark_ended,
    new_notice,
    notify,
    post,
    send_soon,
)
from console.core.access.actors import Actor
from console.core.access.permissions import administered, require
from console.core.access.roles import Right
from console.core.access.selectors import department_named, people_with
from console.core.audit.services import record
from console.core.audit.writes import create, given, update
from console.lib.encryption import encrypt
from console.lib.errors import Conflict, Invalid
from console.lib.screening.outgoing import spare

#: How long a replaced secret signs beside the new one, so that the receiver can change over.
OVERLAP_SECONDS = 24 * 3600
MOST_OLD_SECRETS = 10
GONE = "destination.gone"


@transaction.atomic
def create_destination(
    *,
    actor: Actor,
    name: str,
    format: str,
    url: str,
    department: str | None = None,
    events: Sequence[str] = (),
    show_title: bool = False,
    show_failed_checks: bool = False,
) -> tuple[Destination, str]:
    """Also answers the signing secret, which is never shown again."""
    where = department_named(actor, department) if department else None
    require(actor, Right.ADMINISTER, where or actor.tenant)
    secret = new_secret()
    destination = Destination(
        tenant=actor.tenant,
        department=where,
        name=name,
        format=format,
        origin=allowed_origin(url),
        sealed_url=encrypt(url),
        sealed_secret=encrypt(secret),
        events=_known(events),
        show_title=show_title,
        show_failed_checks=show_failed_checks,
    )
    _ensure_chat(destination, show_title=show_title, show_failed_checks=show_failed_checks)
    return create("notifications.destination.created", actor=actor, row=destination), secret


@transaction.atomic
def change_destination(
    *,
    actor: Actor,
    destination_id: UUID,
    name: str | None = None,
    events: Sequence[str] | None = None,
    is_active: bool | None = None,
    format: str | None = None,
    show_title: bool | None = None,
    show_failed_checks: bool | None = None,
    reason: str = "",
) -> Destination:
    row = administered(actor, destinations_for(actor), lock=True, pk=destination_id)
    # A chat destination's signing secret was never shown, and a program expects its events.
    if format and (format != Format.WEBHOOK) != row.is_chat:
        raise Invalid(
            _("To change between signed events and chat messages, add a new destination."),
            field="format",
        )
    _ensure_chat(row, show_title=show_title, show_failed_checks=show_failed_checks)
    values = given(
        name=name,
        events=None if events is None else _known(events),
        is_active=is_active,
        format=format or None,
        show_title=show_title,
        show_failed_checks=show_failed_checks,
    )
    if is_active:
        mark_ended(row, GONE)
    return update(
        "notifications.destination.changed", actor=actor, row=row, values=values, reason=reason
    )


@transaction.atomic
def switch_off_gone(*, actor: Actor, destination_id: UUID) -> None:
    """Its admins are told, since approvers may be relying on its messages."""
    row = administered(actor, destinations_for(actor), lock=True, pk=destination_id)
    if row.is_active:
        why = gettext_noop("The receiver answered 410 Gone.")
        change_destination(actor=actor, destination_id=row.pk, is_active=False, reason=why)
        text = _("The webhook “%(name)s” was switched off, because its receiver is gone.")
        admins = people_with(Right.ADMINISTER, row)
        notify(GONE, target=row, text=text % {"name": row.name}, people=admins)


@transaction.atomic
def rotate_secret(*, actor: Actor, destination_id: UUID) -> tuple[Destination, str]:
    destination = administered(actor, destinations_for(actor), lock=True, pk=destination_id)
    secret = replace_secret(destination)
    record("notifications.destination.secret_rotated", actor=actor, target=destination)
    return destination, secret


@transaction.atomic
def send_test(*, actor: Actor, destination_id: UUID) -> Delivery:
    destination = administered(actor, destinations_for(actor), lock=True, pk=destination_id)
    text = gettext_noop("This is a test from Memwarden.")
    notice = new_notice("destination.tested", destination, text, extras=EXAMPLE)
    record("notifications.destination.tested", actor=actor, target=destination)
    return post([notice], destination=destination)


@transaction.atomic
def retry_delivery(*, actor: Actor, delivery_id: UUID) -> Delivery:
    delivery = administered(actor, deliveries_for(actor), lock=True, pk=delivery_id)
    if delivery.status != Outcome.FAILED:
        raise Conflict(_("Only a failed delivery can be sent again."), code="not_failed")
    delivery.status = Outcome.QUEUED
    delivery.save(update_fields=["status"])
    record(
        "notifications.delivery.retried", actor=actor, target=delivery, parent=delivery.destination
    )
    send_soon(delivery)
    return delivery


def replace_secret(endpoint: Endpoint) -> str:
    """For a service that has locked the row, and records the change."""
    secret = new_secret()
    old = {"sealed": endpoint.sealed_secret, "until": int(time.time()) + OVERLAP_SECONDS}
    endpoint.old_secrets = [*endpoint.overlapping_secrets, old][-MOST_OLD_SECRETS:]
    endpoint.sealed_secret = encrypt(secret)
    endpoint.save(update_fields=["sealed_secret", "old_secrets"])
    return secret


def _ensure_chat(destination: Destination, **options: bool | None) -> None:
    for name, wanted in options.items():
        if wanted and not destination.is_chat:
            raise Invalid(_("This can only be added to chat messages."), field=name)


def _known(events: Sequence[str]) -> list[str]:
    if set(events) - EVENTS.keys():
        raise Invalid(
            _("Choose among: %(names)s.") % {"names": ", ".join(sorted(EVENTS))}, field="events"
        )
    return sorted(set(events))


def new_secret() -> str:
    return spare("whsec_" + base64.b64encode(secrets.token_bytes(32)).decode())
