"""Writes rows with statements of a fixed text. Django's own spend most of their time compiling."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from functools import cache
from typing import Any
from uuid import UUID

import orjson
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import AutoField, BinaryField, Model
from django.db.models.expressions import RawSQL

from console.db.base import JSONText, M, bare
from console.db.prepared import fixed_cursor
from console.lib import jsontext

MANY = 50


def new_row(model: type[M], **values: Any) -> M:
    """Like `model(**values)`, but quick enough for thousands. Relations are given by their ids."""
    fixed, made = _defaults(model)
    whole = fixed | values
    for name, make in made.items():
        if name not in values:
            whole[name] = make()
    if len(whole) != len(fixed):
        raise TypeError(f"{model.__name__} has no columns {sorted(whole.keys() - fixed.keys())}.")
    return bare(model, whole)


def among(ids: Collection[UUID]) -> Any:
    """For `__in`. Hundreds of parameters take longer to prepare than their query does to run."""
    if len(ids) < MANY or connections[DEFAULT_DB_ALIAS].vendor != "postgresql":
        return ids
    return RawSQL("SELECT unnest(%s::uuid[])", [f"{{{','.join(pk.hex for pk in ids)}}}"])


def insert_all(
    rows: Sequence[Model], *, update: tuple[str, ...] = (), skip_existing: bool = False
) -> int:
    """For rows of one model that already have their primary keys, or never need to know them.

    With `update`, a row that exists gets those fields set instead. It counts the rows written.
    """
    if not rows:
        return 0
    model, connection = type(rows[0]), connections[DEFAULT_DB_ALIAS]
    columns = _columns(model)
    as_json = connection.vendor == "postgresql" and not any(
        vars(row)[name] is not None for name in columns.binary for row in rows
    )
    sql = _statement(model, update, skip_existing, as_json)
    if as_json:
        values = [[_as_json(rows, columns)]]
    else:
        values = [
            [it.get_db_prep_save(getattr(row, it.attname), connection) for it in columns.fields]
            for row in rows
        ]
    with fixed_cursor() as cursor:
        if len(values) == 1:
            cursor.execute(sql, values[0])
        else:
            cursor.executemany(sql, values)
        written: int = cursor.rowcount
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return written


def update_row(row: Model, names: Collection[str] = (), **only_if: Any) -> bool:
    """Store these attributes, or else all, and say whether the row was there to take them.

    `only_if` names values that the stored row must still have.
    """
    connection, model = connections[DEFAULT_DB_ALIAS], type(row)
    sql, written, tested = _update(model, tuple(names), tuple(only_if))
    values = [it.get_db_prep_save(getattr(row, it.attname), connection) for it in written]
    for field, value in zip(tested, [row.pk, *only_if.values()], strict=True):
        values.append(field.get_db_prep_value(value, connection))
    with fixed_cursor() as cursor:
        cursor.execute(sql, values)
        return bool(cursor.rowcount)


@cache
def _update(
    model: type[Model], names: tuple[str, ...], conditions: tuple[str, ...]
) -> tuple[str, list[Any], list[Any]]:
    meta, quote = model._meta, connections[DEFAULT_DB_ALIAS].ops.quote_name
    written: list[Any] = [meta.get_field(name) for name in names]
    written = written or [it for it in meta.concrete_fields if not it.primary_key]
    tested: list[Any] = [meta.pk, *map(meta.get_field, conditions)]
    changes, tests = ([f"{quote(it.column)} = %s" for it in each] for each in (written, tested))
    sql = f"UPDATE {quote(meta.db_table)} SET {', '.join(changes)} WHERE {' AND '.join(tests)}"  # noqa: S608
    return sql, written, tested


class _Columns:
    def __init__(self, model: type[Model]) -> None:
        self.fields = [it for it in model._meta.concrete_fields if not isinstance(it, AutoField)]
        self.names = [(it.column, it.attname) for it in self.fields]
        self.binary = [it.attname for it in self.fields if isinstance(it, BinaryField)]
        self.json = [it.column for it in self.fields if isinstance(it, JSONText)]


_columns = cache(_Columns)


def _as_json(rows: Sequence[Model], columns: _Columns) -> str:
    """Ids and times go as their text, which PostgreSQL reads by each column's type."""
    # A column that a record leaves out is NULL.
    records = [
        {column: value for column, name in columns.names if (value := values[name]) is not None}
        for values in map(vars, rows)
    ]
    for column in columns.json:
        for record in records:
            if column in record:
                record[column] = jsontext.dumps(record[column])
    # orjson's own spelling of a time would round its zone's offset to whole minutes.
    return orjson.dumps(records, _text, orjson.OPT_PASSTHROUGH_DATETIME).decode()


def _text(value: Any) -> str:
    if isinstance(value, timedelta):
        return f"{value.days} days {value.seconds:+} seconds {value.microseconds:+} microseconds"
    return str(value)


@cache
def _defaults(model: type[Model]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Every column's default, and the functions of those that are made afresh for each row."""
    fields = model._meta.concrete_fields
    made = {
        field.attname: field.default
        for field in fields
        if field.has_default() and callable(field.default)
    }
    return {field.attname: field.get_default() for field in fields}, made


@cache
def _statement(
    model: type[Model], update: tuple[str, ...], skip_existing: bool, as_json: bool
) -> str:
    connection, meta = connections[DEFAULT_DB_ALIAS], model._meta
    quote = connection.ops.quote_name
    columns = {field.name: quote(str(field.column)) for field in _columns(model).fields}
    table, listed = quote(meta.db_table), ", ".join(columns.values())
    if as_json:
        source = f"SELECT {listed} FROM json_populate_recordset(NULL::{table}, %s)"  # noqa: S608
    else:
        source = f"VALUES ({', '.join(['%s'] * len(columns))})"
    statement = f"INSERT INTO {table} ({listed}) {source}"
    if not update:
        return f"{statement} ON CONFLICT DO NOTHING" if skip_existing else statement
    changes = ", ".join(f"{columns[name]} = excluded.{columns[name]}" for name in update)
    return f"{statement} ON CONFLICT ({columns[meta.pk.name]}) DO UPDATE SET {changes}"
