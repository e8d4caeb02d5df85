"""The base model, fields and locks that behave alike on SQLite and PostgreSQL."""

import hashlib
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import connection, models, transaction
from django.db.models.base import ModelState
from django.utils import timezone
from django.utils.translation import gettext as _
from uuid_utils.compat import uuid7

from console.db.prepared import fixed_cursor
from console.lib import jsontext
from console.lib.errors import NotFound
from console.lib.jsontext import SIMPLE
from console.lib.translation import is_english, noun

M = TypeVar("M", bound=models.Model)

if TYPE_CHECKING:
    _AnyField = models.Field[Any, Any]
else:
    _AnyField = models.Field


def new_id() -> UUID:
    """Ids sort by time of creation, so an index on (parent, id) serves paging."""
    return uuid7()


def first_id_at(moment: datetime) -> UUID:
    """No id that is made from then on is lower."""
    return UUID(int=int(moment.timestamp() * 1000) << 80)


def as_id(text: object) -> UUID | None:
    try:
        return UUID(str(text))
    except ValueError:
        return None


class JSONText(_AnyField):
    """JSON in a text column, since jsonb refuses NUL and rewrites numbers. None is NULL."""

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return None if value is None else json.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else jsontext.dumps(value)


class Record(models.Model):
    """A row with an opaque id, which an audit event can be about."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    #: The attributes that an audit event diffs and commits to.
    audited: ClassVar[tuple[str, ...]] = ()
    #: Those of them that are names, in which `console.core.audit.writes` refuses a line break.
    one_line: ClassVar[tuple[str, ...]] = ("name", "title")

    class Meta:
        abstract = True

    def __copy__(self) -> Self:
        """What Django does by way of pickling, several times faster."""
        twin = bare(type(self), self.__dict__, self._state.db, adding=self._state.adding)
        twin._state.fields_cache = self._state.fields_cache.copy()
        return twin

    @classmethod
    def from_db(  # type: ignore[override]  # the stubs are those of a later Django
        cls, db: str | None, field_names: Collection[str], values: Collection[Any]
    ) -> Self:
        return bare(cls, zip(field_names, values, strict=False), db, adding=False)

    @property
    def label(self) -> str:
        """What a person calls this object. It may be content, so it is never kept for good."""
        return str(self.pk)

    @property
    def created_label(self) -> str:
        """Tells apart objects that have no name, and reads the same in every time zone."""
        day = "%-d %b %Y," if is_english() else "%Y-%m-%d"
        return f"{self.created_at.astimezone(UTC):{day} %H:%M:%S} UTC"

    @property
    def uncommitted(self) -> tuple[str, ...]:
        """Watched attributes that a new event about this row does not commit to."""
        return ()

    def audit_state(self) -> dict[str, Any]:
        loaded, state = self.__dict__, {}
        for name, shown in _shown_as(self.audited):
            # Reading a foreign key's id through its descriptor takes several times as long.
            value = loaded[name] if name in loaded else getattr(self, name)
            state[shown] = value if type(value) in SIMPLE else plain(value)
        return state


@cache
def _shown_as(names: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(name, name.removesuffix("_id")) for name in names]


def bare(model: type[M], values: Any, db: str | None = None, *, adding: bool = True) -> M:
    """A row with these attributes. `Model.__init__` is slow, and we use none of its signals."""
    row = model.__new__(model)
    row.__dict__.update(values)
    row._state = ModelState()
    row._state.db, row._state.adding = db, adding
    return row


def attach(row: models.Model, relation: str, other: models.Model) -> None:
    """`row.relation = other`, without the checks that would be a twentieth of bulk work."""
    row.__dict__[f"{relation}_id"] = other.__dict__["id"]
    row._state.fields_cache[relation] = other


def detach(row: models.Model, relation: str) -> None:
    """Forget the related row, which is read again if it is asked for."""
    row._state.fields_cache.pop(relation, None)


def plain(value: Any) -> Any:
    """A value with its ids and times spelled as JSON text."""
    if isinstance(value, UUID):
        return _id_text(value.int)
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return {
            name: member if type(member) in SIMPLE else plain(member)
            for name, member in value.items()
        }
    if isinstance(value, datetime):
        return _time_text(value.astimezone(UTC))
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    return value


@lru_cache(maxsize=256)
def _id_text(number: int) -> str:
    """The events of one write repeat a few ids many times."""
    text = f"{number:032x}"
    return f"{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"


@lru_cache(maxsize=16)
def _time_text(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def one(rows: models.QuerySet[M], *, lock: bool = False, field: str = "", **lookup: Any) -> M:
    """The row of a selector's queryset that matches, or `NotFound`, also for a malformed id.

    `field` names the input that the id came from.
    """
    if lock:
        rows = rows.select_for_update(of=["self"], no_key=True)
    try:
        return rows.get(**lookup)
    except (rows.model.DoesNotExist, ValidationError):  # type: ignore[attr-defined]
        raise NotFound(
            _("There is no such %(noun)s, or you do not have access to it.")
            % {"noun": noun(rows.model._meta.verbose_name)},
            field=field or None,
        ) from None


def advisory_lock(*name: object, shared: bool = False) -> None:
    """Hold a named lock until the transaction ends. SQLite's write lock already excludes all."""
    if not connection.in_atomic_block:
        raise RuntimeError("A lock outside a transaction would protect nothing.")
    if connection.vendor != "postgresql":
        return
    hashed = hashlib.sha256(repr([str(part) for part in name]).encode()).digest()
    query = (
        "SELECT pg_advisory_xact_lock_shared(%s)" if shared else "SELECT pg_advisory_xact_lock(%s)"
    )
    with fixed_cursor() as cursor:
        cursor.execute(query, [int.from_bytes(hashed[:8], signed=True)])


def lock_tenant(tenant_id: UUID, *, shared: bool = False) -> None:
    """Shared for claims and destructive batches; exclusive for whatever must stop them.

    Take it before any row lock, and never raise a shared hold to an exclusive one.
    """
    advisory_lock("tenant", tenant_id, shared=shared)


@contextmanager
def snapshot() -> Iterator[None]:
    """One view of the database, which blocks no writer and shows none of their work half done."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        # `atomic` would take SQLite's write lock.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def during(since: datetime | None, until: datetime | None, field: str = "created_at") -> models.Q:
    """Rows with `since <= field < until`. A missing bound is no limit."""
    bounds = {f"{field}__gte": since, f"{field}__lt": until}
    return models.Q(**{lookup: bound for lookup, bound in bounds.items() if bound})
