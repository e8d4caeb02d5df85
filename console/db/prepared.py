"""Querysets that are compiled once, for the few whose building is 15% or more of a whole call.

    @prepared
    def own_session(agent_id: UUID, session_id: UUID) -> QuerySet[Session]:
        return Session.objects.filter(agent=agent_id, pk=session_id)

    own_session(agent.pk, session_id)  # a list of sessions

The function is called once, with stand-ins for its arguments, so it must pass each into a filter
unchanged and branch on nothing but `is None`. Arguments are ids or texts. Rows are models, or
the tuples of a `values_list`.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar
from uuid import UUID, uuid4

import psycopg
from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.models import Model, QuerySet
from django.db.models.query import get_related_populators

Row = TypeVar("Row")
Argument = UUID | str | None


def fixed_cursor() -> CursorWrapper:
    """A cursor for SQL of a fixed text, which PostgreSQL then parses once for each connection."""
    cursor = connection.cursor()
    if connection.vendor == "postgresql":
        # Django's own writes the values into the text, so no two of its statements are alike.
        cursor.cursor = psycopg.Cursor(connection.connection)
    return cursor


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    @cache
    def compiled_for(*types: type) -> _Compiled:
        stand_ins = [_stand_in(each) for each in types]
        return _Compiled(build(*stand_ins), stand_ins)

    return lambda *arguments: compiled_for(*map(type, arguments)).run(arguments)


class _Compiled:
    def __init__(self, rows: QuerySet[Any, Any], stand_ins: Sequence[Argument]) -> None:
        compiler: Any = rows.query.get_compiler(rows.db)
        self.sql, self.parameters = compiler.as_sql()
        #: For each parameter that is an argument: its place, the argument's, and its spelling.
        self.slots = [
            (place, at, spell)
            for place, parameter in enumerate(self.parameters)
            for at, stand_in in enumerate(stand_ins)
            for spell in (_itself, _digits, str)
            if stand_in and parameter == spell(stand_in)
        ]
        if {at for _, at, _ in self.slots} != {at for at, it in enumerate(stand_ins) if it}:
            raise ValueError("An argument of a prepared query does not reach it unchanged.")
        columns = [column for column, *_ in compiler.select]
        self.compiler, self.model, self.database = compiler, rows.model, rows.db
        self.converters = compiler.get_converters(columns)
        self.make: Callable[[Any], Any] = self._model if rows.query.default_cols else tuple
        if not rows.query.default_cols:
            return
        self.places = compiler.klass_info["select_fields"]
        self.names = [columns[at].target.attname for at in self.places]
        selected = compiler.klass_info, compiler.select, rows.db
        self.related = get_related_populators(*selected)  # type: ignore[call-arg]

    def run(self, arguments: Sequence[Argument]) -> list[Any]:
        parameters = list(self.parameters)
        for place, at, spell in self.slots:
            parameters[place] = spell(arguments[at])
        with fixed_cursor() as cursor:
            cursor.execute(self.sql, parameters)
            rows = cursor.fetchall()
        return list(map(self.make, self.compiler.apply_converters(rows, self.converters)))

    def _model(self, row: Sequence[Any]) -> Model:
        made = self.model.from_db(self.database, self.names, [row[at] for at in self.places])
        for populator in self.related:
            populator.populate(row, made)
        return made


def _stand_in(kind: type) -> Argument:
    if kind is type(None):
        return None
    return uuid4() if issubclass(kind, UUID) else f"stand-in {uuid4()}"


def _itself(argument: Any) -> Any:
    return argument


def _digits(argument: Any) -> Any:
    """As SQLite keeps an id."""
    return argument.hex if isinstance(argument, UUID) else argument
