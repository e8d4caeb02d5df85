"""Writes the fixture of the version in pyproject.toml: `make fixture`.

One invented installation is kept three ways: as a SQLite file, a pg_dump and a backup.
"""

import json
import lzma
import os
import secrets
import sqlite3
import subprocess
import sys
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path

from tests.support.needs import CHECKOUT
from tests.support.postgres import Postgres

HERE = Path(__file__).parent
SQLITE, POSTGRESQL, BACKUP, FACTS = "sqlite3.xz", "postgresql.sql.xz", "backup", "facts.json"


def make(folder: Path, scratch: Path):
    secret_key = f"throw-away-{secrets.token_urlsafe(32)}"
    dropped = ("MEMWARDEN_", "CELERY_", "DJANGO_", "DATABASE_URL")
    env = {name: value for name, value in os.environ.items() if not name.startswith(dropped)} | {
        "DJANGO_SETTINGS_MODULE": "tests.support.server_settings",
        "MEMWARDEN_ALLOWED_HOSTS": "testserver",
        "MEMWARDEN_DATA_DIR": str(scratch),
        "MEMWARDEN_SECRET_KEY": secret_key,
        "MEMWARDEN_SSO_ORIGINS": "https://sso.example.invalid",
        "MEMWARDEN_WEBHOOK_ORIGINS": "https://hooks.example.invalid",
    }

    def run(*words, **more):
        return subprocess.check_output(words, env=env | more, cwd=CHECKOUT)

    run(sys.executable, "-m", "tests.releases.story", scratch / FACTS)
    run(sys.executable, "manage.py", "backup", scratch / BACKUP)
    with closing(sqlite3.connect(scratch / "memwarden.sqlite3")) as database:
        database.execute("VACUUM INTO ?", [str(scratch / "copy")])
    with Postgres(fsync="off") as postgres:
        url = postgres.create_database("fixture")
        run(sys.executable, "manage.py", "move", DATABASE_URL=url)
        plainly = ["--no-owner", "--no-privileges", "--rows-per-insert=500"]
        dump = run(postgres.binaries / "pg_dump", *plainly, url)
    # The rest is plain SQL, which needs no psql to load.
    for_psql = (b"\\restrict ", b"\\unrestrict ")
    dump = b"\n".join(line for line in dump.split(b"\n") if not line.startswith(for_psql))
    facts = json.loads((scratch / FACTS).read_text()) | {"secret_key": secret_key}
    folder.mkdir(exist_ok=True)
    for name, content in {
        SQLITE: lzma.compress((scratch / "copy").read_bytes()),
        POSTGRESQL: lzma.compress(dump),
        BACKUP: (scratch / BACKUP).read_bytes(),
        FACTS: f"{json.dumps(facts, indent=2)}\n".encode(),
    }.items():
        (folder / name).write_bytes(content)
        print(f"{(folder / name).relative_to(CHECKOUT)}  {len(content) // 1024} KB")


if __name__ == "__main__":
    version = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
    with tempfile.TemporaryDirectory() as scratch:
        make(HERE / version, Path(scratch))
