"""Tells a database that is away for now from a fault of ours."""

import logging
import sqlite3
import time

import psycopg
from django import db

logger = logging.getLogger(__name__)

RETRY_SECONDS = 2
QUIET_SECONDS = 10

#: No connection, no resources, a server going down or coming up, and a primary that was demoted.
POSTGRESQL_STATES = ("08", "53", "57P", "25006")
SQLITE_CODES = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
)

_logged_at = float("-inf")


def is_outage(error: BaseException | None) -> bool:
    """Cleaning up after a lost connection fails in other ways, so an error's origins count too."""
    while error is not None:
        if _says_outage(error.__cause__ if isinstance(error, db.Error) else error):
            return True
        error = error.__context__
    return False


def note(what: str) -> None:
    """Says in the log, though not each time, that an outage has held something up."""
    global _logged_at
    if time.monotonic() - _logged_at >= QUIET_SECONDS:
        _logged_at = time.monotonic()
        logger.error("%s could not use the database: it is unreachable, busy or full.", what)


def _says_outage(error: BaseException | None) -> bool:
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in SQLITE_CODES
    if isinstance(error, psycopg.Error) and error.sqlstate:
        return error.sqlstate.startswith(POSTGRESQL_STATES)
    return isinstance(error, psycopg.OperationalError)
