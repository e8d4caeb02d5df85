"""What is held about a subject, and what else touches them. The caller has authorised it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Count, Max, Model, Q, QuerySet

from console.access.actors import Actor
from console.access.kinds import KINDS, kind_name, url_of
from console.audit.models import Envelope, Nature
from console.audit.selectors import names_for
from console.privacy.alternatives import indexed
from console.privacy.copying import with_content
from console.privacy.declaring import declared
from console.privacy.models import Subject
from console.privacy.reach import Reach
from console.privacy.registry import Eraser, covered, eraser_of, erasers, originals

MOST_LISTED = 20
MOST_OTHERS = 100


@dataclass(frozen=True)
class Item:
    type: str
    id: UUID
    label: str
    url: str
    origin: str
    created_at: datetime

    @classmethod
    def of(cls, row: Any, origin: str) -> "Item":
        return cls(kind_name(row), row.pk, row.label, url_of(row), origin, row.created_at)


def is_ours(eraser: Eraser) -> bool:
    """Holds and erasures are about handling a subject's data, and are no part of it."""
    return eraser.model is not Subject and eraser.model._meta.app_label == "privacy"


def counts_in(reach: Reach, *, precautions: bool = True) -> dict[str, int]:
    counted = (
        (kind_name(eraser.model), with_content(eraser, reach).count())
        for eraser in reversed(erasers())
        if not is_ours(eraser) and (precautions or not eraser.precaution)
    )
    return {name: count for name, count in counted if count}


def newest_in(reach: Reach) -> Iterator[Item]:
    for listed in declared().listed:
        rows = with_content(eraser_of(listed.model), reach).select_related(*listed.related)
        for row in rows.order_by("-pk")[:MOST_LISTED]:
            yield Item.of(row, listed.origin(row))


def runs_served(reach: Reach) -> Iterator[QuerySet[Any]]:
    return (served(reach) for served in declared().served)


def newest_served(reach: Reach) -> Iterator[Item]:
    for runs in runs_served(reach):
        yield from (Item.of(run, run.agent.name) for run in runs.order_by("-pk")[:MOST_LISTED])


def readers_of(actor: Actor, reach: Reach) -> list[dict[str, Any]]:
    """The people who opened, revealed or exported any of it."""
    about = indexed(Envelope, covered(reach, "object_id", "parent_id"), once=True)
    reads = Envelope.objects.filter(about, nature=Nature.READ, actor_type="person")
    rows = list(
        reads.values_list("actor_id").annotate(Count("pk"), last=Max("at")).order_by("-last")
    )
    names = names_for(actor, {pk for pk, _, _ in rows if pk})
    return [{"name": names[pk][0], "times": times, "last_at": at} for pk, times, at in rows if pk]


def made_from(actor: Actor, row: Any) -> list[Item]:
    """What would keep a copy if this row alone were redacted."""
    reach = Reach.of({type(row): [row.pk]})
    found = (find(actor, reach)[:MOST_OTHERS] for find in declared().made_from)
    return [Item.of(copy, "") for copies in found for copy in copies]


def unclaimed_in(reach: Reach) -> int:
    return sum(requests(reach).count() for requests in declared().unclaimed)


def others_touching(actor: Actor, subject: Subject) -> list[dict[str, str]]:
    """Records that erasure leaves, but that may still say something of the subject."""
    reach = Reach.of_subject(subject)
    found: list[tuple[str, type[Model], QuerySet[Any, Any]]] = []
    for shared in declared().shared:
        rows = shared(reach)
        found.append(("shared", rows.model, rows.values_list("pk")))
    for runs in runs_served(reach):
        outside = runs.exclude(eraser_of(runs.model).rows(reach))
        found.append(("served", runs.model, outside.values_list("pk")))
    for eraser in originals():
        if eraser.model is not Subject and (mentions := _mentions(actor, eraser, subject)):
            found.append(("mentions", *mentions))
    others = {
        (why, str(pk)): kind_name(model)
        for why, model, ids in found
        for (pk,) in ids.distinct()[:MOST_OTHERS]
    }
    return [{"type": name, "id": pk, "why": why} for (why, pk), name in others.items()]


def _mentions(
    actor: Actor, eraser: Eraser, subject: Subject
) -> tuple[type[Model], QuerySet[Any, Any]] | None:
    """The objects whose text holds the identifier. A part counts for the object that it is in."""
    fields = eraser.model._meta.fields
    texts = [it.name for it in fields if it.name in eraser.blank and _is_text(it)]
    owners = [
        ("pk", eraser.model),
        *((it.name, it.related_model) for it in fields if it.is_relation),
    ]
    erasable = {each.model for each in originals()}
    for path, model in owners:
        if texts and model in erasable and kind_name(model) in KINDS:
            said = Q(
                *((f"{name}__icontains", subject.identifier) for name in texts), _connector=Q.OR
            )
            seen = {f"{path}__in": KINDS[kind_name(model)].visible(actor).values("pk")}
            rows = eraser.model._base_manager.filter(said, **seen).order_by()
            return model, rows.exclude(eraser.rows(Reach.of_subject(subject))).values_list(path)
    return None


def _is_text(column: Any) -> bool:
    return column.get_internal_type() in ("CharField", "TextField") and not column.choices
