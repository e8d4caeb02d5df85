import pytest
from django.apps import apps
from django.db import connection, connections
from django.db.backends.base.operations import BaseDatabaseOperations
from django.db.models import Count, F, Value

from sessions_app.models import Run
from tests.sessions_app.factories import make_run

SHAPES = {
    "all": lambda rows: rows,
    "ordered": lambda rows: rows.order_by("-pk", F("pk").asc()),
    "joined": lambda rows: rows.select_related().order_by("pk"),
    "deferred": lambda rows: rows.only("pk"),
    "values": lambda rows: rows.values().order_by("pk"),
    "by an alias": lambda rows: rows.annotate(one=Value(1), many=Count("pk")).order_by("-many"),
    "union": lambda rows: rows.order_by().union(rows.order_by()).order_by("pk"),
    "subquery": lambda rows: rows.filter(pk__in=rows.order_by("pk").values("pk")[:3]).distinct(),
}


def compiled(rows, compiler_class):
    compiler = compiler_class(rows.query.clone(), connections["default"], "default")
    sql = compiler.as_sql()
    converters = compiler.get_converters([column for column, *_ in compiler.select])
    return sql, {place: len(each) for place, (each, _) in converters.items()}


@pytest.mark.django_db
@pytest.mark.parametrize("shape", SHAPES)
def test_every_model_compiles_as_with_djangos_own_compiler(shape):
    ours = connection.ops.compiler("SQLCompiler")
    stock = BaseDatabaseOperations.compiler(connection.ops, "SQLCompiler")

    assert ours is not stock
    for model in apps.get_models():
        rows = SHAPES[shape](model._base_manager.all())
        assert compiled(rows, ours) == compiled(rows, stock), model


def test_a_table_joined_to_itself_gives_each_row_its_own_values(world):
    first, second = make_run(world), make_run(world)
    Run.objects.filter(pk=second.pk).update(opener=first, state={"n": 2})

    found = Run.objects.select_related("opener").get(pk=second.pk)

    assert (found.state, found.opener.state) == ({"n": 2}, {})
    assert (found.opener.pk, found.opener.created_at) == (first.pk, first.created_at)
