"""Works out a model's columns once, where Django's compiler does so again for every query.

That is a tenth of the time of most calls and pages, and the SQL is the same without it.
It overrides the compiler's own methods, so check it when the cap on Django's version is raised.
"""

from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import Any

from django.db.backends.base.operations import BaseDatabaseOperations
from django.db.models.expressions import Col
from django.db.models.sql.compiler import SQLCompiler


class KnownColumns(BaseDatabaseOperations):
    """To put before a back end's own operations."""

    @cached_property
    def converters(self) -> dict[tuple[int, int], tuple[list[Any], Col]]:
        """By the identity of a column's fields, which the column keeps alive."""
        return {}

    def compiler(self, compiler_name: str) -> Any:
        found: Any = super().compiler(compiler_name)
        return _over(found) if compiler_name == "SQLCompiler" else found


class _Compiler(SQLCompiler):
    connection: Any

    def get_default_columns(
        self, select_mask: Any, start_alias: Any = None, opts: Any = None, from_parent: Any = None
    ) -> list[Any]:
        meta = opts or self.query.get_meta()
        if select_mask or from_parent or meta is None or meta.parents:
            return super().get_default_columns(select_mask, start_alias, opts, from_parent)
        return list(_columns_of(meta, start_alias or self.query.get_initial_alias()))

    def compile(self, node: Any) -> Any:
        name = node.__dict__.get("quoted_name") if type(node) is Col else None
        return (name, []) if name else super().compile(node)

    def get_order_by(self) -> list[Any]:
        select = self.select
        # Django indexes all that is selected, in case the order names some of it by an alias.
        if self.query.default_cols and not (self.annotation_col_map or self.query.combinator):
            self.select = []
        try:
            return super().get_order_by()
        finally:
            self.select = select

    def get_converters(self, expressions: Iterable[Any]) -> dict[int, Any]:
        columns, known, found = list(expressions), self.connection.ops.converters, {}
        for place, column in enumerate(columns):
            if type(column) is not Col:
                return super().get_converters(columns)
            if (key := (id(column.target), id(column.output_field))) not in known:
                known[key] = super().get_converters([column]).get(0, ([], column))
            if converters := known[key][0]:
                found[place] = converters, column
        return found


@cache
def _over(compiler: type) -> type:
    return type("SQLCompiler", (_Compiler, compiler), {})


@lru_cache(maxsize=1024)
def _columns_of(meta: Any, alias: str) -> list[Any]:
    columns = [field.get_col(alias) for field in meta.concrete_fields]
    # Whether any other alias is quoted depends on the query.
    for column in columns if alias == meta.db_table else ():
        column.quoted_name = f'"{column.alias}"."{column.target.column}"'
    return columns
