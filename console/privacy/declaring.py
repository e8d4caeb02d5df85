"""What an app's `privacy` module declares about its rows, beyond their erasers."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import Model, Q, QuerySet

from console.access.actors import Actor
from console.discovery import app_modules
from console.privacy.copying import copy_of
from console.privacy.models import Subject
from console.privacy.reach import Reach


@dataclass(frozen=True)
class Part:
    """Rows that can be linked to a subject, or destroyed, apart from the whole they belong to."""

    model: type[Model]
    whole: type[Model]
    #: The path from the part to the whole.
    via: str


@dataclass(frozen=True)
class AlsoHeld:
    """Rows that a hold covers, although erasing its target would spare them."""

    target_type: str
    model: type[Model]
    rows: Callable[[Collection[UUID]], Q]


@dataclass(frozen=True)
class Retainable:
    """The rows that one kind of retention rule is about."""

    kind: str
    model: type[Model]
    #: A tenant's rows that still hold content, annotated with `place` (the department's id),
    #: `since` (when their age starts), and `about` and `within` (the ids that a hold would name).
    rows: Callable[[UUID], QuerySet[Any]]
    #: Those that are finished with, so that a rule may delete them.
    ended: Q = field(default_factory=Q)
    #: A least period keeps all that erasing the row would take, such as a session's runs.
    with_parts: bool = False
    #: For rows that no reach can name: `(actor, rows)` removes them and counts them.
    expire: Callable[[Actor, QuerySet[Any]], int] | None = None


@dataclass(frozen=True)
class Listed:
    """A kind of object that a subject's page lists."""

    model: type[Model]
    #: Where one came from, in words.
    origin: Callable[[Any], str]
    related: tuple[str, ...] = ()


@dataclass(frozen=True)
class Exported:
    """How a subject's export gives a model's rows, where that is not simply all of them, whole."""

    #: Rows that neither the export nor the subject's page owns up to.
    confidential: Q | None = None
    copy: Callable[[Any], dict[str, Any]] = copy_of
    #: Fields that are given even if the rest of the row is someone else's.
    titles: tuple[str, ...] = ()


@dataclass
class Declared:
    #: Each locks the rows that writers of a reach's content lock, in the order that they do.
    locks: list[Callable[[Reach], object]] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    also_held: list[AlsoHeld] = field(default_factory=list)
    retainable: list[Retainable] = field(default_factory=list)
    listed: list[Listed] = field(default_factory=list)
    #: Each gives the runs that were served something in a reach.
    served: list[Callable[[Reach], QuerySet[Any]]] = field(default_factory=list)
    #: Each gives the objects in a reach that live on, because others wrote to them too.
    shared: list[Callable[[Reach], QuerySet[Any]]] = field(default_factory=list)
    #: Each gives the objects that are someone else's, though a subject's reach takes them in.
    foreign: list[Callable[[Subject], QuerySet[Any]]] = field(default_factory=list)
    #: Each gives the objects that would lose something of a reach, and whose subjects with it.
    containers: list[Callable[[Reach], QuerySet[Any]]] = field(default_factory=list)
    #: Each gives the cards that agents are served now, and would not be after a reach's erasure.
    leaving: list[Callable[[Reach], QuerySet[Any]]] = field(default_factory=list)
    exported: dict[type[Model], Exported] = field(default_factory=dict)
    #: What can be redacted, and how to read one's content, so that copies of it can be found.
    redactable: dict[type[Model], Callable[[Any], Any]] = field(default_factory=dict)
    #: Each gives the previews that wait for an actor, or a colleague, to be the second person.
    previews: list[Callable[[Actor], QuerySet[Any]]] = field(default_factory=list)
    #: Each gives the objects that were made from something in a reach, and may quote it.
    made_from: list[Callable[[Actor, Reach], QuerySet[Any]]] = field(default_factory=list)
    #: Each takes an actor, a row about to be redacted and `Held`, and removes its echoes in others.
    echoes: list[Callable[[Actor, Any, Any], None]] = field(default_factory=list)
    #: Each gives the requests that erasing a reach would cancel.
    unclaimed: list[Callable[[Reach], QuerySet[Any]]] = field(default_factory=list)
    #: By the type of a ledger's entry: destroys it again, and says whether that was needed.
    replayers: dict[str, Callable[[Actor, Any], bool]] = field(default_factory=dict)
    #: Each takes the entry of an erasure whose subject is not known here, destroys again what went
    #: with it though no link led there, and says whether that was needed.
    unlinked: list[Callable[[Any], bool]] = field(default_factory=list)


declare = Declared()


@cache
def declared() -> Declared:
    app_modules("privacy")
    return declare


def exported(model: type[Model]) -> Exported:
    return declared().exported.get(model, Exported())


def with_a_part_in(model: type[Model], reach: Reach) -> Q:
    wholes = Q(pk__in=())
    for part in declared().parts:
        if part.whole is model:
            rows = part.model._base_manager.filter(pk__in=reach.ids(part.model))
            wholes |= Q(pk__in=rows.values(part.via))
    return wholes
