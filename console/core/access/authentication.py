"""Turns a bearer secret into an actor."""

import hashlib
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from console.core.access.actors import Actor, Via
from console.core.access.models import Key, Token
from console.db.prepared import prepared
from console.lib.errors import Unauthenticated
from console.lib.hooks import Hook

LAST_USED_PRECISION = timedelta(minutes=5)
#: Each raises `Unauthenticated` for a personal token that must not be used.
TOKEN_CHECKS = Hook[Callable[[Token], None]]()


def digest_of(secret: str) -> str:
    # Secrets are 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def actor_with_secret(secret: str) -> Actor:
    is_key = secret.startswith(Key.MARK)
    credential: Any = next(iter((_keys if is_key else _tokens)(digest_of(secret))), None)
    if credential is None:
        raise Unauthenticated(_("This key or token is not known."))
    if credential.status != "active":
        raise Unauthenticated(
            _("This %(noun)s is %(status)s.")
            % {"noun": credential._meta.verbose_name, "status": credential.status}
        )
    holder = credential.agent if isinstance(credential, Key) else credential.person
    if not holder.is_active:
        raise Unauthenticated(
            _("This %(noun)s has been deactivated.") % {"noun": holder._meta.verbose_name}
        )
    for check in () if is_key else TOKEN_CHECKS:
        check(credential)
    note_use(credential)
    if is_key:
        return Actor.of(holder, Via.KEY, credential=credential)
    return Actor.of(holder, Via.TOKEN, credential.pk, credential)


def note_use(credential: Any) -> None:
    now = timezone.now()
    if not credential.last_used_at or now - credential.last_used_at > LAST_USED_PRECISION:
        type(credential).objects.filter(pk=credential.pk).update(last_used_at=now)


@prepared
def _keys(digest: str) -> QuerySet[Key]:
    return Key.objects.select_related("agent__department").filter(digest=digest)


def _tokens(digest: str) -> QuerySet[Token]:
    return Token.objects.select_related("person").filter(digest=digest)
