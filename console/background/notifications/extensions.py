from django.utils.translation import gettext_lazy as _

from console.background.notifications.events import EVENTS, EventType
from console.background.notifications.models import Delivery, Destination, Notice
from console.background.notifications.selectors import destinations_for, notifications_for
from console.core.access.kinds import KINDS, Kind
from console.core.access.roles import Right
from console.core.hooks.erasers import ERASERS, Eraser, covered, declare_no_content
from console.core.hooks.routes import PAGES, ROUTES
from console.db.counting import ON_A_BADGE, count_up_to
from console.lib.hooks import include
from console.web.ui.registry import NAVIGATION, NavItem, Section

include(__name__, "doctor", "jobs", "restoring")
PAGES.add("console.background.notifications.urls")
ROUTES.add("console.background.notifications.api")

KINDS.add(Kind(Destination, destinations_for, page="destination"))
EVENTS.add(
    EventType("destination.gone", _("A webhook is switched off because its receiver is gone"))
)
NAVIGATION.add(
    NavItem(
        Section.NOTIFICATIONS,
        _("Notifications"),
        "bell",
        "notifications",
        order=90,
        count=lambda actor: count_up_to(notifications_for(actor, unread=True), ON_A_BADGE),
    ),
    NavItem(
        Section.SYSTEM,
        _("Webhooks"),
        "webhook",
        "destinations",
        order=70,
        visible=lambda actor: actor.rights.anywhere(Right.ADMINISTER),
        about=_(
            "Where events are sent outside Memwarden, such as a chat channel or another system."
        ),
    ),
)

declare_no_content(Destination, why="An admin's set-up.")
declare_no_content(Delivery, why="An event's name, and status codes. Its text is in the notices.")
ERASERS.add(
    Eraser(Notice, rows=lambda reach: covered(reach, "object_id"), delete=True, derived=True)
)
