"""What signing in adds to other apps' pages."""

from typing import Any

from console.access.models import Person
from console.access.permissions import can
from console.access.roles import Right
from console.access.web import PageRequest
from console.signin.selectors import factor_summary, identities_for
from console.ui.registry import Panel, register_panel


def register() -> None:
    register_panel(Panel("person", "signin/person_panel.html", person_panel))


def person_panel(request: PageRequest, person: Person) -> dict[str, Any]:
    actor = request.actor
    return {
        **factor_summary(person),
        "person": person,
        "identities": identities_for(actor).filter(person=person),
        "administers": can(actor, Right.ADMINISTER, person),
        "is_own": person.pk == actor.id,
    }
