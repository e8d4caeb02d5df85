"""What access adds to the navigation and the home page."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from console.access.actors import Actor
from console.access.connection import with_last_activity
from console.access.permissions import oversees
from console.access.roles import Right
from console.access.selectors import (
    agents_for,
    expiring_keys,
    grants_for,
    people_for,
)
from console.access.web import PageRequest
from console.ui.registry import (
    Entry,
    Listing,
    NavItem,
    Panel,
    Section,
    register_nav,
    register_panel,
    register_tile,
)

MOST_ENTRIES = 5


def register() -> None:
    admin = Section.ADMINISTRATION
    register_nav(
        NavItem(
            Section.AGENTS,
            _("Agents"),
            "bot",
            "agent_list",
            5,
            _sees_a_department,
            covers=("/keys/",),
        ),
        NavItem(
            admin,
            _("People"),
            "users",
            "person_list",
            10,
            oversees,
            covers=(
                "/groups/",
                "/grants/",
                "/shares/",
                "/sign-in-rules/",
                "/providers/",
                "/invitations/",
            ),
        ),
        NavItem(
            admin,
            _("Organisation"),
            "building-2",
            "organisation",
            15,
            oversees,
            covers=("/departments/",),
        ),
    )
    register_tile(keys_about_to_expire, order=60)
    register_tile(agents_without_an_owner, order=61)
    register_panel(Panel("home", "access/getting_started.html", getting_started, order=10))


def keys_about_to_expire(actor: Actor) -> Listing | None:
    if not actor.rights.anywhere(Right.ADMINISTER):
        return None
    keys = expiring_keys(actor).filter(agent__in=agents_for(actor, Right.ADMINISTER))
    entries = [
        Entry(key.agent.name, reverse("agent", args=[key.agent_id]), key.label, at=key.expires_at)
        for key in keys.order_by("expires_at")[:MOST_ENTRIES]
    ]
    return Listing(_("Keys about to expire"), entries)


def agents_without_an_owner(actor: Actor) -> Listing | None:
    if not actor.rights.anywhere(Right.ADMINISTER):
        return None
    agents = agents_for(actor, Right.ADMINISTER).filter(is_active=True, owner__is_active=False)
    entries = [
        Entry(
            agent.name,
            reverse("agent", args=[agent.pk]),
            _("%(owner)s is deactivated") % {"owner": agent.owner.label},
        )
        for agent in agents.order_by("name")[:MOST_ENTRIES]
    ]
    return Listing(_("Agents whose owner has left"), entries, reverse("agent_list"))


def getting_started(request: PageRequest, actor: Actor) -> dict[str, Any] | None:
    """For the organisation's admins, until an agent has called and someone can answer it."""
    if not actor.rights.on(Right.ADMINISTER, None):
        return None if _sees_a_department(actor) else {"has_no_role": True}
    agent = agents_for(actor).order_by("id").first()
    connect = reverse("agent_connect", args=[agent.pk]) if agent else reverse("agent_new")
    called = with_last_activity(agents_for(actor)).filter(last_active_at__isnull=False).exists()
    has_approver = grants_for(actor).filter(role="approver").exists()
    if called and has_approver:
        return None
    has_colleague = people_for(actor).count() > 1
    steps = [
        (_("Add an agent"), reverse("agent_new"), agent is not None),
        (_("Make its first call"), connect, called),
        (_("Give someone the approver role"), reverse("grant_new"), has_approver),
        (_("Invite a colleague"), reverse("invitation_new"), has_colleague),
    ]
    return {"steps": steps}


def _sees_a_department(actor: Actor) -> bool:
    return actor.rights.anywhere(Right.VIEW)
