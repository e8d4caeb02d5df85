"""Opening and exporting what is held about a person. Both are recorded."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse

from console import jsontext
from console.access.actors import Actor
from console.audit.services import record_read
from console.db import one, plain
from console.errors import NotFound
from console.paging import chunks
from console.privacy import inventory
from console.privacy.copying import copy_of, with_content
from console.privacy.held import Held
from console.privacy.models import Subject
from console.privacy.reach import Reach
from console.privacy.registry import originals
from console.privacy.selectors import require_oversight_everywhere, subjects_for
from console.proof.exports import download


def find_subject(*, actor: Actor, subject: str) -> Subject:
    require_oversight_everywhere(actor)
    if found := subjects_for(actor).filter(identifier=subject).first():
        return found
    raise NotFound("Nothing is held under this identifier. It must match exactly.", field="subject")


def open_subject(*, actor: Actor, subject_id: UUID) -> dict[str, Any]:
    subject = one(subjects_for(actor), pk=subject_id)
    reach = Reach.of_subject(subject)
    overview = {
        "id": subject.pk,
        "subject": subject.identifier,
        "created_at": subject.created_at,
        "held": Held(actor.tenant_id).anything_in(reach),
        "counts": inventory.counts_in(reach, precautions=False),
        "records": list(inventory.newest_in(reach)),
        "served_to": list(inventory.newest_served(reach)),
        "read_by": inventory.readers_of(actor, reach),
    }
    record_read("privacy.subject.opened", actor=actor, target=subject)
    return overview


def export_subject(*, actor: Actor, subject_id: UUID, reason: str = "") -> StreamingHttpResponse:
    """Exact and unmasked. Nothing is stored, so there is no export left to erase."""
    subject = one(subjects_for(actor), pk=subject_id)
    record_read("privacy.subject.exported", actor=actor, target=subject, reason=reason)
    return json_lines(f"subject-{subject.pk.hex[-8:]}", _copies(actor, Reach.of_subject(subject)))


def json_lines(name: str, lines: Iterable[Any]) -> StreamingHttpResponse:
    return download(name, "jsonl", (f"{jsontext.dumps(plain(it))}\n".encode() for it in lines))


def _copies(actor: Actor, reach: Reach) -> Iterator[dict[str, Any]]:
    for eraser in originals():
        if not inventory.is_ours(eraser):
            for rows in chunks(with_content(eraser, reach), 100):
                yield from map(copy_of, rows)
    for served in inventory.runs_served(reach):
        for runs in chunks(served):
            for run in runs:
                fields = {"run_id": run.pk, "agent": run.agent.slug, "started_at": run.created_at}
                yield {"type": "served_to", "fields": fields}
    for reader in inventory.readers_of(actor, reach):
        yield {"type": "read_by", "fields": reader}
