"""The one way into a browser session, and the way out."""

import time
from datetime import timedelta

from django.conf import settings
from django.contrib import auth
from django.db import transaction
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from console.core.access.actors import Actor, Via
from console.core.access.models import Person
from console.identity.signin import marks
from console.identity.signin.marks import Marks
from console.identity.signin.models import Identity
from console.identity.signin.selectors import Demands, demands_on
from console.identity.signin.services.proving import check_factor
from console.identity.signin.trail import doorkeeper, record_attempt
from console.lib.errors import Forbidden
from console.web.ui.languages import browsers_language

BACKEND = "django.contrib.auth.backends.ModelBackend"
WAITING = "signin.waiting"
WAIT_SECONDS = 10 * 60


def admit(request: HttpRequest, person: Person, identity: Identity | None = None) -> None:
    """For someone who has passed the first step. With a second factor they only begin to wait."""
    identity_id = str(identity.pk) if identity else None
    demands = demands_on(person, identity_id)
    if demands.must_use_sso and not identity:
        why = gettext_noop("The organisation requires single sign-on.")
        stranger = doorkeeper(person.tenant_id)
        record_attempt("access.person.sign_in_failed", request, stranger, person, why)
        detail = _("Your organisation uses single sign-on, so your password does not work here.")
        raise Forbidden(detail, code="sso_required")
    if not demands.has_factor:
        _start(request, person, identity_id, None, demands.generation)
        return
    request.session.cycle_key()
    request.session[WAITING] = {
        "person": str(person.pk),
        "password": person.get_session_auth_hash(),
        "identity": identity_id,
        "generation": demands.generation,
        "until": time.time() + WAIT_SECONDS,
    }


def waiting_person(request: HttpRequest) -> Person | None:
    """Whoever passed the first step in this browser, while that still holds."""
    waiting = request.session.get(WAITING)
    if not waiting or waiting["until"] < time.time():
        return None
    person = Person.objects.filter(pk=waiting["person"], is_active=True).first()
    if not (person and constant_time_compare(person.get_session_auth_hash(), waiting["password"])):
        return None
    return person if demands_on(person).generation == waiting["generation"] else None


def finish_sign_in(request: HttpRequest, person: Person, *, code: str, passkey: str) -> None:
    factor = check_factor(request, doorkeeper(person.tenant_id), person, code, passkey)
    waiting = request.session[WAITING]
    _start(request, person, waiting["identity"], factor, waiting["generation"])


def why_over(session: Marks, demands: Demands) -> str:
    """Why a session may not go on, if it may not."""
    if demands.has_factor and not session.factor:
        return gettext_noop("This browser never gave their second factor.")
    if session.generation != demands.generation:
        return gettext_noop("Their second factors were reset or replaced.")
    if session.identity and not demands.identity_stands:
        return gettext_noop(
            "The provider or the identity that they signed in with no longer works."
        )
    if demands.must_use_sso and not session.identity:
        return gettext_noop("The organisation requires single sign-on.")
    return ""


@transaction.atomic
def end_session(request: HttpRequest, *, actor: Actor, reason: str = "") -> None:
    record_attempt("access.person.signed_out", request, actor, actor.as_person(), reason)
    auth.logout(request)


@transaction.atomic
def _start(
    request: HttpRequest, person: Person, identity: str | None, factor: str | None, generation: int
) -> None:
    how = {"identity": identity, "second_factor": factor}
    actor = Actor.of(person, Via.BROWSER)
    told = {name: value for name, value in how.items() if value}
    record_attempt("access.person.signed_in", request, actor, person, **told)
    auth.login(request, person, BACKEND)
    Person.objects.filter(pk=person.pk).update(browser_language=browsers_language(request))
    # A fixed end, or every write to the session would put it off.
    request.session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    request.session.pop(WAITING, None)
    marks.mark(
        request,
        identity=identity,
        factor=factor,
        factor_at=time.time() if factor else 0,
        generation=generation,
    )
