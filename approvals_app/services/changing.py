"""What every change to a request has in common: lock, alter in memory, then `save`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from approvals_app.models import WAITING, Approval, Comment, Ending, Outcome, Status
from approvals_app.selectors.requests import approvals_for, in_status
from approvals_app.services.notices import announce
from console.core.access.actors import Actor
from console.core.audit.services import record
from console.db.base import lock_tenant, one, plain
from console.db.bulk import insert_all, update_row
from console.lib import jsontext
from console.lib.errors import Conflict, Invalid, Problem
from sessions_app.models import Run, RunStatus
from sessions_app.services.access import lock_run
from sessions_app.services.log import log_event
from sessions_app.services.status import set_waiting

VERDICT_EVENT = "approval.verdict"
RECEIPT_EVENT = "approval.receipt"


class AfterCommit(Exception):
    """Carries a refusal out of `committing`, which keeps what was changed before it."""

    def __init__(self, refusal: Problem) -> None:
        self.refusal = refusal


@contextmanager
def committing() -> Iterator[None]:
    refusal = None
    with transaction.atomic():
        try:
            yield
        except AfterCommit as signal:
            refusal = signal.refusal
    if refusal:
        raise refusal


def lock_approval(actor: Actor, approval_id: UUID) -> tuple[Actor, Approval]:
    """Locks tenant, run and request, and gives the actor with the rights that they have now."""
    lock_tenant(actor.tenant_id, shared=True)
    actor = actor.fresh()
    rows = approvals_for(actor)
    holder = Run.objects.filter(pk__in=rows.filter(pk=approval_id).values("run"))
    run = holder.select_for_update(no_key=True).first()
    approval = one(rows.select_related("agent", "department"), lock=True, pk=approval_id)
    # A request made between the two queries has no locked run yet.
    approval.run = run or Run.objects.select_for_update(no_key=True).get(pk=approval.run_id)
    return actor, approval


def console_for(actor: Actor) -> Actor:
    """For what the console does of itself, in the course of someone's request."""
    return replace(Actor.system("approvals", actor.tenant_id), request_id=actor.request_id)


def keyed(*parts: object) -> str:
    """A digest that someone holding only the database cannot test guesses against."""
    text = jsontext.canonical(plain(parts))
    return salted_hmac("approvals", text, algorithm="sha256").hexdigest()


def spent_marks(keys: Iterable[str | None]) -> list[str]:
    """The tombstones that a restore leaves for an operation whose request it has removed."""
    return [key[:32] for key in keys if key]


def ensure_status(actor: Actor, approval: Approval, *allowed: str) -> None:
    if (status := approval.status) in allowed:
        return
    if actor.agent:
        detail = _("This request is %(status)s; it must be %(wanted)s.") % {
            "status": status,
            "wanted": " or ".join(allowed),
        }
    else:
        detail = _("Nothing was changed, because this request’s status is “%(status)s”.") % {
            "status": Status(status).label
        }
    raise refusal(approval, "expired" if status == Status.EXPIRED else "wrong_status", detail)


def ensure_version(approval: Approval, version: int | None) -> None:
    if version is not None and version != approval.version:
        detail = _("This request is now at version %(version)s. Look at it again.") % {
            "version": approval.version
        }
        raise refusal(approval, "stale_version", detail, field="version")


def ensure_said(comment: str, prompt: str) -> None:
    if not comment.strip():
        raise Invalid(prompt, field="comment")


def refusal(approval: Approval, code: str, detail: str, **extra: Any) -> Conflict:
    state: dict[str, Any] = {"approval_status": approval.status, "version": approval.version}
    return Conflict(detail, code=code, target=approval, **state, **extra)


def end(approval: Approval, status: Status, ending: Ending) -> None:
    approval.stored_status, approval.ending = status.value, ending.value
    approval.awaited_groups, approval.votes_needed = [], 0
    approval.basis = approval.basis if not approval.enforced else None


def save(
    action: str,
    actor: Actor,
    approval: Approval,
    before: Mapping[str, Any],
    *,
    quietly: bool = False,
    **parts: Any,
) -> None:
    """Store and record it, then tell its run and its people. `before` is `{}` for a new one."""
    was = before.get("status")
    moved = was != approval.stored_status
    if moved and was:
        _account_for_time(approval, was)
    if before:
        update_row(approval)
    else:
        insert_all([approval])
    record(action, actor=actor, target=approval, before=before, **parts)
    if moved:
        _tell_run(actor, approval, was)
    if not quietly and (moved or approval.version != before["version"]):
        announce(approval, was)


def add_words(actor: Actor, approval: Approval, kind: str, text: str) -> Comment:
    """Nothing is kept about an erased request but the fact that someone wrote."""
    kept = None if approval.erased_at else text
    comment = Comment.objects.create(approval=approval, kind=kind, person=actor.person, text=kept)
    record("approval.comment.added", actor=actor, target=comment, before={}, parent=approval)
    return comment


def _account_for_time(approval: Approval, was: str) -> None:
    now = timezone.now()
    until = min(now, approval.expires_at)
    seconds = max((until - approval.status_since).total_seconds(), 0)
    if was == Status.PENDING:
        approval.seconds_pending += seconds
    elif was == Status.NEEDS_INFO:
        approval.seconds_needing_info += seconds
    approval.status_since = now


def _tell_run(actor: Actor, approval: Approval, was: str | None) -> None:
    status, run = approval.stored_status, approval.run
    entry = {"approval_id": approval.pk, "version": approval.version, "status": status}
    if status in (Status.APPROVED, Status.REJECTED):
        why = {"basis": approval.basis, "ending": approval.ending, "enforced": approval.enforced}
        log_event(run, VERDICT_EVENT, {**entry, **why, "effect": approval.verdict.effect})
    elif status in Outcome.values:
        log_event(run, RECEIPT_EVENT, {**entry, "settled": approval.settled_by_id is not None})
    if status not in WAITING and was not in WAITING:
        return
    if approval.erased_at:
        # The run may be next to be erased, and an event about it now would copy its goal.
        transaction.on_commit(partial(_release_run, console_for(actor), run.pk), robust=True)
    elif run.is_open:
        set_waiting(actor=console_for(actor), run=run, status=_awaited_by(run))


@transaction.atomic
def _release_run(actor: Actor, run_id: UUID) -> None:
    run = lock_run(actor, run_id)
    set_waiting(actor=actor, run=run, status=_awaited_by(run))


def _awaited_by(run: Run) -> RunStatus:
    waiting = set(run.approvals.filter(in_status(*WAITING)).values_list("stored_status", flat=True))
    if Status.NEEDS_INFO in waiting:
        return RunStatus.NEEDS_INFO
    return RunStatus.WAITING_APPROVAL if waiting else RunStatus.RUNNING
