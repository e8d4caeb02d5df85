from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from console.compliance.privacy.subjects import link_subjects
from console.compliance.stops.selectors import ensure_not_stopped
from console.core.access.actors import Actor
from console.core.access.models import Person
from console.core.audit.services import record
from console.core.audit.tagging import insert_tagged
from console.db.base import lock_tenant, one
from console.db.bulk import insert_all
from console.lib.errors import Conflict, Refused
from console.lib.screening import mask_text
from sessions_app import eventtypes
from sessions_app.models import OPEN, Concurrency, Run, Session, SessionStatus, StateCheckpoint
from sessions_app.selectors import runs_for, skills_for
from sessions_app.services.access import ensure_not_erased, lock_run, require_control
from sessions_app.services.limits import limits_for
from sessions_app.services.log import author, log_event
from sessions_app.services.sessions import expire_if_idle, lock_session
from sessions_app.services.status import ensure_not_held
from sessions_app.state.guards import State, check_start
from sessions_app.state.history import snapshot_at

INHERITED = ("goal", "case_id", "agent_version", "requester_id", "skill_id", "limits")


@transaction.atomic
def start_run(
    *,
    actor: Actor,
    session_id: UUID,
    goal: str,
    external_id: str | None = None,
    skill_id: UUID | None = None,
    state: State | None = None,
    case_id: str | None = None,
    subjects: Iterable[str] = (),
    requester: str | None = None,
    agent_version: str | None = None,
    limits: Mapping[str, int] | None = None,
    started_at: datetime | None = None,
) -> tuple[Run, bool]:
    """The run, and whether it is new. Given no state, its first patch must make a valid one."""
    actor.as_agent()
    if subjects:
        lock_tenant(actor.tenant_id, shared=True)
    session = lock_session(actor, session_id, "session_id")
    if known := _named(session, external_id):
        return known, False
    _ensure_room(session)
    skill = one(skills_for(actor), pk=skill_id, field="skill_id") if skill_id else None
    if state is not None:
        check_start(skill, state)
    run = Run(
        goal=goal,
        external_id=external_id,
        skill=skill,
        state=state or {},
        case_id=case_id,
        requester=_requester(actor, requester) if requester else None,
        agent_version=agent_version,
        limits=limits_for(skill, limits or {}),
        created_at=started_at or timezone.now(),
    )
    insert_run("run.started", actor, session, run)
    link_subjects(run, subjects, like=session)
    return run, True


@transaction.atomic
def fork_run(
    *,
    actor: Actor,
    run_id: UUID,
    version: int | None = None,
    goal: str | None = None,
    external_id: str | None = None,
    reason: str = "",
) -> tuple[Run, bool]:
    """A new run from this one's state. It shares the session, where spent approvals stay spent."""
    lock_tenant(actor.tenant_id, shared=True)
    session = lock_session(actor, one(runs_for(actor), pk=run_id).session_id)
    source = lock_run(actor, run_id)
    require_control(actor, source, reason)
    ensure_not_erased(source)
    if known := _named(session, external_id):
        if known.forked_from_id != source.pk:
            raise Conflict(
                _("Another run of this session has this id."),
                code="external_id_taken",
                field="external_id",
            )
        return known, False
    # A fork would otherwise be a way out of a stop or a person's pause.
    ensure_not_stopped(source)
    ensure_not_held(actor, source)
    _ensure_room(session)
    start = snapshot_at(source, source.state_version if version is None else version)
    fork = Run(
        **{name: getattr(source, name) for name in INHERITED} | ({"goal": goal} if goal else {}),
        external_id=external_id,
        state=start.state,
        forked_from=source,
        forked_at_version=start.version,
        intervened=actor.person is not None,
    )
    insert_run("run.started", actor, session, fork, reason=reason)
    link_subjects(fork, like=source)
    details = {"fork_id": fork.pk, "version": start.version}
    log_event(source, eventtypes.FORKED, {**details, "by": author(actor)})
    record("run.forked", actor=actor, target=source, reason=reason, details=details)
    return fork, True


def insert_run(action: str, actor: Actor, session: Session, run: Run, **parts: Any) -> None:
    run.session, run.agent = session, session.agent
    run.tenant_id, run.department_id = session.tenant_id, session.department_id
    run.masked_goal = mask_text(run.goal or "").value
    run.status_since = run.ended_at or run.created_at
    insert_all([run])
    # The digest stays out of the diff, where it would let a reader test guesses at a masked value.
    record(action, actor=actor, target=run, before={"state_digest": run.state_digest}, **parts)
    insert_tagged([StateCheckpoint(run=run, version=0, state=run.state, origins={})])


def _named(session: Session, external_id: str | None) -> Run | None:
    return None if external_id is None else session.runs.filter(external_id=external_id).first()


def _ensure_room(session: Session) -> None:
    # The refusal rolls this expiry back; the periodic job makes it again, and keeps it.
    expire_if_idle(session)
    if session.status != SessionStatus.OPEN:
        advice = (
            gettext_noop("Reopen it, or open a new session.")
            if session.status == SessionStatus.EXPIRED
            else gettext_noop("Open a new session.")
        )
        raise Conflict(
            _("This session is %(status)s, and takes no new runs. %(advice)s")
            % {"status": session.status, "advice": advice},
            code=f"session_{session.status}",
        )
    if session.concurrency == Concurrency.SINGLE and (
        busy := session.runs.filter(status__in=OPEN).first()
    ):
        raise Conflict(
            _("This session takes one run at a time. End the open one first."),
            code="session_busy",
            open_run_id=busy.pk,
        )


def _requester(actor: Actor, username: str) -> Person:
    person = Person.objects.filter(tenant_id=actor.tenant_id, username=username).first()
    if person is None:
        raise Refused(
            _("Nobody in this organisation has that username. An end user goes in `user_id`."),
            code="unknown_requester",
            field="requester",
        )
    return person
