from django.utils.translation import gettext_lazy as _

from console.background.notifications.events import EVENTS, EventType
from console.compliance.privacy import models, pages, selectors, two_person
from console.compliance.privacy.views.shared import counted
from console.core.access.kinds import KINDS, Kind
from console.core.access.permissions import oversees, oversees_everywhere
from console.core.hooks.config import CONFIG_SECTIONS
from console.core.hooks.demo import DEMO_ENDINGS, DEMO_PARTS
from console.core.hooks.routes import PAGES, ROUTES
from console.lib.hooks import include
from console.web.ui.registry import NAVIGATION, PANELS, TILES, NavItem, Panel, Section, Tile

include(__name__, "doctor", "erasers", "jobs", "restoring")
PAGES.add("console.compliance.privacy.urls")
ROUTES.add("console.compliance.privacy.api")
CONFIG_SECTIONS.add("console.compliance.privacy.config.RETENTION")
DEMO_PARTS.add("console.compliance.privacy.demo.fill")
DEMO_ENDINGS.add("console.compliance.privacy.demo.conclude")

KINDS.add(Kind(models.Subject, selectors.subjects_for, page="subject"))
KINDS.add(
    Kind(models.Erasure, selectors.erasures_for, page="erasure", in_words={"counts": counted})
)
KINDS.add(Kind(models.Hold, selectors.holds_for, page="hold"))
KINDS.add(Kind(models.RetentionRule, selectors.rules_for, page="retention_rule"))
KINDS.add(Kind(models.Confirmation, two_person.confirmations_for, page="confirmation"))
EVENTS.add(EventType("confirmation.requested", _("A change needs a second person’s confirmation")))
EVENTS.add(
    EventType("confirmation.settled", _("A second person has confirmed or cancelled"), closes=True)
)
privacy, protection = Section.PRIVACY, Section.DATA_PROTECTION
NAVIGATION.add(
    NavItem(privacy, _("Data subjects"), "contact", "subjects", 60, oversees_everywhere),
    NavItem(privacy, _("Erasures"), "eraser", "erasures", 61, oversees_everywhere),
    NavItem(privacy, _("Legal holds"), "gavel", "holds", 62, oversees),
    NavItem(
        protection,
        _("Retention"),
        "calendar-clock",
        "retention",
        30,
        oversees_everywhere,
        about=_("How long each kind of record must be kept, and when it is deleted."),
    ),
    NavItem(
        protection,
        _("Two-person control"),
        "user-check",
        "two_person_control",
        31,
        oversees,
        about=_("Whether erasures and other sensitive changes need a second admin to confirm."),
    ),
)
TILES.add(Tile(pages.waiting_for_confirmation, order=20))
for slot in ("session", "workspace", "department", "card", "approval"):
    PANELS.add(Panel(slot, "privacy/parts/panel.html", pages.privacy_panel, order=90))
