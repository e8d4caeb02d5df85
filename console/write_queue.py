"""Writers take turns at SQLite's one write lock.

Left to SQLite, waiters poll, and the longer one has waited the more rarely it looks. Under load,
newcomers then overtake it until it times out.
"""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.db.backends.sqlite3 import base

#: For each database file, the lock that this process's threads line up for.
_lines: dict[str, threading.Lock] = {}
os.register_at_fork(after_in_child=_lines.clear)


class QueueingWrapper(base.DatabaseWrapper):
    """Only the order of writers rests on this. SQLite's own lock still keeps them apart."""

    _turn: "threading.Lock | None" = None

    def _start_transaction_under_autocommit(self) -> None:
        path = str(self.settings_dict["NAME"])
        line = _lines.setdefault(path, threading.Lock())
        if not line.acquire(timeout=self.settings_dict["OPTIONS"].get("timeout", 5)):
            with self.wrap_database_errors:
                busy = sqlite3.OperationalError("database is locked")
                busy.sqlite_errorcode = sqlite3.SQLITE_BUSY
                raise busy
        self._turn = line
        try:
            with _next_among_processes(Path(path).parent):
                super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._end_turn()
            raise

    def _commit(self) -> None:
        # If it fails, Django rolls back.
        super()._commit()  # type: ignore[misc]
        self._end_turn()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        turn, self._turn = self._turn, None
        if turn:
            turn.release()


@contextmanager
def _next_among_processes(folder: Path) -> Iterator[None]:
    """Held only while waiting to begin, so a busy process cannot go twice while another waits."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        # A file system without such locks loses only the fairness.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        # Closing is not enough if a child was forked meanwhile.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)
