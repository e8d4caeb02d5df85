from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.db import InternalError
from django.db.backends.base.base import NO_DB_ALIAS
from django.db.backends.postgresql import base, operations
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import TransactionStatus

from console.db.backends.columns import KnownColumns
from console.db.backends.english import EnglishBlocks
from console.db.backends.postgresql.pool import Pool


class TimeLoader(Loader):
    """Django's takes several times as long, which shows when thousands of rows are read."""

    #: Django puts its own back unless this is the connection's zone.
    timezone = UTC

    def load(self, data: Buffer) -> datetime:
        return datetime.fromisoformat(str(data, "ascii"))


class Operations(KnownColumns, operations.DatabaseOperations):
    pass


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = Operations
    _connection_pools: dict[str, Pool]

    @property
    def pool(self) -> Any:
        """Django has no setting for the pool's class."""
        options = self.settings_dict["OPTIONS"].get("pool")
        if self.alias == NO_DB_ALIAS or not options:
            return None
        if self.alias not in self._connection_pools:
            pool = Pool(
                self.get_connection_params(), configure=self._configure_connection, **options
            )
            # It is not open yet, so a thread that loses this race has wasted nothing.
            self._connection_pools.setdefault(self.alias, pool)
        return self._connection_pools[self.alias]

    def connect(self) -> None:
        super().connect()
        self.atomic_blocks = EnglishBlocks()

    def _configure_connection(self, connection: Any) -> bool:
        super()._configure_connection(connection)  # type: ignore[misc]
        connection.adapters.register_loader("timestamptz", TimeLoader)
        # Compiling a statement with many conditions can take seconds, and longer than running it.
        connection.execute("SET jit = off")
        return True

    def chunked_cursor(self) -> Any:
        # A pooler may send the next fetch to another session, unless a transaction is open.
        # Django's own switch would also stop the streaming of exports, which do have one.
        if settings.DATABASE_POOLER and not self.in_atomic_block:
            return self.cursor()
        return super().chunked_cursor()

    def _commit(self) -> None:
        # If a caller has swallowed the error, PostgreSQL would roll back and report success.
        if self.connection and self.connection.info.transaction_status == TransactionStatus.INERROR:
            raise InternalError("A statement of this transaction failed, so it cannot commit.")
        super()._commit()  # type: ignore[misc]
