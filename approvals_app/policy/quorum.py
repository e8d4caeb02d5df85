"""Counts votes against requirements."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from approvals_app.policy.verdicts import Requirement, Stage

NOBODY = UUID(int=0)


@dataclass(frozen=True)
class Voter:
    person_id: UUID
    #: Whose authority they use: their own, or that of someone who delegated to them.
    principal_id: UUID
    #: The ids of the principal's groups.
    groups: frozenset[str] = frozenset()

    def stored(self) -> dict[str, Any]:
        ids = {"person": str(self.person_id), "principal": str(self.principal_id)}
        return {**ids, "groups": sorted(self.groups)}

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        return cls(UUID(stored["person"]), UUID(stored["principal"]), frozenset(stored["groups"]))

    def fits(self, stage: Stage) -> bool:
        return not stage.groups or not self.groups.isdisjoint(stage.groups)

    def overlaps(self, other: "Voter") -> bool:
        return bool({self.person_id, self.principal_id} & {other.person_id, other.principal_id})


@dataclass(frozen=True)
class Progress:
    requirement: Requirement
    #: Each stage with the voters seated in it. A stage seats nobody until the one before is full.
    stages: tuple[tuple[Stage, tuple[Voter, ...]], ...]

    @property
    def awaited(self) -> Stage | None:
        return next((stage for stage, seated in self.stages if len(seated) < stage.quorum), None)

    @property
    def missing(self) -> int:
        return sum(stage.quorum - len(seated) for stage, seated in self.stages)


@dataclass(frozen=True)
class Tally:
    progress: tuple[Progress, ...]
    voters: tuple[Voter, ...] = ()

    @property
    def empty_seats(self) -> int:
        return sum(each.missing for each in self.progress)

    @property
    def met(self) -> bool:
        """False when nothing is required: votes alone never approve what policy did not ask."""
        return bool(self.progress) and not self.empty_seats

    @property
    def votes_needed(self) -> int:
        """The fewest further votes that could be enough."""
        return max((each.missing for each in self.progress), default=0)

    @property
    def awaited_groups(self) -> list[str]:
        """The groups whose turn it is. Empty when any approver's vote would count.

        A vote can count by freeing an earlier voter for the awaited stage, so each is tried.
        """
        requirements = [each.requirement for each in self.progress]

        def counts(*groups: str) -> bool:
            voters = [*self.voters, Voter(NOBODY, NOBODY, frozenset(groups))]
            return tally(requirements, voters).empty_seats < self.empty_seats

        stages = [stage for each in self.progress for stage, _seated in each.stages]
        named = {group for stage in stages for group in stage.groups}
        return [] if counts() else sorted(filter(counts, named))


def tally(requirements: Iterable[Requirement], voters: Iterable[Voter]) -> Tally:
    distinct: list[Voter] = []
    for voter in voters:
        if not any(voter.overlaps(counted) for counted in distinct):
            distinct.append(voter)
    return Tally(tuple(_progress(each, distinct) for each in requirements), tuple(distinct))


def _progress(requirement: Requirement, voters: Sequence[Voter]) -> Progress:
    stages = requirement.stages_now
    seats = [number for number, stage in enumerate(stages) for _ in range(stage.quorum)]
    seat_of: dict[Voter, int] = {}

    def fill(seat: int, tried: set[Voter]) -> bool:
        """Someone who fits two stages moves on, if another can take their earlier seat."""
        for voter in sorted(voters, key=seat_of.__contains__):
            if voter not in tried and voter.fits(stages[seats[seat]]):
                tried.add(voter)
                if voter not in seat_of or fill(seat_of[voter], tried):
                    seat_of[voter] = seat
                    return True
        return False

    for seat in range(len(seats)):
        if not fill(seat, set()):
            break
    seated = [
        (stage, tuple(voter for voter, seat in seat_of.items() if seats[seat] == number))
        for number, stage in enumerate(stages)
    ]
    return Progress(requirement, tuple(seated))
