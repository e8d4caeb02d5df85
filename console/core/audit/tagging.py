"""Rows too many for an audit event each carry a MAC of their columns, which SQL cannot make."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from django.db import models

from console.core.audit.services import tag_of
from console.db.base import Record, plain
from console.db.bulk import insert_all
from console.db.paging import chunks
from console.lib import jsontext

if TYPE_CHECKING:
    _TextField = models.CharField[str | None, str | None]
else:
    _TextField = models.CharField


class TagField(_TextField):
    """Filled in when `save` or `bulk_create` inserts the row."""

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        if add and isinstance(model_instance, Tagged):
            model_instance.tag = model_instance.expected_tag
        return super().pre_save(model_instance, add)


class Tagged(Record):
    """Whoever changes a column in `tagged` calls `retag`. Erasure does so by itself."""

    #: None in rows that release 0.1.0 stored.
    tag = TagField(max_length=32, null=True, editable=False)

    #: Stored tags depend on this list, so it never changes.
    tagged: ClassVar[tuple[str, ...]]
    #: The lookup that leads to the tenant.
    tenant_lookup: ClassVar[str]

    class Meta:
        abstract = True

    @property
    def expected_tag(self) -> str:
        values = [self.pk, self.created_at, *(getattr(self, name) for name in self.tagged)]
        return tag_of("row", jsontext.canonical(plain(values)))


def insert_tagged(rows: Sequence[Tagged]) -> None:
    """`insert_all` would leave them untagged."""
    for row in rows:
        row.tag = row.expected_tag
    insert_all(rows)


def retag(rows: models.QuerySet[Any]) -> None:
    """Vouch for these rows as they now stand."""
    for some in chunks(rows):
        for row in some:
            row.tag = row.expected_tag
        insert_all(some, update=("tag",))
