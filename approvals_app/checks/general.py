"""The checks that every action has. Where the log cannot tell, the result is `unknown`."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q

from approvals_app.checks.kinds import General, Origin
from approvals_app.checks.records import Target, Tools
from approvals_app.checks.values import Nature, Value, is_money
from approvals_app.models import Approval, Outcome
from console.lib import jsontext
from console.lib.cel import lookup, pointer_to
from sessions_app.passages.entries import RESULTS, Entry, Kind, Path, reads_as_error, unpacked
from sessions_app.passages.log import RESULT_KEY, Log, result_key
from sessions_app.passages.results import Check, Result, check

REPEATS_WITHIN = timedelta(days=1)
MOST_EARLIER = 200
MOST_LINKS = 20


class Earlier(NamedTuple):
    pk: UUID
    failed: bool
    #: It was asked for in this session.
    is_here: bool
    arguments: Any


def values_have_sources(values: Sequence[Value], log: Log) -> Check:
    missing = [each.pointer for each in values if each.needs_source and each.origin == Origin.NONE]
    if not missing:
        return check(General.SOURCES, Result.PASS)
    doubt = _why_in_doubt(log)
    return check(General.SOURCES, Result.UNKNOWN if doubt else Result.FAIL, doubt, paths=missing)


def values_belong_together(
    values: Sequence[Value], log: Log, tools: Tools, keep_time: Callable[[], None]
) -> Check:
    objects = defaultdict(list)
    for value in values:
        if len(value.path) > 1 and isinstance(value.path[-1], str) and _takes_part(value, log):
            objects[value.path[:-1]].append(value)
    groups = {
        path: group
        for path, group in objects.items()
        if len(group) > 1 and any(value.needs_source for value in group)
    }
    apart = []
    for path, group in groups.items():
        keep_time()
        if not _seen_together(group, log, tools):
            apart.append(pointer_to(path))
    if not apart:
        return check(General.TOGETHER, Result.PASS, "" if groups else "nothing_nested")
    if not log.complete:
        return check(General.TOGETHER, Result.UNKNOWN, "gaps", paths=apart)
    return check(General.TOGETHER, Result.FAIL, paths=apart)


def target_was_read(target: Target | None, log: Log) -> Check:
    if target is None:
        return check(General.TARGET, Result.UNKNOWN, "no_target")
    if target.found and target.found.kind != Kind.GAP:
        return check(General.TARGET, Result.PASS, at=target.found.position)
    if not log.complete:
        return check(General.TARGET, Result.UNKNOWN, "gaps")
    if any(entry.kind == Kind.RESULT for entry in log.newest) or log.may_hold({RESULT_KEY}):
        return check(General.TARGET, Result.FAIL)
    return check(General.TARGET, Result.UNKNOWN, "no_results")


def no_failed_attempt(action: str, earlier: Sequence[Earlier], log: Log) -> Check:
    failed = [str(each.pk) for each in earlier if each.failed and each.is_here][:MOST_LINKS]
    own = [
        entry
        for entry in log.entries({result_key(action, failed=True)})
        if entry.tool == action and entry.kind != Kind.CALL
    ]
    error = next((entry.position for entry in own if entry.is_error), None)
    if failed or error:
        return check(General.ATTEMPT, Result.FAIL, at=error, requests=failed)
    if any(entry.kind == Kind.GAP for entry in own):
        return check(General.ATTEMPT, Result.UNKNOWN, "gaps")
    return check(General.ATTEMPT, Result.PASS)


def not_a_repeat(arguments: Any, earlier: Sequence[Earlier]) -> Check:
    done = (each for each in earlier if not each.failed)
    equal = {str(each.pk) for each in done if jsontext.same(each.arguments, arguments)}
    result = Result.FAIL if equal else Result.PASS
    return check(General.REPEAT, result, requests=sorted(equal)[-MOST_LINKS:])


def no_untrusted_values(values: Sequence[Value], log: Log, tools: Tools) -> Check:
    if tainted := [value for value in values if value.origin == Origin.UNTRUSTED]:
        at = tainted[0].source and tainted[0].source.position
        paths = [value.pointer for value in tainted]
        return check(General.UNTRUSTED, Result.FAIL, paths=paths, at=at)
    untraced = any(value.is_traceable and value.origin == Origin.NONE for value in values)
    if tools.untrusted and untraced and (doubt := _why_in_doubt(log)) not in ("", "no_words"):
        return check(General.UNTRUSTED, Result.UNKNOWN, doubt)
    return check(General.UNTRUSTED, Result.PASS, "" if tools.untrusted else "none_marked")


def earlier_calls(approval: Approval, at: datetime) -> list[Earlier]:
    """This action's failures in the session, and its recent successes for the user or target."""
    calls = Approval.objects.filter(
        department=approval.department_id, action=approval.action, claimed_at__lte=at
    ).values_list("id", "stored_status", "receipt_result", "session", "executed_arguments")
    recent = Q(stored_status=Outcome.SUCCEEDED, claimed_at__gte=at - REPEATS_WITHIN)
    failed = Q(stored_status=Outcome.FAILED, session=approval.session_id)
    rows = calls.filter(recent | failed, session__user_id=approval.session.user_id or "")
    if approval.target_id is not None:
        # One union, since an OR over the two would be a scan.
        rows = rows.union(calls.filter(recent, target_id=approval.target_id))
    return [
        Earlier(pk, went_wrong(status, result), session_id == approval.session_id, arguments)
        for pk, status, result, session_id, arguments in rows.order_by("-id")[:MOST_EARLIER]
        if pk != approval.pk
    ]


def went_wrong(status: str, result: Any) -> bool:
    """A tool that returns its error, and does not raise it, is receipted as a success."""
    return status == Outcome.FAILED or reads_as_error(unpacked(result))


def _why_in_doubt(log: Log) -> str:
    """Why a value that was not found may have had a source all the same."""
    heard = [entry for entry in log.newest if entry.kind != Kind.CALL]
    if not log.complete:
        return "gaps"
    if not heard:
        return "no_log"
    results_alone = all(entry.kind == Kind.RESULT for entry in heard)
    return "no_words" if results_alone and any(entry.seen_by_gateway for entry in heard) else ""


def _takes_part(value: Value, log: Log) -> bool:
    """A value with no source at all is for another check. A count may go with anything.

    A sum of money takes part even if the model worked it out: how much is put on which account is
    what a person most needs to look at.
    """
    if value.needs_source:
        return value.origin != Origin.NONE
    if value.nature != Nature.NUMBER:
        return False
    if value.sought.day:
        return any(value.is_echoed_by(entry) for entry in log.newest if entry.kind in RESULTS)
    return is_money(value.field)


def _seen_together(group: Sequence[Value], log: Log, tools: Tools) -> bool:
    origins = {value.origin for value in group}
    if origins <= {Origin.USER, Origin.MEMORY, Origin.INSTRUCTIONS}:
        return True
    rarest = max(group, key=lambda value: (value.nature == Nature.TEXT, len(value.sought.text)))
    return any(
        entry.kind in RESULTS and _holds_together(entry, group) and not entry.is_error
        for entry in log.entries(*rarest.sought.keys)
    )


def _holds_together(entry: Entry, group: Sequence[Value]) -> bool:
    def agrees(place: Path) -> bool:
        """A list that has the flight on one date and the date on another flight is no match."""
        beside = lookup(entry.data, pointer_to(place[:-1]))
        fields = beside if isinstance(beside, dict) else {}
        return all(each.is_in(fields[each.field]) for each in group if each.field in fields)

    return all(
        value.is_echoed_by(entry) or any(map(agrees, value.places_in(entry))) for value in group
    )
