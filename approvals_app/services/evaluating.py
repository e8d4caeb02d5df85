"""Works out a locked request's status from policy, sources and votes. The caller saves it."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from approvals_app.checker.asking import ask_checker
from approvals_app.checks.evidence import Evidence
from approvals_app.models import (
    Approval,
    ApprovalVersion,
    Basis,
    Cause,
    Citation,
    Ending,
    PolicyMatch,
    Status,
)
from approvals_app.policy import Effect, Entry, Note, Rule, Verdict, risk_of, tally
from approvals_app.selectors.deciders import barred_from, counted_voters
from approvals_app.selectors.policies import entry_of, verdict_now
from approvals_app.selectors.proposals import proposal_digest
from approvals_app.selectors.sources import Change, Pins
from approvals_app.services.changing import end
from console.core.access.actors import Actor
from console.db.bulk import insert_all
from sessions_app.passages.models import LogBlock
from sessions_app.passages.results import failed_among

DUE_IN = 4 * 60 * 60
#: How long a claim waits, after people have approved, for a checker's answer that policy reads.
CHECKER_GRACE = 20


def judge(
    approval: Approval, entry: Entry, changes: Sequence[Change] = (), until: UUID | None = None
) -> Verdict:
    """Put the call through today's catalogue, checks and policy, as for a new version.

    Evidence is looked for in the log as far as `until`, or else in all of it.
    """
    target = entry.target(approval.arguments) or approval.target
    approval.target_type = _indexed(target["type"]) if target else None
    approval.target_id = _indexed(target["id"]) if target else None
    approval.stored_entry = entry.pinned()
    approval.risk = risk_of(entry, approval.impact)
    evidence = Evidence(approval, entry, approval.arguments, until=until)
    verdict = verdict_now(approval, entry, evidence)
    verdict = verdict.needing_a_person(Note.SOURCES_CHANGED) if changes else verdict
    if not (entry.read_only and verdict.effect == Effect.ALLOW):
        evidence.find()
    _keep_evidence(approval, evidence)
    return verdict.noting(Note.CHECKER_ASKED) if _goes_to_checker(approval) else verdict


def next_version(
    approval: Approval, changes: Sequence[Change] = (), *, revised: bool = False
) -> None:
    """This voids every vote. The new version needs at least what the last one did.

    What the agent has logged since counts as evidence only if the agent itself `revised` the call.
    """
    entry = entry_of(approval.department_id, approval.action)
    earlier, risk = approval.verdict, approval.risk
    until = None if revised else Evidence.present(approval, entry).until
    approval.version += 1
    approval.stored_verdict = judge(approval, entry, changes, until).never_below(earlier).stored()
    approval.risk = max(risk, approval.risk)


def keep_version(actor: Actor, approval: Approval, cause: Cause, pins: Pins) -> dict[str, Any]:
    """Store the present version, and give the parts of the audit event that must go with it."""
    version = ApprovalVersion(
        approval=approval,
        number=approval.version,
        cause=cause.value,
        editor=actor.person if cause == Cause.EDITED else None,
        arguments=approval.arguments,
        proposal_digest=proposal_digest(approval.proposed_arguments, approval.target),
        stored_verdict=approval.stored_verdict,
        cited=pins.cited,
        served=pins.served,
        tainted=pins.tainted,
        changes=pins.changes,
        evidence=approval.new_evidence,
    )
    insert_all([version])
    citations = [Citation(approval=approval, card_id=pin["card"]) for pin in pins.cited]
    Citation.objects.bulk_create(citations, ignore_conflicts=True)
    _index_matches(approval)
    if _goes_to_checker(approval):
        ask_checker(actor, approval, version)
    policies = [f"{match.name} (version {match.version})" for match in approval.verdict.matches]
    return {"includes": [version], "details": {"policies": policies}}


def tighten(
    approval: Approval, rules: Iterable[Rule] | None = None, evidence: Evidence | None = None
) -> None:
    """Add what today's policy asks to what the request was pinned to."""
    entry = evidence.entry if evidence else entry_of(approval.department_id, approval.action)
    pinned = approval.verdict
    approval.stored_verdict = pinned.joined(verdict_now(approval, entry, evidence, rules)).stored()
    if approval.verdict.matches != pinned.matches:
        _index_matches(approval)
    approval.risk = max(approval.risk, risk_of(entry, approval.impact))


def update_status(approval: Approval) -> None:
    verdict = approval.verdict
    approval.barred = sorted(map(str, barred_from(approval)))
    if not approval.enforced:
        _let_run(approval, Basis.NOT_ENFORCED)
    elif verdict.effect == Effect.DENY:
        end(approval, Status.REJECTED, Ending.DENIED)
        approval.decided_at = timezone.now()
    elif verdict.runs_unseen:
        _let_run(approval, Basis.POLICY)
    else:
        _count_votes(approval)


def start_clock(approval: Approval) -> None:
    """A decision is due in the policy's time or, if it would expire first, halfway to that."""
    now = timezone.now()
    allowed = timedelta(seconds=approval.verdict.due_in or DUE_IN)
    if now + allowed >= approval.lives_until:
        allowed = (approval.lives_until - now) / 2
    approval.remind_at, approval.due_at = now + allowed / 2, now + allowed
    approval.escalated_at = None


def _keep_evidence(approval: Approval, evidence: Evidence) -> None:
    approval.new_evidence = evidence.found
    checks = evidence.found["checks"] if evidence.found else ()
    approval.failed_checks = failed_among(checks)
    LogBlock.objects.bulk_create(evidence.log.new_blocks, ignore_conflicts=True)


def _goes_to_checker(approval: Approval) -> bool:
    return "checker" in (approval.new_evidence or {})


def _index_matches(approval: Approval) -> None:
    rows = [
        PolicyMatch(approval=approval, policy_version_id=UUID(match.policy_version_id))
        for match in approval.verdict.matches
    ]
    PolicyMatch.objects.bulk_create(rows, ignore_conflicts=True)


def _count_votes(approval: Approval) -> None:
    voters = counted_voters(approval)
    count = tally(approval.verdict.requirements, voters)
    approval.counted = [voter.stored() for voter in voters]
    if count.met:
        _let_run(approval, Basis.PEOPLE)
    else:
        approval.awaited_groups, approval.votes_needed = count.awaited_groups, count.votes_needed
        _hold(approval)


def _let_run(approval: Approval, basis: Basis) -> None:
    if approval.decided_at is None or approval.basis != basis:
        approval.decided_at = timezone.now()
    approval.stored_status, approval.basis = Status.APPROVED.value, basis.value
    approval.awaited_groups, approval.votes_needed, approval.voided_untold = [], 0, False
    approval.claimable_at, approval.expires_at = approval.decided_at, approval.lives_until
    if basis == Basis.PEOPLE:
        verdict = approval.verdict
        delay = max(verdict.claim_delay, CHECKER_GRACE if verdict.settled else 0)
        approval.claimable_at += timedelta(seconds=delay)
        if verdict.claim_within:
            lapses_at = approval.claimable_at + timedelta(seconds=verdict.claim_within)
            approval.expires_at = min(approval.lives_until, lapses_at)


def _hold(approval: Approval) -> None:
    if approval.stored_status == Status.APPROVED:
        start_clock(approval)
        approval.stored_status = Status.PENDING.value
    approval.basis = approval.decided_at = approval.claimable_at = None
    approval.expires_at = approval.lives_until


def _indexed(value: object) -> str:
    # PostgreSQL's text cannot hold NUL, which an argument can.
    return str(value).replace("\0", "\ufffd")[:255]
