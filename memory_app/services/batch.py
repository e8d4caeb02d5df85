"""Locks cards and loads their versions, in a number of queries that does not grow with them.

Locks are taken in one order: the tenant, workspaces by id, then cards by id.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from console.core.access.actors import Actor
from console.core.access.permissions import NOTHING, require
from console.core.access.roles import Right
from console.db.base import attach, lock_tenant
from console.db.bulk import MANY, among, new_row
from console.db.or_rewrite import indexed
from console.lib.errors import NotFound
from memory_app.models import Card, CardVersion, IntakePolicy, Workspace
from memory_app.rules.capacity import Capacity
from memory_app.rules.locked_card import LockedCard
from memory_app.rules.policy import Intake
from memory_app.selectors import cards_for, count_held
from memory_app.services.storing import store


class Batch:
    def __init__(self, actor: Actor, workspaces: Iterable[Workspace]) -> None:
        """The workspaces must be locked."""
        self.actor = actor
        self.capacities = {
            workspace.pk: Capacity(workspace, count_held) for workspace in workspaces
        }
        held = [capacity.workspace for capacity in self.capacities.values()]
        self._policies = policies = cache(partial(policies_over, held))
        # Not a method, which would tie each card to its batch in a reference cycle.
        self.intake = lambda workspace: intake_of(workspace, policies())
        self.now = timezone.now()
        self.cards: dict[UUID, LockedCard] = {}
        self._by_key: dict[tuple[UUID, str | None], LockedCard] = {}

    def load(self, which: Q, *, also: Q = NOTHING) -> None:
        """Lock these cards. `also` picks versions to load besides the current and queued ones."""
        rows = Card.objects.filter(which, workspace__in=self.capacities)
        cards = list(rows.select_for_update(no_key=True).order_by("pk"))
        if not cards:
            return
        for card in cards:
            self._open(card)
        current = Q(pk__in=among([card.current_id for card in cards]))
        others = Q(card__in=among([card.pk for card in cards])) & (Q(in_queue=True) | also)
        for version in CardVersion.objects.filter(
            indexed(CardVersion, current | others) if len(cards) >= MANY else current | others
        ):
            locked = self.cards[version.card_id]
            attach(version, "card", locked.card)
            locked.versions[version.number] = version
            if version.id == locked.card.current_id:
                attach(locked.card, "current", version)

    def at_key(self, workspace: Workspace, key: str) -> LockedCard:
        """The card that `load` found for this key, or else a new one."""
        if known := self._by_key.get((workspace.pk, key)):
            return known
        times = {"created_at": self.now, "changed_at": self.now}
        place = {"tenant_id": workspace.tenant_id, "department_id": workspace.department_id}
        return self._open(new_row(Card, workspace_id=workspace.pk, key=key, **times, **place))

    def curated(self, card_id: UUID) -> LockedCard:
        """A card that the actor may change."""
        if card_id not in self.cards:
            raise NotFound(_("There is no such card, or you do not have access to it."))
        require(self.actor, Right.CURATE, self.cards[card_id].card)
        return self.cards[card_id]

    @property
    def policies(self) -> list[IntakePolicy]:
        return self._policies()

    def store(self) -> None:
        changed = [locked for locked in self.cards.values() if locked.events]
        store(changed, actor=self.actor)

    def _open(self, card: Card) -> LockedCard:
        capacity = self.capacities[card.workspace_id]
        attach(card, "workspace", capacity.workspace)
        locked = LockedCard(
            card, self.actor, self.now, capacity, partial(self.intake, capacity.workspace)
        )
        self.cards[card.pk] = self._by_key[card.workspace_id, card.key] = locked
        return locked


@contextmanager
def open_cards(
    actor: Actor, card_ids: Collection[UUID], *, exclusive: bool = False, also: Q = NOTHING
) -> Iterator[Batch]:
    """A batch of those of these cards that the actor may see, which is stored on leaving.

    `exclusive` is for quarantine, which must not overlap a claim that relies on the card.
    """
    with transaction.atomic():
        lock_tenant(actor.tenant_id, shared=not exclusive)
        actor = actor.fresh()
        visible = dict(
            cards_for(actor).filter(pk__in=among(card_ids)).values_list("pk", "workspace")
        )
        batch = Batch(actor, lock_workspaces(Q(pk__in=set(visible.values()))))
        batch.load(Q(pk__in=among(visible)), also=also)
        yield batch
        batch.store()


def lock_workspaces(which: Q) -> list[Workspace]:
    return list(Workspace.objects.filter(which).select_for_update(no_key=True).order_by("pk"))


def policies_over(workspaces: Collection[Workspace]) -> list[IntakePolicy]:
    departments = {workspace.department_id for workspace in workspaces} - {None}
    own = Q(workspace__in=[workspace.pk for workspace in workspaces])
    over = own | Q(department__in=departments, workspace=None)
    return list(IntakePolicy.objects.filter(over, is_current=True))


def intake_of(workspace: Workspace, policies: Iterable[IntakePolicy]) -> Intake:
    over = [
        policy
        for policy in policies
        if policy.department_id == workspace.department_id
        and policy.workspace_id in (workspace.pk, None)
    ]
    over.sort(key=lambda policy: policy.workspace_id is None)
    return Intake(workspace.scope_type, tuple(over))
