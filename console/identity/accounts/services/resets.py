"""A forgotten password is replaced through a link, mailed or printed by the operator."""

import math
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from console.background.jobs.queue import enqueue
from console.background.jobs.runner import JobError
from console.background.notifications.services.announcing import email_is_set_up
from console.core.access.actors import Actor, ActorType, Via
from console.core.access.models import Person
from console.core.access.selectors import people_for
from console.core.audit.models import Nature
from console.core.audit.services import record, tag_of
from console.db.base import advisory_lock, one
from console.identity.accounts.links import digest_in, new_link, send_mail
from console.identity.accounts.models import ResetLink, ResetRequest
from console.identity.organisation.services.people import store_password
from console.identity.signin.selectors import demands_on
from console.lib.encryption import decrypt, encrypt
from console.lib.errors import Conflict, Forbidden, NotFound, Throttled

#: How long a link lasts, and the period in which requests are counted. Because they are equal, a
#: stranger who uses up someone's requests leaves them holding a link that works.
HOUR = timedelta(hours=1)
MOST_FOR_A_NAME = 3
MOST_FROM_AN_ADDRESS = 20
MOST_IN_ALL = 1000
LOOK_UP_JOB = "accounts.look_up_reset"
MAIL_JOB = "accounts.mail_reset"
CHANGED_JOB = "accounts.mail_password_changed"
PAGE = "password_reset_choose"


@transaction.atomic
def request_reset(*, name: str, address: str) -> None:
    """Takes a username or an email address. It reads no person, so it cannot betray one."""
    if not email_is_set_up():
        raise Conflict(_("This console sends no email."), code="no_email")
    tags = {
        "name_tag": tag_of("reset name", name.casefold()),
        "address_tag": tag_of("reset address", address),
    }
    advisory_lock("password resets")
    recent = ResetRequest.objects.filter(created_at__gt=timezone.now() - HOUR)
    _ensure_fewer(MOST_FOR_A_NAME, recent.filter(name_tag=tags["name_tag"]))
    _ensure_fewer(MOST_FROM_AN_ADDRESS, recent.filter(address_tag=tags["address_tag"]))
    _ensure_fewer(MOST_IN_ALL, recent)
    asked = ResetRequest.objects.create(sealed_name=encrypt(name), **tags)
    enqueue(LOOK_UP_JOB, actor=None, arguments={"request_id": asked.pk})


@transaction.atomic
def look_up(request_id: str) -> None:
    asked = ResetRequest.objects.select_for_update().filter(pk=request_id).first()
    if asked is None or asked.sealed_name is None:
        return
    name = decrypt(asked.sealed_name)
    for person in Person.objects.filter(Q(username__iexact=name) | Q(email__iexact=name)):
        if may_be_mailed(person):
            _queue(MAIL_JOB, person)
    asked.sealed_name = None
    asked.save(update_fields=["sealed_name"])


def may_be_mailed(person: Person) -> bool:
    """Mail must not be a way round single sign-on."""
    if not (person.is_active and person.email and person.email_takes_resets):
        return False
    return person.has_usable_password() and not demands_on(person).must_use_sso


def mail_link(*, actor: Actor, person_id: str) -> None:
    with transaction.atomic():
        person = one(people_for(actor), lock=True, pk=person_id)
        # One person goes by several names, each of which is counted apart.
        if not may_be_mailed(person) or _links_of(person).count() >= MOST_FOR_A_NAME:
            return
        row, link = _issue(actor, person, "Asked for on the sign-in page.")
    try:
        send_mail("reset", person.email, person.mail_language, {"person": person, "link": link})
    except JobError:
        row.delete()
        raise


@transaction.atomic
def issue_link(*, actor: Actor, person_id: UUID, reason: str) -> str:
    """For the operator, who holds the database and so could set the password anyway."""
    person = one(people_for(actor), lock=True, pk=person_id)
    if actor.type != ActorType.SYSTEM:
        raise Forbidden(_("Only the operator may print a reset link."), target=person)
    if not person.is_active:
        raise Conflict(
            _("%(username)s is deactivated.") % {"username": person.username}, code="deactivated"
        )
    return _issue(actor, person, reason)[1]


def person_with(link: str) -> Person:
    """Whose password this link can set now. It changes nothing."""
    rows = ResetLink.objects.filter(digest=digest_in(link), expires_at__gt=timezone.now())
    row = rows.select_related("person").first()
    if row is None or not row.person.is_active or row.binding != _binding(row.person):
        detail = _("This link has expired or has been used. Ask for a new one.")
        raise NotFound(detail, code="link_ended", field="link")
    return row.person


@transaction.atomic
def reset_password(*, link: str, password: str, address: str) -> Person:
    """Ends the person's browser sessions and other links, and signs nobody in."""
    one(Person.objects.all(), lock=True, pk=person_with(link).pk)
    person = person_with(link)
    actor = Actor.of(person, Via.BROWSER)
    parts = {"nature": Nature.SIGN_IN, "details": {"address": address}}
    record("access.person.password_link_used", actor=actor, target=person, **parts)
    store_password(actor, person, password)
    ResetLink.objects.filter(person=person).delete()
    if person.email and email_is_set_up():
        _queue(CHANGED_JOB, person)
    return person


def mail_password_changed(*, actor: Actor, person_id: str) -> None:
    if (person := one(people_for(actor), pk=person_id)).email:
        send_mail("password_changed", person.email, person.mail_language, {"person": person})


def forget_links(tenant_id: UUID) -> None:
    ResetLink.objects.filter(person__tenant=tenant_id).delete()


def forget_old_resets() -> None:
    now = timezone.now()
    ResetRequest.objects.filter(created_at__lte=now - HOUR).delete()
    ResetLink.objects.filter(expires_at__lte=now).delete()


def _ensure_fewer(most: int, requests: QuerySet[ResetRequest]) -> None:
    times = requests.order_by("-created_at").values_list("created_at", flat=True)
    for in_the_way in times[most - 1 : most]:
        seconds = max(math.ceil((in_the_way + HOUR - timezone.now()).total_seconds()), 1)
        detail = _("Too many links were asked for. Use one of those, or try again in %d min.")
        raise Throttled(detail % math.ceil(seconds / 60), retry_after=seconds)


def _queue(job: str, person: Person) -> None:
    courier = Actor.system("password reset", person.tenant_id)
    enqueue(job, actor=courier, arguments={"person_id": person.pk}, dedupe_key=person.pk)


def _links_of(person: Person) -> QuerySet[ResetLink]:
    binding = _binding(person)
    return ResetLink.objects.filter(person=person, binding=binding, expires_at__gt=timezone.now())


def _issue(actor: Actor, person: Person, reason: str) -> tuple[ResetLink, str]:
    link, digest = new_link(PAGE)
    row = ResetLink.objects.create(
        person=person, digest=digest, binding=_binding(person), expires_at=timezone.now() + HOUR
    )
    parts = {"nature": Nature.SIGN_IN, "reason": reason}
    record("access.person.password_link_issued", actor=actor, target=person, **parts)
    return row, link


def _binding(person: Person) -> str:
    return tag_of("reset link", f"{person.pk}\n{person.session_basis}\n{person.email}")
