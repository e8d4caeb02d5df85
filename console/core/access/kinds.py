"""The kinds of object that have a page, so that history, sharing and links work for any app."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import Model, QuerySet
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _

from console.core.access.actors import Actor
from console.core.access.models import Grant
from console.core.access.roles import Right
from console.db.base import Record, one
from console.lib.errors import NotFound
from console.lib.hooks import KeyedHook


@dataclass(frozen=True)
class Kind:
    model: type[Record]
    #: The selector for everything of this kind that an actor may see.
    visible: Callable[[Actor], QuerySet[Any]]
    #: The name of a URL that takes the object's id.
    page: str = ""
    #: The rights that sharing one object may give. The model needs guardian's direct tables.
    shareable: tuple[Right, ...] = ()
    #: The attribute holding the object whose shares reach this one too.
    inherits_from: str = ""
    #: Given ids, the fields of each that audit rows must not show until revealed.
    concealed: Callable[[Collection[UUID]], Mapping[UUID, Collection[str]]] | None = None
    #: The standing grants that let people see an object, if they are not simply those on its
    #: department. It keeps "who can see this" in step with `visible`.
    seen_with: Callable[[Any], QuerySet[Grant]] | None = None
    #: By audited field, the labels and values that a history shows in place of its own.
    in_words: Mapping[str, Callable[[Any], Iterable[tuple[Any, Any]]]] = field(
        default_factory=dict, hash=False
    )

    @property
    def name(self) -> str:
        return kind_name(self.model)

    def url(self, object_id: UUID) -> str:
        try:
            return reverse(self.page, args=[object_id]) if self.page else ""
        except NoReverseMatch:
            return ""


KINDS = KeyedHook[str, Kind]("name")


def kind_name(model: type[Model] | Model) -> str:
    return str(model._meta.model_name)


def with_ancestors(target: Record) -> Iterator[tuple[Kind, Record]]:
    """The object, then each one whose shares it inherits."""
    if kind := KINDS.get(kind_name(target)):
        yield kind, target
        if kind.inherits_from:
            yield from with_ancestors(getattr(target, kind.inherits_from))


def visible_object(actor: Actor, name: str, object_id: UUID, *, field: str = "") -> Any:
    if name not in KINDS:
        raise NotFound(_("There is no such kind of object."), field=field or None)
    return one(KINDS[name].visible(actor), pk=object_id, field=field)


def find_object(actor: Actor, object_id: UUID, *, field: str = "") -> Any:
    """The object of any kind that has this id, if the actor may see it."""
    for kind in KINDS.values():
        if found := kind.visible(actor).filter(pk=object_id).first():
            return found
    raise NotFound(
        _("This record does not exist, or you do not have access to it."), field=field or None
    )


def url_of(target: Record) -> str:
    kind = KINDS.get(kind_name(target))
    return kind.url(target.pk) if kind else ""
