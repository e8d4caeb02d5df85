"""Reads a whole file, rehearses every write, and only then writes.

Each batch has a transaction of its own, so that agents keep writing meanwhile, and running an
interrupted import again finishes it.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import IO

from django.db import transaction

from console import jsontext
from console.access.actors import Actor
from console.access.models import Department
from console.access.permissions import require
from console.access.roles import Right
from console.access.selectors import department_named, departments_for
from console.audit.services import record
from console.db import lock_tenant, plain
from console.errors import Invalid, Problem
from console.imports.faults import FileFault
from console.imports.tombstones import buried
from console.screening import mask_text
from console.screening.masking import HIDDEN
from console.statistics import refresh_statistics
from memory_app.models import Review
from memory_app.rules.writes import Written
from memory_app.services.batch import Batch
from memory_app.services.writes import try_cards
from memory_app.transfer.options import Options
from memory_app.transfer.reading.cards import LeftOut, Mapper
from memory_app.transfer.reading.files import Source
from memory_app.transfer.reading.spellings import Calendar
from memory_app.transfer.report import SAMPLED, Report
from memory_app.transfer.spool import ERROR, LEFT_OUT, READY, REPEAT, Entry, Spool
from memory_app.transfer.tombstones import ERASED, PURGED, card_marks

SHOWN_CHARACTERS = 200


def destination(actor: Actor, options: Options) -> Department:
    department = department_named(actor, options.department)
    require(actor, Right.CURATE, department)
    options.check()
    return department


def import_cards(
    *,
    actor: Actor,
    file: IO[bytes],
    options: Options,
    dry_run: bool = False,
    skip_errors: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
    ensure_wanted: Callable[[], object] = lambda: None,
) -> Report:
    """Both callbacks may raise to stop before a batch; `ensure_wanted` runs under its lock."""
    department = destination(actor, options)
    with closing(Spool()) as spool:
        work = _Import(actor, options, spool, progress, ensure_wanted)
        whole = work.read(file)
        report = work.write(rehearsal=True) if whole else work.report(Report())
        if not whole or (report.errors and not skip_errors):
            return work.report(Report())
        if dry_run or not (report.created or report.updated):
            return report
        report = work.write(rehearsal=False)
    counts = {name: getattr(report, name) for name in ("created", "updated", "unchanged", "held")}
    with transaction.atomic():
        details = {"format": report.format, **counts, "skipped": report.error_count}
        record("memory.cards.imported", actor=actor, target=department, details=details)
    return report


@dataclass
class _Import:
    actor: Actor
    options: Options
    spool: Spool
    progress: Callable[[int, int], object]
    ensure_wanted: Callable[[], object]

    def __post_init__(self) -> None:
        self.departments = dict(departments_for(self.actor).values_list("slug", "pk"))
        self.notes: set[str] = set()
        self.format = ""

    def read(self, file: IO[bytes], order_seen: str = "") -> bool:
        """Whether the file could be read to its end."""
        source = Source(file, self.options, self.notes)
        calendar = Calendar(self.options, self.notes, order_seen)
        mapper = Mapper(self.options, calendar, self.notes)
        try:
            for row in source.rows():
                try:
                    self.spool.add(row.number, row.line, mapper.fields(row))
                except Invalid as problem:
                    self.spool.note(row.number, row.line, ERROR, _message(problem))
                except LeftOut as why:
                    self.spool.note(row.number, row.line, LEFT_OUT, str(why))
        except FileFault as fault:
            self.spool.note(fault.row, fault.row, ERROR, fault.detail)
            return False
        self.format = source.format if mapper.origin == "cards" else mapper.origin
        if not calendar.order_learned:
            return True
        self.spool.clear()
        self.notes.clear()
        return self.read(file, calendar.order_learned)

    def write(self, *, rehearsal: bool) -> Report:
        """Rows that a rehearsal refuses are set aside, so the real pass does just what it said."""
        report = Report(unchanged=self.spool.count(REPEAT))
        done, total = 0, self.spool.count(READY)
        for batch in self.spool.batches():
            self.progress(0 if rehearsal else done, total)
            with transaction.atomic():
                lock_tenant(self.actor.tenant_id, shared=True)
                self.ensure_wanted()
                entries = self._not_buried(batch)
                outcomes = try_cards(
                    actor=self.actor.fresh(),
                    cards=[entry.fields for entry in entries],
                    instead_of_storing=self._rehearsing if rehearsal else None,
                )
                transaction.set_rollback(rehearsal)
            for entry, outcome in zip(entries, outcomes, strict=True):
                if isinstance(outcome, Problem):
                    self.spool.set_aside(entry, ERROR, _message(outcome))
                else:
                    _count(report, entry, outcome)
            done += len(batch)
            if not rehearsal:
                refresh_statistics()
        return self.report(report)

    def report(self, report: Report) -> Report:
        report.format, report.notes = self.format, sorted(self.notes)
        report.errors, report.error_count = self.spool.listed(ERROR), self.spool.count(ERROR)
        report.left_out = self.spool.listed(LEFT_OUT)
        report.left_out_count = self.spool.count(LEFT_OUT)
        return report

    @contextmanager
    def _rehearsing(self, batch: Batch) -> Iterator[None]:
        for room in batch.rooms.values():
            self.spool.fill(room)
        yield
        for room in batch.rooms.values():
            self.spool.remember(room)

    def _not_buried(self, entries: list[Entry]) -> list[Entry]:
        tenant_id = self.actor.tenant_id
        marks = [
            card_marks(entry.fields, tenant_id, self.departments.get(entry.fields["department"]))
            for entry in entries
        ]
        gone, kept = buried([mark for pair in marks for mark in pair.values()]), []
        for entry, pair in zip(entries, marks, strict=True):
            if pair[ERASED] in gone:
                self.spool.set_aside(entry, LEFT_OUT, "It was erased, and is not brought back.")
            elif pair[PURGED] in gone and not self.options.allow_purged:
                message = "It was purged or redacted. Allow purged cards to bring it back."
                self.spool.set_aside(entry, LEFT_OUT, message)
            else:
                kept.append(entry)
        return kept


def _message(problem: Problem) -> str:
    """It may quote a cell, and a cell in the wrong column may be a secret."""
    return mask_text(": ".join(filter(None, [problem.field, problem.detail]))).value


def _count(report: Report, entry: Entry, written: Written) -> None:
    if not written.changed:
        report.unchanged += 1
        return
    version = written.version
    report.created += written.created
    report.updated += not written.created
    report.held += version.status != Review.ACCEPTED
    if len(report.sample) < SAMPLED:
        text = version.value if isinstance(version.value, str) else jsontext.dumps(version.value)
        report.sample.append(
            {
                "row": entry.number,
                "key": written.card.label,
                "value": HIDDEN if version.hidden else text[:SHOWN_CHARACTERS],
                "scope": entry.fields["scope"],
                "confidence": version.confidence,
                "expires_at": plain(version.expires_at),
                "change": "created" if written.created else "updated",
                "status": str(written.status),
            }
        )
