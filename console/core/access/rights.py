"""Reads a person's rights from guardian's rows."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import Model, QuerySet
from guardian.utils import get_group_obj_perms_model, get_user_obj_perms_model

from console.core.access.models import Department, Person, Tenant
from console.core.access.roles import Right
from console.db.prepared import prepared

MOST_LISTED = 100


@dataclass(frozen=True)
class Rights:
    everywhere: frozenset[str] = frozenset()
    departments: Mapping[str, set[UUID]] = field(default_factory=dict)
    #: The objects shared with the person, by permission, read when first asked for.
    shares: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def on(self, right: Right, department_id: UUID | None) -> bool:
        """No department means the tenant as a whole."""
        return right in self.everywhere or department_id in self.departments.get(right, ())

    def anywhere(self, right: Right) -> bool:
        return right in self.everywhere or right in self.departments


def load_rights(person: Person) -> Rights:
    everywhere: set[str] = set()
    departments: dict[str, set[UUID]] = defaultdict(set)
    for object_id, right in _held(person.pk):
        if object_id == person.tenant_id:
            everywhere.add(right)
        else:
            departments[right].add(object_id)
    return Rights(frozenset(everywhere), dict(departments))


def load_shares(person: Person, model: type[Model], codename: str) -> Any:
    """The ids of the objects on which the person has this permission: a query if they are many.

    The database can use its indexes for "this department or these ids", but not for "this
    department or that subquery".
    """
    few = [pk for (pk,) in _first_shared(model, codename, MOST_LISTED + 1)(person.pk)]
    return few if len(few) <= MOST_LISTED else _shared(person.pk, model, codename)


@cache
def _first_shared(model: type[Model], codename: str, most: int) -> Callable[[UUID], list[Any]]:
    return prepared(lambda person_id: _shared(person_id, model, codename)[:most])


def _shared(person_id: UUID, model: type[Model], codename: str) -> QuerySet[Any, tuple[UUID]]:
    own, groups = (
        rows.filter(permission__codename=codename).values_list("content_object_id")
        for rows in guardian_rows(Person(pk=person_id), model)
    )
    return own.union(groups, all=True)


@prepared
def _held(person_id: UUID) -> QuerySet[Any, tuple[UUID, str]]:
    first, *others = (
        rows.values_list("content_object_id", "permission__codename")
        for model in (Tenant, Department)
        for rows in guardian_rows(Person(pk=person_id), model)
    )
    return first.union(*others, all=True)


def guardian_rows(person: Person, model: type[Model]) -> tuple[QuerySet[Any], QuerySet[Any]]:
    """The person's own rows and their groups'. guardian's shortcuts ignore deactivation."""
    own, groups = guardian_tables(model)
    return (
        own.filter(user=person, user__is_active=True),
        groups.filter(group__user=person, group__user__is_active=True),
    )


def guardian_tables(model: Any) -> tuple[QuerySet[Any], QuerySet[Any]]:
    """What people hold on objects of this model, and what groups hold."""
    return (
        get_user_obj_perms_model(model)._default_manager.all(),
        get_group_obj_perms_model(model)._default_manager.all(),
    )
