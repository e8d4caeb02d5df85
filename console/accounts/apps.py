from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class AccountsConfig(AppConfig):
    name = "console.accounts"

    def ready(self) -> None:
        from console.access.kinds import Kind, register_kind
        from console.accounts.models import Invitation
        from console.accounts.selectors import grants_seeing, invitations_for
        from console.notifications.events import register_event
        from console.proof.watched import watch

        register_kind(Kind(Invitation, invitations_for, page="invitation", seen_with=grants_seeing))
        watch(Invitation)
        register_event("invitation.accepted", _("Someone accepts an invitation"))
