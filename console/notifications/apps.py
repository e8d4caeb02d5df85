from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class NotificationsConfig(AppConfig):
    name = "console.notifications"

    def ready(self) -> None:
        from console.access.kinds import Kind, register_kind
        from console.access.roles import Right
        from console.counting import ON_A_BADGE, count_up_to
        from console.notifications.models import Destination
        from console.notifications.selectors import destinations_for, notifications_for
        from console.ui.registry import NavItem, Section, register_nav

        register_kind(Kind(Destination, destinations_for, page="destination"))
        register_nav(
            NavItem(
                Section.WORK,
                _("Notifications"),
                "bell",
                "notifications",
                order=90,
                count=lambda actor: count_up_to(notifications_for(actor, unread=True), ON_A_BADGE),
            ),
            NavItem(
                Section.ADMINISTRATION,
                _("Webhooks"),
                "webhook",
                "destinations",
                order=70,
                visible=lambda actor: actor.rights.anywhere(Right.ADMINISTER),
            ),
        )
