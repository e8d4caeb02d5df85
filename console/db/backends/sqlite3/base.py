"""Django's SQLite backend, fenced: work that began before a restore cannot write after it.

A restore raises the file's `user_version`. Each request or job notes that number at its first
statement, and compares it on taking the write lock. On PostgreSQL a restore ends the connections.
"""

from typing import Any

from django.db import OperationalError

from console.db.backends.columns import KnownColumns
from console.db.backends.english import EnglishBlocks
from console.db.backends.sqlite3.write_queue import QueueingWrapper

#: The `user_version` of a file whose data now lives in PostgreSQL.
MOVED = -1


class Operations(KnownColumns, QueueingWrapper.ops_class):  # type: ignore[misc, valid-type]
    pass


class DatabaseWrapper(QueueingWrapper):
    ops_class = Operations
    generation: int | None = None

    def connect(self) -> None:
        super().connect()
        self.atomic_blocks = EnglishBlocks()

    def create_cursor(self, name: Any = None) -> Any:
        if self.generation is None:
            self.generation = self._stored_generation()
        return super().create_cursor(name)

    def close_if_unusable_or_obsolete(self) -> None:
        """Django calls this between requests, and the worker and beat between jobs."""
        super().close_if_unusable_or_obsolete()
        self.generation = None

    def set_generation(self, number: int) -> None:
        """It holds once the transaction commits. This connection stays on the right side of it."""
        self.connection.execute(f"PRAGMA user_version = {number:d}")
        self.generation = None

    def _start_transaction_under_autocommit(self) -> None:
        super()._start_transaction_under_autocommit()
        try:
            if self._stored_generation() > (self.generation or 0):
                raise OperationalError("A backup was restored while this work was going on.")
        except BaseException:
            self._rollback()
            raise

    def _stored_generation(self) -> int:
        with self.wrap_database_errors:
            (number,) = self.connection.execute("PRAGMA user_version").fetchone()
        if number == MOVED:
            raise OperationalError("Its data has been moved to PostgreSQL. Set DATABASE_URL.")
        return int(number)
