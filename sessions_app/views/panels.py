"""What this app adds to the navigation, the home page and other apps' pages."""

from datetime import timedelta
from typing import Any

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from console.access.actors import Actor
from console.access.models import Agent
from console.access.web import PageRequest
from console.paging import paginate
from console.stops.models import Stop
from console.ui import registry
from console.ui.registry import Entry, Listing, NavItem, Panel, Section
from sessions_app.models import Authority, Run, RunStatus
from sessions_app.selectors import filter_runs

LISTED = 5
#: How long a run that a limit ended stays on the home page.
RECENT = timedelta(days=3)


def register() -> None:
    registry.register_nav(
        NavItem(Section.AGENTS, _("Runs"), "activity", "run_list", order=10),
        NavItem(Section.AGENTS, _("Sessions"), "messages-square", "session_list", order=20),
        NavItem(Section.AGENTS, _("Skills"), "list-checks", "skill_list", order=30),
    )
    registry.register_tile(_ended_by_limits, order=60)
    registry.register_tile(_latest_runs, order=90)
    registry.register_panel(Panel("agent", "sessions_app/parts/runs_panel.html", _agent_runs))
    registry.register_panel(Panel("stop", "sessions_app/parts/runs_panel.html", _stopped_runs))


def _ended_by_limits(actor: Actor) -> Listing:
    runs = filter_runs(actor, status=RunStatus.FAILED, status_by=Authority.LIMIT)
    recent = runs.filter(ended_at__gt=timezone.now() - RECENT).order_by("-id")[:LISTED]
    url = f"{reverse('run_list')}?status=failed&status_by=limit"
    return Listing(_("Runs that a limit ended"), [_entry(run) for run in recent], url)


def _latest_runs(actor: Actor) -> Listing:
    latest = paginate(filter_runs(actor), limit=LISTED).rows
    entries = [_entry(run) for run in latest]
    return Listing(_("Latest runs"), entries, reverse("run_list"), todo=False)


def _entry(run: Run) -> Entry:
    url = reverse("run", args=[run.pk])
    return Entry(run.title, url, run.agent.name, run.status, run.last_active_at)


def _agent_runs(request: PageRequest, agent: Agent) -> dict[str, Any] | None:
    runs = list(filter_runs(request.actor).filter(agent=agent).order_by("-id")[:LISTED])
    url = f"{reverse('run_list')}?agent={agent.slug}"
    return {"title": _("Latest runs"), "runs": runs, "url": url} if runs else None


def _stopped_runs(request: PageRequest, stop: Stop) -> dict[str, Any] | None:
    in_flight = filter_runs(request.actor).filter(
        stop.runs_filter(), created_at__lte=stop.created_at
    )
    runs = list(in_flight.exclude(ended_at__lt=stop.created_at).order_by("-id")[:50])
    return {"title": _("Runs that were open"), "runs": runs} if runs else None
