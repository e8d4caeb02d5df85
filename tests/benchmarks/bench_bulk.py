"""Bulk work on a database of one size, against the same on a database of ten times that.

MEMWARDEN_BENCH_BULK is the larger size, in whole thousands of cards. Each step runs in a fresh
process, on what the steps before it have left. Nothing is analysed or vacuumed by hand.
"""

import csv
import json
import os
import subprocess
import sys
from zipfile import ZipFile

import pytest

from tests.benchmarks.harness import ratio
from tests.memory_app.transfer.saved import SHEET, save_workbook
from tests.support.needs import CHECKOUT
from tests.support.server import POSTGRESQL_URL

LARGE = int(os.environ.get("MEMWARDEN_BENCH_BULK", 25_000))
PER_USER, PER_CONVERSATION, ERASED = 20, 50, 3
MOST_TIME, MOST_MEMORY = 12, 1.5


class Site:
    """An installation with one tenant. Each step checks that its work was done."""

    def __init__(self, server, cards):
        self.server, self.cards = server, cards
        self.tenant = server.provision(
            users=[{"username": "ana", "roles": {"*": ["admin", "auditor"]}}],
            agents=[{"slug": "helper", "department": "support", "owner": "ana"}],
        )
        self.token, self.person = self.tenant.tokens["ana"], self.tenant.usernames["ana"]

    def measure(self, *arguments):
        done = subprocess.run(
            [sys.executable, "-m", "tests.benchmarks.measured", *map(str, arguments)],
            env=self.server.env,
            cwd=CHECKOUT,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        self.figures = json.loads(done.stdout.splitlines()[-1])
        return self.figures["result"]

    def count(self, rows):
        return self.server.sql(f"SELECT count(*) FROM {rows}")[0][0]

    def rows(self):
        yield "key", "value", "scope_type", "scope_id", "confidence", "expires_at"
        for n in range(self.cards):
            user, key = divmod(n, PER_USER)
            value = f"Order {n} goes to the side door 侧门"
            yield f"fact.{key}", value, "user", f"user-{user}", "85%", "2040-01-31"

    def load(self, name, outcome):
        path, place = self.server.folder / name, ("--department", "support")
        report = self.measure("command", "import_cards", path, "--as", self.person, *place)
        assert (report[outcome], report["errors"]) == (self.cards, [])

    def save(self, name):
        path = self.server.folder / name
        self.measure("command", "export_cards", path, "--as", self.person)
        return path

    def import_csv(self):
        with (self.server.folder / "new.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(self.rows())
        self.load("new.csv", "created")
        assert self.count("audit_envelope WHERE action = 'memory.card.created'") == self.cards

    def export_json(self):
        assert len(json.loads(self.save("cards.json").read_bytes())) == self.cards

    def export_csv(self):
        assert self.save("cards.csv").read_bytes().count(b"\n") == 1 + self.cards

    def export_workbook(self):
        with ZipFile(self.save("cards.xlsx")) as archive:
            assert archive.read(SHEET).count(b"</row>") == 1 + self.cards

    def import_json(self):
        self.load("cards.json", "unchanged")

    def import_workbook(self):
        save_workbook(self.server.folder / "saved.xlsx", self.rows())
        self.load("saved.xlsx", "unchanged")

    def import_transcripts(self):
        path = self.server.folder / "talks.jsonl"
        with path.open("w") as file:
            for user in range(self.cards // PER_CONVERSATION):
                said = [
                    {"role": ("user", "assistant")[n % 2], "content": f"Line {n} on order {user}"}
                    for n in range(PER_CONVERSATION)
                ]
                print(json.dumps({"user_id": f"user-{user}", "messages": said}), file=file)
        self.measure("command", "import_transcripts", path, "--as", self.person, "--agent=helper")
        assert self.count("sessions_app_event WHERE type = 'message'") == self.cards

    def clean_up(self):
        self.cleanup = self.measure("clean_up", self.token)
        assert (self.cleanup["status"], self.cleanup["changed"]) == ("done", self.cards)
        assert self.count("memory_app_card WHERE status = 'retired'") == self.cards

    def seal(self):
        self.measure("command", "audit_checkpoint", "--tenant", self.tenant.slug)
        assert self.count("proof_leaf") == self.count("audit_envelope") > 2 * self.cards

    def undo(self):
        assert self.measure("undo", self.token, self.cleanup["id"])["undone"] == self.cards
        assert self.count("memory_app_card WHERE status = 'active'") == self.cards

    def verify(self):
        """A card has three events and three versions by now. Those of the undo are not sealed."""
        events = self.count("audit_envelope")
        (tenant,) = self.measure("command", "audit_verify")["tenants"]
        assert (tenant["status"], tenant["counts"]["intact"]) == ("intact", events)
        assert tenant["counts"]["records"] > 4 * self.cards

    def export_trail(self):
        assert self.measure("export_trail", self.token) == self.cards

    def erase(self):
        erasures = self.measure("erase", self.token, *(f"user-{n}" for n in range(ERASED)))
        assert [erasure["status"] for erasure in erasures] == ["done"] * ERASED
        assert self.count("memory_app_card WHERE status = 'erased'") == ERASED * PER_USER

    def preview_erasure(self):
        preview = self.measure("preview_erasure", self.token, f"user-{ERASED}")
        assert preview["counts"]["card"] == PER_USER


STEPS = {
    "Import of new cards, CSV": Site.import_csv,
    "Export, CSV": Site.export_csv,
    "Export, JSON": Site.export_json,
    "Export, xlsx": Site.export_workbook,
    "Import of known cards, JSON": Site.import_json,
    "Import of known cards, xlsx": Site.import_workbook,
    "Import of transcripts": Site.import_transcripts,
    "Cleanup, preview included": Site.clean_up,
    "Sealing a backlog": Site.seal,
    "Undo of the cleanup": Site.undo,
    "Verify": Site.verify,
    "Export of the trail": Site.export_trail,
}
#: The people are the same at both sizes. Only the tenant around them grows.
IN_A_LARGER_TENANT = {
    "Preview of an erasure": Site.preview_erasure,
    f"Erasing {ERASED} people": Site.erase,
}


def figures_of(step, sites):
    for site in sites:
        step(site)
    small, large = (site.figures for site in sites)
    time, cpu, memory = (ratio(large[name], small[name]) for name in ("seconds", "cpu", "peak"))
    took = f"{small['seconds']:.2f} s, then {large['seconds']:.2f} s"
    took += f"; Python's CPU {cpu}, to {large['cpu']:.1f} s"
    held = f"{small['peak']:.0f} MB, then {large['peak']:.0f} MB; {large['base']:.0f} at the start"
    return (time, took), (memory, held)


@pytest.mark.skipif(not POSTGRESQL_URL, reason="Set DATABASE_URL")
def test_ten_times_the_size(table, new_server):
    sites = [Site(new_server(start=False), cards) for cards in (LARGE // 10, LARGE)]
    sizes = f"{LARGE:,} against {LARGE // 10:,}"
    for work, step in STEPS.items():
        (time, took), (memory, held) = figures_of(step, sites)
        print(f"\n{work}: {took}; {held}", end="", flush=True)
        table.at_most(f"{work}, {sizes}: time", time, MOST_TIME, note=took)
        table.at_most(f"{work}, {sizes}: memory", memory, MOST_MEMORY, note=held)
    for work, step in IN_A_LARGER_TENANT.items():
        (time, took), _ = figures_of(step, sites)
        table.show(f"{work} among {sizes}: time", time, note=took)
