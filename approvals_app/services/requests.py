"""What an agent does with a request before claiming it."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from approvals_app.models import (
    OPEN,
    WAITING,
    AgentControl,
    Approval,
    Basis,
    Cause,
    CommentKind,
    Ending,
    Status,
)
from approvals_app.selectors.policies import control_of
from approvals_app.selectors.proposals import was_proposed
from approvals_app.selectors.requests import in_status
from approvals_app.selectors.sources import ensure_known, pins_for
from approvals_app.services.catalogue import notice_action
from approvals_app.services.changing import (
    add_words,
    end,
    ensure_status,
    ensure_version,
    keyed,
    lock_approval,
    save,
    spent_marks,
)
from approvals_app.services.evaluating import (
    judge,
    keep_version,
    next_version,
    start_clock,
    update_status,
)
from console.compliance.imports.tombstones import buried
from console.compliance.privacy.subjects import link_subjects
from console.compliance.stops.selectors import ensure_not_stopped
from console.core.access.actors import Actor
from console.db.base import advisory_lock, lock_tenant
from console.lib import jsontext
from console.lib.errors import Conflict, Refused
from sessions_app.models import Run
from sessions_app.services.access import ensure_open, lock_run

EXPIRES_IN = 72 * 60 * 60
Json = dict[str, Any]


@transaction.atomic
def request_approval(
    *,
    actor: Actor,
    run_id: UUID,
    operation_id: str,
    action: str,
    arguments: Json,
    target: Json | None = None,
    impact: Json | None = None,
    sources: Sequence[Json] = (),
    subjects: Iterable[str] = (),
    summary: str | None = None,
    expires_in: int = EXPIRES_IN,
    agent_version: str | None = None,
) -> tuple[Approval, bool]:
    """The request, and whether it is new. A repeat gets it as it now stands."""
    agent = actor.as_agent()
    lock_tenant(actor.tenant_id, shared=True)
    run = lock_run(actor, run_id, "run_id")
    agent_version = agent_version or run.agent_version
    keys = _operation_keys(run, operation_id)
    if known := _known(run, operation_id, keys):
        _ensure_same_call(known, action, arguments, target)
        _note_repeat(actor, known, run, agent_version)
        return known, False
    _ensure_not_spent(run, keys)
    ensure_open(run)
    ensure_not_stopped(run)
    ensure_known(run.session, sources)
    expires_at = timezone.now() + timedelta(seconds=expires_in)
    approval = Approval(
        tenant_id=run.tenant_id,
        department=agent.department,
        agent=run.agent,
        session=run.session,
        run=run,
        operation_id=operation_id,
        **keys,
        stored_status=Status.PENDING.value,
        action=action,
        proposed_arguments=arguments,
        arguments=arguments,
        summary=summary,
        target=target,
        impact=impact,
        sources=list(sources),
        agent_version=agent_version,
        barred=[str(run.requester_id)] if run.requester_id else [],
        lives_until=expires_at,
        expires_at=expires_at,
    )
    _admit(actor, approval)
    link_subjects(approval, subjects, like=run)
    return approval, True


@transaction.atomic
def revise_request(
    *, actor: Actor, approval_id: UUID, version: int | None = None, **revised: Any
) -> Approval:
    """`revised` holds any of `arguments`, `target`, `impact`, `sources` and `summary`."""
    actor.as_agent()
    actor, approval = lock_approval(actor, approval_id)
    ensure_status(actor, approval, *WAITING)
    ensure_version(approval, version)
    ensure_not_stopped(approval.run)
    ensure_known(approval.session, revised.get("sources", ()))
    before = approval.audit_state()
    for name, value in revised.items():
        setattr(approval, name, value)
    if "arguments" in revised:
        approval.proposed_arguments = approval.arguments
    approval.stored_status = Status.PENDING.value
    if jsontext.same(before, approval.audit_state()):
        return approval
    pins = pins_for(approval)
    next_version(approval, pins.changes, revised=True)
    start_clock(approval)
    update_status(approval)
    parts = keep_version(actor, approval, Cause.REVISED, pins)
    save("approval.request.revised", actor, approval, before, **parts)
    return approval


@transaction.atomic
def answer_request(*, actor: Actor, approval_id: UUID, answer: str) -> Approval:
    actor.as_agent()
    actor, approval = lock_approval(actor, approval_id)
    ensure_status(actor, approval, Status.NEEDS_INFO)
    before = approval.audit_state()
    add_words(actor, approval, CommentKind.ANSWER.value, answer)
    approval.stored_status = Status.PENDING.value
    start_clock(approval)
    save("approval.request.answered", actor, approval, before)
    return approval


@transaction.atomic
def cancel_request(*, actor: Actor, approval_id: UUID, reason: str = "") -> Approval:
    actor.as_agent()
    actor, approval = lock_approval(actor, approval_id)
    if approval.status == Status.CANCELLED:
        return approval
    ensure_status(actor, approval, *OPEN)
    before = approval.audit_state()
    if reason:
        add_words(actor, approval, CommentKind.CANCELLATION.value, reason)
    end(approval, Status.CANCELLED, Ending.CANCELLED)
    save("approval.request.cancelled", actor, approval, before, reason=reason)
    return approval


def note_agent_version(approval: Approval, agent_version: str | None) -> None:
    if agent_version and approval.agent_version not in (None, agent_version):
        approval.later_agent_version = agent_version


def _admit(actor: Actor, approval: Approval) -> None:
    control = control_of(approval.agent)
    entry = notice_action(actor, approval.department_id, approval.action).entry
    pins = pins_for(approval)
    approval.stored_verdict = judge(approval, entry, pins.changes).stored()
    approval.basis = Basis.NOT_ENFORCED.value if control.observe else None
    start_clock(approval)
    update_status(approval)
    if approval.stored_status == Status.PENDING:
        _ensure_under_limit(control)
    parts = keep_version(actor, approval, Cause.REQUESTED, pins)
    action = "approval.request.created" if approval.enforced else "approval.request.observed"
    save(action, actor, approval, {}, **parts)


def _ensure_under_limit(control: AgentControl) -> None:
    advisory_lock("open requests", control.agent_id)
    waiting = Approval.objects.filter(in_status(*WAITING), agent=control.agent_id)
    if waiting.count() >= control.max_open:
        raise Refused(
            _("This agent may have %(max_open)s requests waiting. Wait, or cancel one.")
            % {"max_open": control.max_open},
            code="too_many_open",
            target=control.agent,
        )


def _operation_keys(run: Run, operation_id: str) -> dict[str, str | None]:
    thread = run.session.external_id
    return {
        "operation_key": keyed("session", run.session_id, operation_id),
        "thread_key": None
        if thread is None
        else keyed("thread", run.agent_id, thread, operation_id),
    }


def _known(run: Run, operation_id: str, keys: dict[str, str | None]) -> Approval | None:
    advisory_lock("operation", keys["operation_key"])
    # The plain id is looked up too, so that a new secret key costs only the erased operations.
    named = Q(session=run.session_id, operation_id=operation_id)
    named |= Q(*((name, key) for name, key in keys.items() if key), _connector=Q.OR)
    rows = Approval.objects.filter(named).select_related("agent")
    return rows.select_for_update(of=["self"], no_key=True).first()


def _ensure_not_spent(run: Run, keys: dict[str, str | None]) -> None:
    if buried(spent_marks(keys.values())):
        raise Conflict(
            _(
                "This operation was already claimed, and a restore has since removed its request. "
                "Do not act."
            ),
            code="already_claimed",
            field="operation_id",
            target=run,
        )


def _ensure_same_call(known: Approval, action: str, arguments: Json, target: Json | None) -> None:
    def refuse(code: str, detail: str) -> Conflict:
        facts: dict[str, Any] = {"approval_id": known.pk, "approval_status": known.status}
        return Conflict(detail, code=code, field="operation_id", target=known, **facts)

    if known.erased_at:
        raise refuse(
            "erased", _("This operation was already requested, and has since been erased.")
        )
    if action != known.action or not was_proposed(known, arguments, target):
        raise refuse("operation_reused", _("This session has used this id for a different call."))


def _note_repeat(actor: Actor, known: Approval, run: Run, agent_version: str | None) -> None:
    """Another run now relies on it, so that run's stop, requester and cards bear on it too."""
    if known.status not in OPEN:
        return
    before = known.audit_state()
    note_agent_version(known, agent_version)
    if run.pk not in known.run_ids:
        known.later_runs = [*known.later_runs, str(run.pk)]
        if run.requester_id:
            known.barred = sorted({*known.barred, str(run.requester_id)})
    if before != known.audit_state():
        save("approval.request.repeated", actor, known, before, details={"run": run.pk})
