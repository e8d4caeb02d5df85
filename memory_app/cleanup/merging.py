"""Which duplicates a bulk merge may drop. A group only nearly matches, so that is not enough."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from datetime import UTC, datetime
from uuid import UUID

from memory_app.models import Card, CardKind, Status
from memory_app.rules.likeness import fact_in

NEVER = datetime.max.replace(tzinfo=UTC)


def keepers(cards: Iterable[Card]) -> dict[UUID, UUID]:
    """For each card that adds nothing to another of its group, that other card, which stays."""
    kept: dict[Hashable, list[Card]] = defaultdict(list)
    found = {}
    for card in sorted(sorted(cards, key=lambda card: card.pk), key=_strength, reverse=True):
        same = kept[card.duplicate_group, _fact(card)]
        if keeper := next((other for other in same if _covers(other, card)), None):
            found[card.pk] = keeper.pk
        else:
            same.append(card)
    return found


def adds_nothing(card: Card, keeper: Card) -> bool:
    return _fact(card) == _fact(keeper) and _covers(keeper, card)


def _fact(card: Card) -> Hashable:
    return card.subject, fact_in(card.key or "", card.value)


def _covers(keeper: Card, card: Card) -> bool:
    return (
        (card.kind in (keeper.kind, CardKind.FACT) or keeper.kind == CardKind.CONSTRAINT)
        and keeper.restricted >= card.restricted
        and (keeper.status == Status.ACTIVE or card.status != Status.ACTIVE)
        and (keeper.expires_at or NEVER) >= (card.expires_at or NEVER)
    )


def _strength(card: Card) -> tuple[bool | datetime | float, ...]:
    """A card that covers another sorts above it."""
    return (
        card.status == Status.ACTIVE,
        card.kind == CardKind.CONSTRAINT,
        card.kind != CardKind.FACT,
        card.restricted,
        card.expires_at or NEVER,
        -1 if card.confidence is None else card.confidence,
    )
