"""What a request rests on, and whether that is still true. Ids and numbers only, never values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from approvals_app.models import Approval, ApprovalVersion, Citation
from console import jsontext
from console.access.actors import Actor
from console.errors import Refused
from memory_app.models import Card, CardVersion
from memory_app.models import Status as CardStatus
from memory_app.selectors import cards_for
from memory_app.serving.models import Context, ServedCard
from memory_app.serving.selectors import served_to
from sessions_app.models import Event, Session
from sessions_app.selectors import events_for

#: {kind, card?, before?, after?}. For `value`, before and after are the card's version numbers;
#: for `target`, the target's versions. `cleanup` has no more. Any other kind is the status that
#: the card now has: retired, expired, rejected, quarantined or erased.
Change = dict[str, Any]
Pin = dict[str, Any]

TAINTED = (CardStatus.QUARANTINED, CardStatus.ERASED)
STANDING = (CardStatus.ACTIVE, CardStatus.PROPOSED)


@dataclass(frozen=True)
class Pins:
    """The fields of the same names on `ApprovalVersion`."""

    cited: list[Pin]
    served: list[list[Any]]
    tainted: list[str]
    changes: list[Change]


@dataclass(frozen=True)
class Source:
    card: Card
    #: The version that the request is pinned to, or that the run was served.
    version: int


def ensure_known(session: Session, sources: Sequence[dict[str, Any]]) -> None:
    """An agent can cite only the cards and events that its session saw or wrote."""
    cards, events = _ids(sources, "card"), _ids(sources, "event")
    logged = Event.objects.filter(pk__in=events, run__session=session)
    known = {
        "card": set(_last_seen(session, cards)),
        "event": {*logged.values_list("pk", flat=True)},
    }
    for position, source in enumerate(sources):
        if source["type"] in known and _as_id(source["id"]) not in known[source["type"]]:
            raise Refused(
                f"This session neither saw nor wrote such a {source['type']}.",
                code="unknown_source",
                field=f"sources.{position}.id",
            )


def present_version(approval: Approval) -> ApprovalVersion:
    return ApprovalVersion.objects.get(approval=approval, number=approval.version)


def changes_to(approval: Approval) -> list[Change]:
    """What has changed since its present version was pinned."""
    versions = ApprovalVersion.objects.filter(approval=approval, number=approval.version)
    cited, tainted = versions.values_list("cited", "tainted").get()
    return _with_taint(_compared(cited)[1], _tainted(approval), tainted)


def pins_for(approval: Approval) -> Pins:
    """The pins of its next version, with what changed since the last or since the agent looked."""
    earlier = ApprovalVersion.objects.filter(approval=approval.pk).defer("served")
    last = None if approval._state.adding else earlier.order_by("number").last()
    cited = _ids(approval.sources or (), "card")
    baseline = {UUID(pin["card"]): pin for pin in last.cited} if last else {}
    for card_id, number in _last_seen(approval.session, cited - baseline.keys()).items():
        baseline[card_id] = {"card": str(card_id), "version": number, "status": None}
    pins, changes = _compared([baseline[card_id] for card_id in sorted(cited)])
    served = [[str(card_id), number] for card_id, number in _served_pairs(approval)]
    tainted = _tainted(approval) if served else {}
    changes = _with_taint(changes, tainted, last.tainted if last else [])
    return Pins(pins, served, sorted(tainted), changes)


def touched_by(card_ids: Iterable[UUID]) -> Q:
    """Requests that cited one of these cards, or whose run was served one."""
    cited = Citation.objects.filter(card_id__in=card_ids).values("approval")
    sets = ServedCard.objects.filter(card__in=card_ids).values("served")
    served = Approval.objects.filter(run__in=Context.objects.filter(served__in=sets).values("run"))
    # One union, since an OR over the two would be a scan.
    return Q(pk__in=cited.union(served.values("pk"), all=True))


def cited_cards(actor: Actor, version: ApprovalVersion) -> list[Source]:
    """Those that the actor may see. Compare its length with `version.cited` to count the rest."""
    return _visible(actor, [(pin["card"], pin["version"]) for pin in version.cited])


def served_cards(actor: Actor, version: ApprovalVersion) -> list[Source]:
    return _visible(actor, version.served)


def cited_events(actor: Actor, approval: Approval) -> QuerySet[Event]:
    return events_for(actor).filter(pk__in=_ids(approval.sources or (), "event")).order_by("pk")


def _visible(actor: Actor, pairs: Sequence[Sequence[Any]]) -> list[Source]:
    cards = cards_for(actor).in_bulk([UUID(card_id) for card_id, _ in pairs])
    return [Source(cards[UUID(pk)], number) for pk, number in pairs if UUID(pk) in cards]


def _as_id(text: object) -> UUID | None:
    try:
        return UUID(str(text))
    except ValueError:
        return None


def _ids(sources: Iterable[dict[str, Any]], kind: str) -> set[UUID]:
    return {pk for each in sources if each["type"] == kind and (pk := _as_id(each["id"]))}


def _last_seen(session: Session, card_ids: set[UUID]) -> dict[UUID, int]:
    """The latest version of each of these cards that the session was served or wrote."""
    if not card_ids:
        return {}
    written = CardVersion.objects.filter(card__in=card_ids, session=session)
    served = served_to(session).filter(card__in=card_ids)
    return dict(sorted([*served, *written.values_list("card_id", "number")]))


def _served(approval: Approval) -> QuerySet[ServedCard]:
    sets = Context.objects.filter(run__in=approval.run_ids).values("served")
    return ServedCard.objects.filter(served__in=sets)


def _served_pairs(approval: Approval) -> list[tuple[UUID, int]]:
    return sorted(_served(approval).values_list("card_id", "version").distinct())


def _tainted(approval: Approval) -> dict[str, str]:
    """The status of each served card that is quarantined, erased or gone."""
    card = Card.objects.filter(pk=OuterRef("card_id"))
    rows = _served(approval).filter(~Exists(card.exclude(status__in=TAINTED)))
    found = rows.annotate(state=card.values("status")).values_list("card_id", "state")
    return {str(card_id): status or CardStatus.ERASED.value for card_id, status in found}


def _with_taint(changes: list[Change], tainted: dict[str, str], known: list[str]) -> list[Change]:
    told = {*known, *(change["card"] for change in changes)}
    return changes + [{"kind": tainted[pk], "card": pk} for pk in sorted(tainted.keys() - told)]


def _compared(earlier: list[Pin]) -> tuple[list[Pin], list[Change]]:
    """These cards' pins as of now, and how they differ from the earlier ones."""
    rows = Card.objects.select_related("current").in_bulk([UUID(pin["card"]) for pin in earlier])
    pins, changes = [], []
    for pin in earlier:
        card = rows.get(UUID(pin["card"]))
        status = str(card.status_now if card else CardStatus.ERASED)
        number = card.current.number if card else pin["version"]
        pins.append({"card": pin["card"], "version": number, "status": status})
        if status not in STANDING and status != pin["status"]:
            changes.append({"kind": status, "card": pin["card"]})
        elif card and _value_changed(card, pin):
            numbers = {"before": pin["version"], "after": number}
            changes.append({"kind": "value", "card": pin["card"], **numbers})
    return pins, changes


def _value_changed(card: Card, pin: Pin) -> bool:
    if card.current.number == pin["version"]:
        return False
    then = CardVersion.objects.filter(card=card, number=pin["version"]).first()
    if then and then.waiting and pin["status"] is None:
        # The session's own proposal has not replaced the card; the card has not moved on.
        return False
    return then is None or not jsontext.same(then.value, card.value)
