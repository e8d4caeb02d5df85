"""One locked card, and what has been planned for it."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.utils.translation import gettext

from console.core.access.actors import Actor
from console.core.audit.models import Nature
from console.core.audit.services import Event
from console.db.base import attach
from console.db.bulk import new_row
from console.lib import jsontext
from console.lib.errors import Conflict, Refused
from memory_app.models import (
    CARRIED,
    CONTENT,
    LIVE,
    Card,
    CardVersion,
    Change,
    Checked,
    Effect,
    Review,
    Rule,
    Sensitivity,
    Status,
)
from memory_app.rules import risk
from memory_app.rules.capacity import Capacity
from memory_app.rules.policy import OWN_WRITE, Intake, Verdict

MAX_PROPOSALS = 100
#: A copy keeps the checks of its value. A new value needs its own.
UNCHECKED = {"checked": Checked.WAITING, "checks_id": None, "reviewed_checks_id": None}
REVEALED = "memory.card.revealed"
#: The part of a card's audited state that is worth reading in a diff.
DIFFED = tuple(it for it in Card.audited if not it.endswith("_id") and it != "settled_version")


@dataclass
class LockedCard:
    card: Card
    actor: Actor
    now: datetime
    capacity: Capacity
    #: Read only if a rule asks for it.
    intake: Callable[[], Intake]
    #: By number: the current version, those in the queue, and any that the caller asked for.
    versions: dict[int, CardVersion] = field(default_factory=dict)

    added: list[CardVersion] = field(default_factory=list)
    reviewed: dict[int, CardVersion] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    #: What search and comparison read has changed.
    reworded: bool = False

    def __post_init__(self) -> None:
        #: The card as its last event left it.
        self._recorded = _fields(self.card, DIFFED) if self.card.version else {}

    @property
    def in_force(self) -> CardVersion | None:
        return self.versions.get(self.card.settled_version or 0)

    @property
    def status(self) -> str:
        return self.card.status_at(self.now)

    @property
    def key(self) -> str:
        if self.card.key is None:
            raise self.conflict(gettext("This card has been erased."), "erased")
        return self.card.key

    def waiting(self) -> list[CardVersion]:
        return [version for _, version in sorted(self.versions.items()) if version.waiting]

    def touched(self) -> list[CardVersion]:
        return list({**self.reviewed, **{row.number: row for row in self.added}}.values())

    def conflict(self, detail: str, code: str, **extra: Any) -> Conflict:
        return Conflict(detail, code=code, target=self.card, **extra)

    def seen(self, number: int) -> CardVersion:
        """The current version, if it is still what someone who saw `number` was shown.

        Proposals that arrived since do not count: an agent must not be able to fend off a curator.
        """
        card = self.card
        if card.status == Status.ERASED:
            raise self.conflict(gettext("This card has been erased."), "erased")
        if not card.current.number <= number <= card.version:
            raise self.conflict(
                gettext("The card has changed, and is now at version %(version)s.")
                % {"version": card.version},
                "stale_version",
                field="version",
                current_version=card.version,
            )
        return card.current

    def draft(
        self, change: str, *, like: CardVersion | None = None, reason: str = "", **fields: Any
    ) -> CardVersion:
        """The next version, not yet added. It starts as a copy of `like`."""
        card, actor = self.card, self.actor
        if like is None or "value" in fields:
            fields |= UNCHECKED
        if like is not None:
            if like.status == Review.ERASED:
                raise self.conflict(
                    gettext("Version %(number)s has been erased.") % {"number": like.number},
                    "erased",
                )
            fields = {**_fields(like, CARRIED), "derived_from": [str(like.pk)], **fields}
        version = new_row(
            CardVersion,
            tenant_id=card.tenant_id,
            department_id=card.department_id,
            workspace_id=card.workspace_id,
            number=card.version + 1,
            base=card.settled_version,
            change=change,
            reason=reason or None,
            created_at=self.now,
            actor_type=actor.type,
            actor_id=actor.id,
            actor_name=actor.name,
            **fields,
        )
        attach(version, "card", card)
        return version

    def add(self, version: CardVersion, verdict: Verdict = OWN_WRITE) -> CardVersion:
        """Put a draft in force or in the queue, as the verdict says, if the limits allow."""
        if verdict.effect == Effect.REVIEW:
            self._enqueue(version)
        else:
            self.settle(version)
            version.in_queue = version.sampled = verdict.samples(version)
        return self.append(version, verdict)

    def add_copy(self, version: CardVersion, like: CardVersion) -> CardVersion:
        """Put a copy in force without vouching for it: whoever answered for `like` still does."""
        version.copy_review(like)
        self.add(version, Verdict(Effect.ACCEPT, like.rule, name=like.rule_name))
        version.policy_id = like.policy_id
        return version

    def append(self, version: CardVersion, verdict: Verdict) -> CardVersion:
        version.rule, version.rule_name = verdict.rule, verdict.name
        version.policy_id = verdict.policy.pk if verdict.policy else None
        returns = version.standing == Status.ACTIVE and self.card.status not in LIVE
        if returns and version.checked:
            version.checked = Checked.WAITING  # Other cards may have come since it was checked.
        if version.in_queue:
            version.risk = risk.score(version, self.capacity.workspace.scope_type)
        self.versions[version.number] = version
        self.added.append(version)
        self.card.version = version.number
        return version

    def settle(self, version: CardVersion) -> None:
        """Put this version in force."""
        if self._needs_capacity(version):
            self.capacity.take_card()
        if (replaced := self.in_force) and replaced.in_queue:
            self.close(replaced, Review.ACCEPTED)
        version.status = Review.ACCEPTED
        version.vouched = version.vouched or version.standing == Status.ACTIVE
        self.card.settled_version = version.number

    def close(self, version: CardVersion, status: str) -> None:
        """Take a version out of the queue."""
        version.status, version.in_queue = status, False
        self.reviewed[version.number] = version

    def wait_again(self, version: CardVersion) -> None:
        """For a proposal that an undo puts back. Passing its checks no longer accepts it."""
        self.capacity.take_waiting()
        if version.rule == Rule.AWAITS_CHECKS:
            version.rule, version.rule_name, version.policy_id = Rule.PERSON_DECIDED, "", None

    def record(self, verb: str, version: CardVersion, reason: str = "", **details: Any) -> None:
        """Bring the card in line with its versions, and note the event about `version`."""
        self.refresh()
        before, self._recorded = self._recorded, _fields(self.card, DIFFED)
        if self._unmasks(version, before):
            noted: dict[str, Any] = {"reason": reason, "details": {"version": version.number}}
            self.events.append(Event(REVEALED, copy(self.card), nature=Nature.READ, **noted))
        self.events.append(
            Event(
                f"memory.card.{verb}",
                # A copy, since the event commits to the state as it is now.
                copy(self.card),
                reason=reason,
                changes=_diff(before, self._recorded) | self._proposed(version),
                includes=[copy(row) for row in self.touched()],
                details={"version": version.number, "rule": version.rule, **details},
            )
        )

    def refresh(self) -> None:
        card, shown = self.card, self._shown()
        if card.current_id != shown.pk:
            same = card.value is shown.value or jsontext.same(card.value, shown.value)
            if not same or card.sensitivity != shown.sensitivity:
                self.reworded = True
                card.likeness = card.duplicate_group = None
            card.expiry_warned = card.expiry_warned and card.expires_at == shown.expires_at
            for name in (*CONTENT, "source"):
                setattr(card, name, getattr(shown, name))
            attach(card, "current", shown)
        # An accepted version that is not in force is shown only once its successor is erased.
        stands = shown is self.in_force or shown.status != Review.ACCEPTED
        status = shown.status_at(self.now) if stands else Status.RETIRED
        if status in LIVE and card.status not in LIVE:
            card.likeness = None
        card.status = status
        card.served_version = shown.number if card.status == Status.ACTIVE else None
        card.changed_at = self.now

    def after_erasure(self) -> None:
        """Some versions are gone. All that are left must be loaded."""
        card = self.card
        if card.current.status == Review.ERASED:
            del self.versions[card.current.number]
            card.settled_version = None
            self.refresh()
        self.reworded, card.likeness, card.duplicate_group = True, None, None

    def _unmasks(self, version: CardVersion, before: Mapping[str, Any]) -> bool:
        """The card now shows everyone a value that was masked until now."""
        if self.actor.agent or version.restricted or version is not self.card.current:
            return False
        was_restricted = before.get("sensitivity") == Sensitivity.RESTRICTED
        if not was_restricted and jsontext.same(before.get("value"), version.value):
            return False
        return (was_restricted and version.change == Change.ROLLED_BACK) or any(
            other.restricted and jsontext.same(other.value, version.value)
            for other in self.versions.values()
        )

    def _shown(self) -> CardVersion:
        if self.in_force:
            return self.in_force
        waiting = self.waiting()
        clean = [version for version in waiting if version.status == Review.PROPOSED]
        return (clean or waiting or [self.versions[max(self.versions)]])[-1]

    def _needs_capacity(self, version: CardVersion) -> bool:
        served = version.standing == Status.ACTIVE and not version.expired_at(self.now)
        return served and self.status != Status.ACTIVE

    def _enqueue(self, version: CardVersion) -> None:
        if len(self.waiting()) >= MAX_PROPOSALS:
            raise Refused(
                gettext("%(most)s proposals are already waiting on this card.")
                % {"most": MAX_PROPOSALS},
                code="too_many_proposals",
                field="key",
            )
        if self._needs_capacity(version):
            self.capacity.check_card()
        self.capacity.take_waiting()
        version.status = version.status or Review.PROPOSED
        version.in_queue, version.vouched = True, False

    def _proposed(self, version: CardVersion) -> dict[str, Any]:
        """A version that the card does not show would otherwise leave no trace in the diff."""
        # Every department reads the history of the tenant's cards, but not each other's proposals.
        if version is self.card.current or self.card.department_id is None:
            return {}
        old, new = (_fields(row, (*CONTENT, "standing")) for row in (self.card.current, version))
        return {f"proposed_{name}": change for name, change in _diff(old, new).items()}


def _fields(row: Card | CardVersion, names: tuple[str, ...]) -> dict[str, Any]:
    loaded = vars(row)
    return {name: loaded[name] for name in names}


def _diff(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """Only a value needs comparing as JSON, and bulk work is spared even that for a mere copy."""
    return {
        name: {"before": old, "after": new}
        for name, new in after.items()
        if (old := before.get(name)) is not new
        and not (jsontext.same(old, new) if name == "value" else old == new)
    }
