"""For frameworks in which each turn of a conversation is one run, however often it pauses."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db import transaction

from console.core.access.actors import Actor
from console.lib.errors import Conflict
from sessions_app.models import OPEN, Run, RunStatus, Session, SessionStatus
from sessions_app.services.access import lock_run
from sessions_app.services.runs import start_run
from sessions_app.services.sessions import open_session, reopen_session
from sessions_app.services.status import set_status


@transaction.atomic
def open_turn(*, actor: Actor, goal: str, **about: Any) -> tuple[Session, Run, bool]:
    """The session, its open run or else a new one, and whether the run is new.

    `about` is as for `open_session`, whose lock lets only one of two rivals start a run.
    """
    session, is_new = open_session(actor=actor, **about)
    if not is_new and (run := session.runs.filter(status__in=OPEN).order_by("-pk").first()):
        return session, run, False
    try:
        run, _ = start_run(actor=actor, session_id=session.pk, goal=goal)
    except Conflict as refusal:
        if refusal.code != f"session_{SessionStatus.EXPIRED}":
            raise
        reopen_session(actor=actor, session_id=session.pk)
        run, _ = start_run(actor=actor, session_id=session.pk, goal=goal)
    # A reply names it, and it came with the agent's key.
    run.department = run.session.department = actor.as_agent().department
    return run.session, run, True


def end_turn(*, actor: Actor, run_id: UUID) -> Run:
    """Complete the run, unless something stands in the way, which is no fault of the agent's."""
    with suppress(Conflict):
        return set_status(actor=actor, run_id=run_id, status=RunStatus.COMPLETED, field="run_id")
    with transaction.atomic():
        return lock_run(actor, run_id)
