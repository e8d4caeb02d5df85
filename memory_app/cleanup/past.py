"""A card as a cleanup saw it, the writes that a cleanup names, and what other cleanups did."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product
from typing import Any, NamedTuple, Self
from uuid import UUID

from django.db.models import Case, Q, When
from django.utils.translation import gettext as _

from console.core.access.actors import ActorType
from console.db.bulk import among
from memory_app.cleanup.models import Action, CleanupItem, Outcome
from memory_app.models import Card, CardVersion, Rule, Source, Status
from memory_app.rules.locked_card import LockedCard
from memory_app.rules.screening import marks_in
from memory_app.selectors import quarantined_marks


class Seen(NamedTuple):
    """Whatever is done to a card changes one of these."""

    version: int
    settled_version: int | None
    status: str

    @classmethod
    def of(cls, card: Card) -> Self:
        return cls(card.version, card.settled_version, str(card.status))

    @property
    def timeless(self) -> Self:
        """Without the one change that the clock makes."""
        return self._replace(status=Status.ACTIVE) if self.status == Status.EXPIRED else self

    def check(self, locked: LockedCard, *, but_proposals: bool = False) -> None:
        card = locked.card
        if card.status == Status.ERASED:
            raise locked.conflict(_("This card has been erased."), "erased")
        # Running out is the clock's doing, and was there to be seen.
        lapsed = self.status == Status.ACTIVE and card.status == Status.EXPIRED
        proposed_on = but_proposals and card.settled_version is not None
        if not (
            card.settled_version == self.settled_version
            and (card.status == self.status or lapsed)
            and (card.version == self.version or proposed_on)
        ):
            raise locked.conflict(_("The card has changed since."), "stale_version")


@dataclass(frozen=True)
class VersionSelection:
    """The versions that a filter's `agent`, `run` and period name. With none of them, all."""

    agent_id: str | None
    run_id: str | None
    after: datetime | None
    before: datetime | None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        after, before = (time_in(options.get(f"written_{side}")) for side in ("after", "before"))
        return cls(options.get("agent_id"), options.get("run_id"), after, before)

    @property
    def q(self) -> Q:
        lookups = {
            "actor_id": self.agent_id,
            "run_id": self.run_id,
            # A person's copy of a version names the same run.
            "actor_type": self.run_id and ActorType.AGENT,
            "created_at__gte": self.after,
            "created_at__lt": self.before,
        }
        return Q(**{name: value for name, value in lookups.items() if value})

    def made(self, version: CardVersion) -> bool:
        in_run = str(version.run_id) == self.run_id and version.actor_type == ActorType.AGENT
        return (
            self.agent_id in (None, str(version.actor_id))
            and (self.run_id is None or in_run)
            and (self.after is None or version.created_at >= self.after)
            and (self.before is None or version.created_at < self.before)
        )


@dataclass
class Past:
    """What cleanups have done to one card."""

    #: For each undo: how it left the card, and the earlier state that this stands for.
    undos: list[tuple[Seen, Seen]] = field(default_factory=list)
    #: For each revert that stands: the writes that it named, and the latest version that it saw.
    reverts: list[tuple[VersionSelection, int]] = field(default_factory=list)
    #: The numbers of its versions whose words a curator has quarantined, on any card.
    suspect: set[int] = field(default_factory=set)

    def leads_back(self, now: Seen, then: Seen) -> bool:
        """Whether all that was done in between has been undone."""
        alike = {now.timeless}
        while more := {was.timeless for left, was in self.undos if left.timeless in alike} - alike:
            alike |= more
        return then.timeless in alike

    @property
    def copies(self) -> dict[int | None, int | None]:
        """The number of each version that an undo made, and of the one that it put back."""
        # Latest first: an undo that only reopened proposals may have left the same version.
        undos = sorted(self.undos, key=lambda pair: -pair[1].version)
        return {left.settled_version: was.settled_version for left, was in undos}


def pasts_of(card_ids: Collection[UUID]) -> dict[UUID, Past]:
    pasts: dict[UUID, Past] = defaultdict(Past)
    items = CleanupItem.objects.filter(card__in=among(card_ids))
    # Statistics know nothing of the outcomes that a running job sets, so they must not steer this.
    rows = items.annotate(record=Case(When(outcome=Outcome.UNDONE, then="undo")))
    for card_id, undo, *was in rows.values_list("card", "record", *Seen._fields):
        if undo is not None:
            pasts[card_id].undos.append((Seen(*undo["left"]), Seen(*was)))
    # A revert skips a write that has been overwritten, but that write must not return either.
    skipped = Q(outcome=Outcome.SKIPPED, cleanup__confirmed_by__isnull=False)
    standing = Q(outcome__in=(Outcome.CHANGED, Outcome.NOT_UNDONE))
    reverted = items.filter(
        standing | skipped & Q(cleanup__undo_job=None), cleanup__action=Action.REVERT
    )
    for card_id, options, version in reverted.values_list("card", "cleanup__options", "version"):
        pasts[card_id].reverts.append((VersionSelection.of(options), version))
    return pasts


def pasts_to_revert(tenant_id: UUID, card_ids: Collection[UUID]) -> dict[UUID, Past]:
    """As at intake, a person's own words are not suspect, nor those that one has let through."""
    pasts = pasts_of(card_ids)
    served = CardVersion.objects.filter(card__in=card_ids, standing=Status.ACTIVE)
    unchecked = served.exclude(source=Source.USER).exclude(rule=Rule.WAS_QUARANTINED)
    rows = unchecked.values_list("card", "number", "department", "workspace", "card__key", "value")
    marks = {
        (card_id, number, department_id): marks_in(workspace_id, key, value)
        for card_id, number, department_id, workspace_id, key, value in rows.iterator()
        if key is not None and value is not None
    }
    found = set(quarantined_marks(tenant_id, list(set().union(*marks.values()))))
    for (card_id, number, department_id), each in marks.items():
        if not found.isdisjoint(product((department_id, None), each)):
            pasts[card_id].suspect.add(number)
    return pasts


def time_in(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
