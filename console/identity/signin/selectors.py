from dataclasses import dataclass
from typing import Any
from uuid import UUID

from allauth.mfa.models import Authenticator
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _

from console.core.access.actors import Actor
from console.core.access.models import Person, Tenant, Token
from console.core.access.permissions import oversees
from console.core.access.roles import Right
from console.core.access.selectors import people_for, people_with, sign_in_rule
from console.db.base import as_id
from console.identity.signin.models import GroupMapping, Identity, Provider, SignInRules
from console.lib.errors import Unauthenticated

APP = Authenticator.Type.TOTP
PASSKEY = Authenticator.Type.WEBAUTHN
RECOVERY = Authenticator.Type.RECOVERY_CODES


@dataclass(frozen=True)
class Demands:
    """What someone's organisation and own set-up ask of their browser sessions."""

    require_second_factor: bool
    require_sso: bool
    has_factor: bool
    #: Single sign-on is required, and they have an identity at a provider that is switched on.
    must_use_sso: bool
    #: The identity that was asked about is theirs, and its provider is switched on.
    identity_stands: bool
    generation: int


def demands_on(person: Person, identity_id: UUID | str | None = None) -> Demands:
    """Every page asks, so it reads identities only where they matter."""
    *flags, generation = Person.objects.values_list(
        "tenant__sign_in_rules__require_second_factor",
        "tenant__sign_in_rules__require_sso",
        Exists(factors_of(person)),
        "factor_guard__generation",
    ).get(pk=person.pk)
    second_factor, sso, has_factor = map(bool, flags)
    theirs: list[UUID] = []
    if sso or identity_id:
        theirs += working_identities().filter(person=person).values_list("pk", flat=True)
    stands = as_id(identity_id) in theirs
    return Demands(second_factor, sso, has_factor, sso and bool(theirs), stands, generation or 0)


def rules_of(actor: Actor) -> SignInRules:
    """Unsaved, for an organisation that has never changed them."""
    known = SignInRules.objects.filter(tenant=actor.tenant_id).first()
    return known or SignInRules(tenant=actor.tenant)


def providers_for(actor: Actor) -> QuerySet[Provider]:
    rows = Provider.objects.filter(tenant=actor.tenant_id, revoked_at=None)
    return rows if oversees(actor) else rows.none()


def mappings_for(actor: Actor) -> QuerySet[GroupMapping]:
    return GroupMapping.objects.filter(
        provider__in=providers_for(actor), revoked_at=None, group__removed_at=None
    ).select_related("group", "provider")


def awaiting_admission(actor: Actor) -> QuerySet[Any]:
    """Rows with a `groupmapping` and the `person` who waits to join its group."""
    rows = GroupMapping.awaiting.through.objects.select_related("person", "groupmapping__group")
    return rows.filter(groupmapping__in=mappings_for(actor), person__is_active=True).order_by("pk")


def identities_for(actor: Actor) -> QuerySet[Identity]:
    rows = Identity.objects.filter(person__in=people_for(actor), revoked_at=None)
    return rows.select_related("person")


def working_providers() -> QuerySet[Provider]:
    """For those who have not yet signed in, and so are not actors."""
    return Provider.objects.filter(is_active=True, revoked_at=None).order_by("name")


def working_identities() -> QuerySet[Identity]:
    provider = working_providers().filter(tenant=OuterRef("tenant"), issuer=OuterRef("issuer"))
    return Identity.objects.filter(Exists(provider), revoked_at=None)


def admins_with_a_way_in(actor: Actor) -> QuerySet[Person]:
    ways = Q(pk__in=working_identities().values("person"))
    if not rules_of(actor).require_sso:
        ways |= ~Q(password__startswith="!")  # noqa: S106 - Django's mark for "none"
    return people_with(Right.ADMINISTER, actor.tenant).filter(ways)


def sign_in_choices() -> dict[str, Any]:
    """With several organisations, the shared page names none of them nor their providers."""
    providers = working_providers()
    if not providers.exists():
        return {}
    return {"ask_organisation": True} if Tenant.objects.count() > 1 else {"providers": providers}


def authenticators_of(person: Person) -> QuerySet[Authenticator]:
    return Authenticator.objects.filter(user=person).order_by("pk")


def factors_of(person: Person) -> QuerySet[Authenticator]:
    return authenticators_of(person).exclude(type=RECOVERY)


def factor_name(factor: Authenticator) -> str:
    return str(factor.data["name"] if factor.type == PASSKEY else _("Authenticator app"))


def factor_summary(person: Person) -> dict[str, Any]:
    """Nothing in it is secret."""
    rows = list(authenticators_of(person))
    codes = next((row for row in rows if row.type == RECOVERY), None)
    return {
        "factors": [
            {
                "id": row.pk,
                "kind": "passkey" if row.type == PASSKEY else "totp",
                "name": factor_name(row),
                "created_at": row.created_at,
                "last_used_at": row.last_used_at,
            }
            for row in rows
            if row is not codes
        ],
        "recovery_codes_left": codes.data["left"] if codes else 0,
    }


def below_the_rules() -> Q:
    """Tokens made by a browser that the rules, as they are now, would not let in."""
    factors = Authenticator.objects.filter(~Q(type=RECOVERY), user=OuterRef("person"))
    generation = Coalesce(F("person__factor_guard__generation"), 0)
    gave_factor = Q(Exists(factors), factor_generation__isnull=False, factor_generation=generation)
    came_through = Q(Exists(working_identities().filter(pk=OuterRef("identity_id"))))
    return (Q(tenant__sign_in_rules__require_second_factor=True) & ~gave_factor) | (
        Q(tenant__sign_in_rules__require_sso=True) & ~came_through
    )


def ensure_token_meets_rules(token: Token) -> None:
    bound = sign_in_rule(token.tenant_id, "bind_tokens")
    if bound and Token.objects.filter(below_the_rules(), pk=token.pk).exists():
        raise Unauthenticated(
            _(
                "This token was not made with the second factor or single sign-on that your "
                "organisation requires. Sign in, and make a new one on your account page."
            ),
            code="token_below_rules",
        )


def readiness(actor: Actor) -> dict[str, int]:
    """How many people each rule would stop at their next page, and how many tokens."""
    people = people_for(actor).filter(is_active=True)
    enrolled = Authenticator.objects.filter(~Q(type=RECOVERY), user=OuterRef("pk"))
    connected = working_identities().filter(person=OuterRef("pk"))
    tokens = Token.objects.filter(person__in=people, revoked_at=None, expires_at__gt=timezone.now())
    return {
        "people": people.count(),
        "without_factor": people.filter(~Exists(enrolled)).count(),
        "without_identity": people.filter(~Exists(connected)).count(),
        "tokens_below": tokens.filter(below_the_rules()).count(),
    }
