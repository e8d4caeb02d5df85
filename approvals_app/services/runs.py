"""Hooks into a run's life. They are called with the run locked."""

from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from approvals_app.models import IN_FLIGHT, OPEN, SPENT, Approval, Ending, Status
from approvals_app.selectors.requests import approvals_for, in_status
from approvals_app.services.changing import console_for, end, save
from console.core.access.actors import Actor
from console.core.access.kinds import KINDS
from console.lib.errors import Conflict
from sessions_app.hooks import Effect
from sessions_app.models import Run, RunStatus

#: What `Approval.run_ids` and `Approval.status` read.
_STANDING = ("run", "later_runs", "stored_status", "expires_at", "receipt_due_at")


def ensure_nothing_open(run: Run) -> None:
    unfinished = (*OPEN, *IN_FLIGHT)
    rows = Approval.objects.filter(session=run.session_id, stored_status__in=unfinished)
    own = (it for it in rows.only(*_STANDING) if run.pk in it.run_ids)
    if ids := sorted(it.pk for it in own if it.status in unfinished)[:20]:
        raise Conflict(
            _(
                "This run has requests that are open, or claimed without a receipt. Finish or "
                "cancel them first."
            ),
            code="requests_open",
            approval_ids=ids,
        )


def cancel_unclaimed(actor: Actor, run: Run) -> None:
    if run.status == RunStatus.COMPLETED:
        return  # `ensure_nothing_open` has just found none.
    rows = run.approvals.filter(in_status(*OPEN)).select_related("agent").order_by("pk")
    for approval in rows.select_for_update(of=["self"], no_key=True):
        before = approval.audit_state()
        end(approval, Status.CANCELLED, Ending.RUN_ENDED)
        why = gettext_noop("Its run ended as %(status)s.") % {"status": run.status}
        save("approval.request.cancelled", console_for(actor), approval, before, reason=why)


def effects_of(actor: Actor, run: Run) -> Iterator[Effect]:
    """What the run did or may have done outside, reads apart."""
    claimed = [status for status in SPENT if status != Status.FAILED]
    for approval in approvals_for(actor).filter(run=run, stored_status__in=claimed):
        if approval.claimed_at and not approval.entry.read_only:
            yield Effect(
                label=approval.entry.title or approval.action,
                url=KINDS["approval"].url(approval.pk),
                at=approval.claimed_at,
                reversible=_reversible(approval),
                settled=approval.stored_status == Status.SUCCEEDED,
            )


def _reversible(approval: Approval) -> bool | None:
    said = [approval.entry.reversible, (approval.impact or {}).get("reversible")]
    return min((word for word in said if word is not None), default=None)
