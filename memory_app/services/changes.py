"""A curator's changes. One card is a batch of one."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Q

from console.core.access.actors import Actor
from console.core.access.permissions import NOTHING
from console.db.base import detach
from console.lib.errors import Problem
from memory_app.models import Card, CardVersion
from memory_app.rules import changes as rules
from memory_app.rules.locked_card import LockedCard
from memory_app.services.batch import open_cards

Plan = Callable[[LockedCard], CardVersion | None]


def change_cards(
    *, actor: Actor, plans: Mapping[UUID, Plan], exclusive: bool = False, also: Q = NOTHING
) -> dict[UUID, CardVersion | Problem | None]:
    """Apply a rule to each card, and store all that it allowed. A refusal skips only its card.

    Each answer is the version made, None if there was nothing to do, or the refusal.
    """
    outcomes: dict[UUID, CardVersion | Problem | None] = {}
    with open_cards(actor, plans, exclusive=exclusive, also=also) as batch:
        for card_id, plan in plans.items():
            try:
                outcomes[card_id] = plan(batch.curated(card_id))
            except Problem as problem:
                outcomes[card_id] = problem
    # A card and its version refer to each other. Collecting such cycles is a fifth of bulk work.
    for locked in batch.cards.values():
        detach(locked.card, "current")
    return outcomes


def edit_card(*, actor: Actor, card_id: UUID, version: int, reason: str, **changes: Any) -> Card:
    """`changes` are fields of `CONTENT`. An edit that screening holds waits as a proposal."""
    plan = partial(rules.plan_edit, version=version, reason=reason, changes=changes)
    return change_card(actor, card_id, plan)


def retire_card(*, actor: Actor, card_id: UUID, version: int, reason: str) -> Card:
    return change_card(actor, card_id, partial(rules.plan_retire, version=version, reason=reason))


def quarantine_card(*, actor: Actor, card_id: UUID, version: int, reason: str) -> Card:
    plan = partial(rules.plan_quarantine, version=version, reason=reason)
    return change_card(actor, card_id, plan, exclusive=True)


def restore_card(*, actor: Actor, card_id: UUID, version: int, reason: str) -> Card:
    return change_card(actor, card_id, partial(rules.plan_restore, version=version, reason=reason))


def roll_back_card(
    *, actor: Actor, card_id: UUID, version: int, to_version: int, reason: str
) -> Card:
    plan = partial(rules.plan_roll_back, version=version, to_version=to_version, reason=reason)
    return change_card(actor, card_id, plan, also=Q(number=to_version))


def reconfirm_card(
    *,
    actor: Actor,
    card_id: UUID,
    version: int,
    reason: str = "",
    expires_at: datetime | None = None,
) -> Card:
    plan = partial(rules.plan_reconfirm, version=version, reason=reason, expires_at=expires_at)
    return change_card(actor, card_id, plan)


def change_card(actor: Actor, card_id: UUID, plan: Plan, **options: Any) -> Card:
    with open_cards(actor, [card_id], **options) as batch:
        locked = batch.curated(card_id)
        outcome = plan(locked)
    locked.card.last_change = outcome
    return locked.card
