"""A workbook's rows and shared texts, in memory that does not grow with them.

Even when it only reads, openpyxl keeps every shared text, and something of each row it has passed.
"""

import sqlite3
from collections.abc import Iterator
from typing import IO, Any

from openpyxl.cell.text import Text
from openpyxl.xml.constants import SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA secure_delete = ON;
    CREATE TABLE texts (place INTEGER PRIMARY KEY, text);
"""


def elements(source: IO[bytes], name: str) -> Iterator[Any]:
    """Each is whole when it is given, and dropped afterwards."""
    wanted, parents = f"{{{SHEET_MAIN_NS}}}{name}", []
    for event, element in iterparse(source, ("start", "end")):
        if event == "start":
            parents.append(element)
        elif parents.pop().tag == wanted:
            yield element
            parents[-1].clear()


class SharedTexts:
    """Stands in for openpyxl's list of them, in a nameless temporary file."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(SCHEMA)

    def read(self, source: IO[bytes]) -> None:
        parsed: Iterator[Any] = map(Text.from_tree, elements(source, "si"))
        texts = (text.content for text in parsed)
        self._db.executemany("INSERT INTO texts VALUES (?, ?)", enumerate(texts))

    def __getitem__(self, place: int) -> str:
        found = self._db.execute("SELECT text FROM texts WHERE place = ?", [place]).fetchone()
        if found is None:
            raise IndexError(place)
        return found[0]

    def close(self) -> None:
        self._db.close()
