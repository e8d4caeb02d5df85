"""What higher apps do when cards change."""

from collections.abc import Callable, Collection
from uuid import UUID

from console.access.actors import Actor

#: Each is given the cards that have just been quarantined, in the same transaction.
on_quarantine: list[Callable[[Actor, Collection[UUID]], None]] = []
