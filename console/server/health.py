"""Whether this node can serve. The broker is left out: agents and approvers do not need it."""

from functools import cache

from django.db import Error, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from console.server import secret_key

OK = "ok"


def health() -> str:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return "database_unreachable"
    return OK


def readiness() -> str:
    try:
        applied = MigrationRecorder(connection).migration_qs.values_list("app", "name")
        if not _newest_migrations() <= set(applied):
            return "migration_pending"
        return OK if secret_key.matches() else "wrong_secret_key"
    except Error:
        return "database_unreachable"


@cache
def _newest_migrations() -> frozenset[tuple[str, str]]:
    return frozenset(MigrationLoader(None).graph.leaf_nodes())
