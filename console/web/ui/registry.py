"""What higher apps add to shared pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from functools import cached_property
from typing import Any

from django.utils.translation import gettext_lazy as _

from console.core.access.actors import Actor
from console.lib.hooks import Hook
from console.web.pages import PageRequest
from console.web.ui.text import Label


class Section(Enum):
    """The sidebar's entries in their order, then the groups on the Settings page."""

    HOME = _("Home")
    APPROVALS = _("Approvals")
    REVIEW = _("Review memory")
    NOTIFICATIONS = _("Notifications")
    MEMORY = _("Memory")
    AGENTS = _("Agents")
    RUNS = _("Runs")
    STOPS = _("Stops")
    AUDIT = _("Audit")
    EVIDENCE = _("Evidence")
    PRIVACY = _("Privacy")
    SETTINGS = _("Settings")

    PEOPLE = _("People and access")
    APPROVAL_RULES = _("Approval rules")
    MEMORY_RULES = _("Memory rules")
    DATA_PROTECTION = _("Data protection")
    SYSTEM = _("System")

    # Their names in release 0.1.0.
    WORK = HOME
    COMPLIANCE = AUDIT
    ADMINISTRATION = SYSTEM

    @cached_property
    def is_in_settings(self) -> bool:
        sections = list(Section)
        return sections.index(self) > sections.index(Section.SETTINGS)


@dataclass(frozen=True)
class NavItem:
    """A page in the menu. The pages of one section are shown as tabs."""

    section: Section
    label: Label
    icon: str
    url_name: str
    order: int = 50
    visible: Callable[[Actor], object] = lambda actor: True
    #: Shown on the tab, and added to the count of the sidebar's entry.
    count: Callable[[Actor], int] | None = None
    #: Other paths whose pages belong under this link.
    covers: tuple[str, ...] = ()
    #: A count that stays out of the sidebar, so that other pages do not pay for it.
    tab_count: Callable[[Actor], int] | None = None
    #: What the page is for, in one sentence, for the Settings page.
    about: Label = ""


@dataclass(frozen=True)
class Panel:
    """A template on another app's page. `context` answers None to leave it out."""

    slot: str
    template: str
    context: Callable[[PageRequest, Any], dict[str, Any] | None]
    order: int = 50


@dataclass(frozen=True)
class Entry:
    label: str
    url: str
    note: Label = ""
    status: str = ""
    at: datetime | None = None


@dataclass(frozen=True)
class Figure:
    """A number on the home page. Above zero it asks for attention, unless `todo` is off."""

    label: Label
    value: int
    url: str
    icon: str = "inbox"
    note: Label = ""
    tone: str = "info"
    todo: bool = True
    #: The first few of what it counts.
    entries: Sequence[Entry] = ()


@dataclass(frozen=True)
class Listing:
    """A short list on the home page, left out when it has no entries."""

    title: Label
    entries: Sequence[Entry]
    url: str = ""
    todo: bool = True


@dataclass(frozen=True)
class Tile:
    """A place on the home page, most urgent first. `load` answers None to leave it out."""

    load: Callable[[Actor], Figure | Listing | None]
    order: int = 50


NAVIGATION = Hook[NavItem]()
NAVIGATION.add(
    NavItem(Section.HOME, _("Home"), "house", "home", order=0),
    NavItem(Section.SETTINGS, _("Settings"), "settings", "settings"),
)
PANELS = Hook[Panel]()
TILES = Hook[Tile]()


def panels_in(slot: str) -> list[Panel]:
    return sorted((it for it in PANELS if it.slot == slot), key=lambda panel: panel.order)


def tiles_for(actor: Actor) -> list[Figure | Listing]:
    loaded = (tile.load(actor) for tile in sorted(TILES, key=lambda tile: tile.order))
    return [tile for tile in loaded if tile is not None]
