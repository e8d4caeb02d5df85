"""Finds where each value of a call came from. What the model wrote is never a source."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from django.db.models import Q
from django.utils import timezone

from approvals_app.checks.kinds import Origin
from approvals_app.checks.values import Nature, Value
from approvals_app.models import Approval
from console.rules import lookup, pointer_to
from console.text.spellings import names_a_relative_day
from memory_app.models import CardVersion
from memory_app.serving.models import Context, ServedCard
from sessions_app.models import Run
from sessions_app.passages.entries import Entry, Kind, Path, is_id_name, scalars_of
from sessions_app.passages.log import Log

#: Memory is served again at each turn, so the latest runs have had all that matters.
MOST_RUNS = 50
MOST_CARDS = 500
NAME_PARTS = 3
LONGEST_NAME_PART = 60
RESULTS = (Kind.RESULT, Kind.OBSERVATION)
_BEST_FIRST = list(Origin)
_NAMES = ("name", "title", "label", "nickname", "description")


def trace(
    values: Sequence[Value],
    approval: Approval,
    log: Log,
    untrusted: Collection[str],
    keep_time: Callable[[], None],
) -> None:
    """Sets each value's origin."""
    traceable = [value for value in values if value.is_traceable]
    for value in traceable:
        keep_time()
        _trace_in(value, log.newest, untrusted)
        if value.needs_source and value.origin != Origin.USER:
            _trace_to_end_user(value, approval)
        is_open = value.origin == Origin.UNTRUSTED or (value.needs_source and _is_unsourced(value))
        for entry in log.older(*value.sought.keys) if is_open else ():
            keep_time()
            _trace_in(value, [entry], untrusted)
            if not _is_unsourced(value):
                break
        if value.nature == Nature.TEXT and (is_id_name(value.field) or _has_digit(value)):
            value.named_in = _naming(value, [*log.newest, *filter(None, [value.source])], untrusted)
    if left := [value for value in traceable if _is_unsourced(value)]:
        _trace_to_memory(left, approval, log, keep_time)
        _trace_to_skill(left, approval)
    for value in values:
        if value.nature == Nature.CHOICE and _is_unsourced(value):
            value.origin, value.source = Origin.CHOICE, None
        elif value.nature == Nature.DATE and value.origin == Origin.NONE:
            value.nature = Nature.NUMBER if _was_worked_out(log) else value.nature


def name_in(entry: Entry, value: Value, shown: Any = None) -> str:
    """What stands beside an id in a result. `shown` is the result's data as a reader may see it."""
    for holder in _holders(entry, value):
        fields = lookup(entry.data if shown is None else shown, pointer_to(holder))
        if isinstance(fields, dict) and (name := _named(fields, value)):
            return name
    return ""


def _naming(value: Value, entries: Sequence[Entry], untrusted: Collection[str]) -> Entry | None:
    """A card's own entry names it better than a payment that was made with it."""
    lesser = None
    for entry in entries:
        if entry.kind in RESULTS and entry.tool not in untrusted and name_in(entry, value):
            holder = _holders(entry, value)[0]
            fields = lookup(entry.data, pointer_to(holder))
            if value.sought.text in holder or (isinstance(fields, dict) and "id" in fields):
                return entry
            lesser = lesser or entry
    return lesser


def _holders(entry: Entry, value: Value) -> list[Path]:
    """A whole record that was fetched by the id is left out: it is more than a name."""
    holders = (_holder(entry.data, path, value) for path in value.places_in(entry))
    return [it for it in holders if it or (it is not None and not value.is_echoed_by(entry))]


def _holder(data: Any, path: Path, value: Value) -> Path | None:
    """The path of the object whose own id this is."""
    if value.sought.text in path:
        return path[: path.index(value.sought.text) + 1]
    if not path or not is_id_name(path[-1]):
        return None
    fields = lookup(data, pointer_to(path[:-1]))
    own = "id" if "id" in fields else next(filter(is_id_name, fields))
    return path[:-1] if own == path[-1] and value.sought.equals(fields[own]) else None


def _named(fields: dict[str, Any], value: Value) -> str:
    for name in _NAMES:
        if words := [str(leaf) for _, leaf in scalars_of(fields.get(name))]:
            return " ".join(words[:NAME_PARTS])[: 2 * LONGEST_NAME_PART]
    parts = [
        each[:1].upper() + each[1:] if isinstance(each, str) else f"{name.replace('_', ' ')} {each}"
        for name, each in fields.items()
        if type(each) in (str, int, float)
        and not is_id_name(name)
        and 0 < len(str(each)) <= LONGEST_NAME_PART
        and not (isinstance(each, str) and value.sought.text.lower().startswith(each.lower()))
    ]
    return ", ".join(parts[:NAME_PARTS])


def _has_digit(value: Value) -> bool:
    return any(map(str.isdigit, value.sought.text))


def _is_unsourced(value: Value) -> bool:
    return value.origin in (Origin.UNTRUSTED, Origin.NONE)


def _improves(value: Value, origin: Origin) -> bool:
    return _BEST_FIRST.index(origin) < _BEST_FIRST.index(value.origin)


def _trace_in(value: Value, entries: Iterable[Entry], untrusted: Collection[str]) -> None:
    """Of equally good sources, the first is kept. The end user's words are tried before any."""
    for entry in sorted(entries, key=lambda entry: entry.kind != Kind.USER):
        if entry.kind in RESULTS:
            origin = Origin.UNTRUSTED if entry.tool in untrusted else Origin.TOOL
        elif entry.kind in (Kind.USER, Kind.INSTRUCTIONS):
            origin = Origin(entry.kind.value)
        else:
            continue
        if _improves(value, origin) and value.places_in(entry) and not value.is_echoed_by(entry):
            value.origin, value.source = origin, entry
            if origin in (Origin.USER, Origin.TOOL):
                return


def _trace_to_end_user(value: Value, approval: Approval) -> None:
    if value.sought.text == approval.session.user_id:
        value.origin, value.source = Origin.USER, None


def _trace_to_memory(
    values: Sequence[Value], approval: Approval, log: Log, keep_time: Callable[[], None]
) -> None:
    runs = Run.objects.filter(session=approval.session_id).order_by("-id").values("pk")
    contexts = Context.objects.filter(
        run__in=runs.filter(created_at__lte=approval.created_at)[:MOST_RUNS],
        created_at__lte=approval.created_at if log.until else timezone.now(),
    )
    served = ServedCard.objects.filter(served__in=contexts.values("served")).order_by("-card_id")
    if not (pairs := set(served.values_list("card_id", "version").distinct()[:MOST_CARDS])):
        return
    # A note that this session's model wrote, and nobody reviewed, is still the model's word.
    own_note = Q(session=approval.session_id, reviewer_id=None, agent__isnull=False)
    versions = CardVersion.objects.filter(card__in={card for card, _ in pairs}).exclude(own_note)
    rows = versions.filter(number__in={number for _, number in pairs})
    for card_id, number, content in rows.values_list("card_id", "number", "value"):
        keep_time()
        card = Entry(card_id, 0, approval.created_at, Kind.INSTRUCTIONS, content)
        for value in values if (card_id, number) in pairs else ():
            if _improves(value, Origin.MEMORY) and value.places_in(card):
                value.origin, value.source = Origin.MEMORY, None
                value.card = (str(card_id), number)


def _trace_to_skill(values: Sequence[Value], approval: Approval) -> None:
    if skill := approval.run.skill:
        text = Entry(skill.pk, 0, approval.created_at, Kind.INSTRUCTIONS, skill.instructions)
        for value in values:
            if _improves(value, Origin.INSTRUCTIONS) and value.places_in(text):
                value.origin, value.source = Origin.INSTRUCTIONS, None


def _was_worked_out(log: Log) -> bool:
    said = (entry for entry in log.newest if entry.kind == Kind.USER)
    return any(names_a_relative_day(entry.lowered) for entry in said)
