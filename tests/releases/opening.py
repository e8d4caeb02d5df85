"""Puts a release's fixture where the console can open it."""

import json
import lzma
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psycopg

from tests.releases import make


@dataclass(frozen=True)
class Release:
    folder: Path

    def __str__(self):
        return self.folder.name

    @cached_property
    def facts(self):
        return json.loads((self.folder / make.FACTS).read_text())

    @property
    def backup(self):
        return self.folder / make.BACKUP

    def unpack(self, place):
        """`place` is the path of a new SQLite file, or the URL of an empty PostgreSQL database."""
        if isinstance(place, Path):
            place.write_bytes(lzma.decompress((self.folder / make.SQLITE).read_bytes()))
            return
        with psycopg.connect(place) as database:
            database.execute(lzma.decompress((self.folder / make.POSTGRESQL).read_bytes()))


RELEASES = [Release(facts.parent) for facts in sorted(make.HERE.glob(f"*/{make.FACTS}"))]
