"""What signing in adds to other apps' pages."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from console.access.actors import Actor
from console.access.models import Person
from console.access.pages import MOST_ENTRIES
from console.access.permissions import can
from console.access.roles import Right
from console.access.web import PageRequest
from console.signin.selectors import awaiting_admission, factor_summary, identities_for, rules_of
from console.ui.registry import Entry, Listing, Panel, register_panel, register_tile


def register() -> None:
    register_panel(Panel("person", "signin/person_panel.html", person_panel))
    register_panel(Panel("two_person_control", "signin/parts/approvers_advice.html", advice))
    register_tile(waiting_for_two_admins, order=62)


def waiting_for_two_admins(actor: Actor) -> Listing | None:
    if not actor.rights.on(Right.ADMINISTER, None):
        return None
    entries = [
        Entry(
            row.person.label,
            reverse("provider", args=[row.groupmapping.provider_id]),
            row.groupmapping.group.name,
        )
        for row in awaiting_admission(actor)[:MOST_ENTRIES]
    ]
    return Listing(_("Waiting to join a group"), entries) if entries else None


def advice(request: PageRequest, actor: Actor) -> dict[str, Any]:
    return {"rules": rules_of(actor), "link": True}


def person_panel(request: PageRequest, person: Person) -> dict[str, Any]:
    actor = request.actor
    return {
        **factor_summary(person),
        "person": person,
        "identities": identities_for(actor).filter(person=person),
        "administers": can(actor, Right.ADMINISTER, person),
        "is_own": person.pk == actor.id,
    }
