"""What memory adds to the navigation, the home page and other apps' pages."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, cast
from uuid import UUID

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console.access.actors import Actor
from console.access.models import Agent, Department
from console.access.roles import Right
from console.access.web import PageRequest
from console.counting import ON_A_BADGE, ON_A_PAGE, count_up_to
from console.ui import registry
from console.ui.registry import Entry, Figure, Listing, NavItem, Panel, Section
from memory_app.filters import filter_queue
from memory_app.health import SOON
from memory_app.models import Status
from memory_app.selectors import (
    RISKIEST_FIRST,
    cards_for,
    pause_of,
    queue_for,
    versions_for,
    with_status,
)
from memory_app.views.presenting import cards_url
from sessions_app import hooks
from sessions_app.models import Event, Run, Session

MOST_ON_TIMELINE = 200


def register() -> None:
    memory = Section.MEMORY
    registry.register_nav(
        NavItem(
            Section.WORK, gettext_lazy("Review memory"), "inbox", "review", 30, _curates, _waiting
        ),
        NavItem(memory, gettext_lazy("Cards"), "sticky-note", "cards", 10),
        NavItem(memory, gettext_lazy("Workspaces"), "layers", "workspaces", 20),
        NavItem(memory, gettext_lazy("Intake policy"), "funnel", "intake", 30, _curates),
    )
    registry.register_tile(_review_figure, order=30)
    registry.register_tile(_expiring_figure, order=35)
    registry.register_tile(_review_listing, order=30)
    registry.register_panel(Panel("agent", "memory_app/parts/agent_panel.html", _agent_panel))
    registry.register_panel(
        Panel("department", "memory_app/parts/department_panel.html", _department_panel)
    )
    hooks.event_actions.append(_make_a_card)
    hooks.timeline_sources.append(_written_in)
    hooks.transcript_sources.append(_written_in_session)


def _curates(actor: Actor) -> bool:
    return actor.rights.anywhere(Right.CURATE)


def _waiting(actor: Actor) -> int:
    return count_up_to(queue_for(actor), ON_A_BADGE)


def _review_figure(actor: Actor) -> Figure | None:
    if not _curates(actor):
        return None
    count = count_up_to(queue_for(actor), ON_A_PAGE)
    return Figure(_("Memory to review"), count, reverse("review"), tone="warning")


def _expiring_figure(actor: Actor) -> Figure | None:
    if not _curates(actor):
        return None
    now = timezone.now()
    soon = (now + SOON).replace(second=0, microsecond=0)
    cards = cards_for(actor, Right.CURATE).filter(with_status(Status.ACTIVE, now))
    count = count_up_to(cards.filter(expires_at__lt=soon), ON_A_PAGE)
    url = cards_url(status="active", expires_before=soon)
    return Figure(_("Cards expiring this week"), count, url, "hourglass", todo=False)


def _review_listing(actor: Actor) -> Listing | None:
    if not _curates(actor):
        return None
    url = reverse("review")
    entries = [
        Entry(
            row.card.label,
            f"{url}?item={row.pk}",
            row.card.workspace.label,
            row.status,
            row.created_at,
        )
        for row in filter_queue(actor).order_by(*RISKIEST_FIRST)[:5]
    ]
    return Listing(_("Riskiest proposals"), entries, url)


def _agent_panel(request: PageRequest, agent: Agent) -> dict[str, Any]:
    return {
        "paused_by": pause_of(agent),
        "written_url": cards_url(agent=agent.slug),
        "own_url": cards_url(scope_type="agent", scope_id=agent.slug),
    }


def _department_panel(request: PageRequest, department: Department) -> dict[str, Any]:
    soon = (timezone.now() + SOON).replace(second=0, microsecond=0)
    return {
        "department": department,
        "expiring_url": cards_url(department=department.slug, status="active", expires_before=soon),
    }


def _make_a_card(actor: Actor, run: Run, event: Event) -> hooks.EventAction | None:
    if event.data is None or not actor.rights.on(Right.CURATE, run.department_id):
        return None
    url = f"{reverse('card_new')}?event={event.pk}"
    return hooks.EventAction(_("Make a card"), url, "sticky-note")


def _written_in(
    actor: Actor, run: Run, since: datetime | None, until: datetime | None
) -> Iterator[hooks.TimelineEntry]:
    bounds = {"created_at__gte": since, "created_at__lt": until}
    versions = versions_for(actor).filter(
        run=run, actor_id=run.agent_id, **{name: at for name, at in bounds.items() if at}
    )
    for version in versions.select_related("card").order_by("pk")[:MOST_ON_TIMELINE]:
        template = "memory_app/parts/timeline_entry.html"
        yield hooks.TimelineEntry(version.created_at, template, {"version": version}, "sticky-note")


def _written_in_session(
    actor: Actor, session: Session, since: datetime | None, until: datetime | None
) -> Iterator[hooks.TranscriptEntry]:
    bounds = {"created_at__gte": since, "created_at__lt": until}
    versions = versions_for(actor).filter(
        run__in=session.runs.values("pk"),
        actor_id=session.agent_id,
        **{name: at for name, at in bounds.items() if at},
    )
    for version in versions.select_related("card").order_by("pk")[: MOST_ON_TIMELINE + 1]:
        template, run_id = "memory_app/parts/timeline_entry.html", cast(UUID, version.run_id)
        shown = (version.created_at, template, {"version": version}, "sticky-note", "info")
        yield hooks.TranscriptEntry(*shown, type="card", id=version.card_id, run_id=run_id)
