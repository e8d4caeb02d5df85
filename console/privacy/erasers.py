from typing import Any

from django.db.models import Q, QuerySet

from console.access.kinds import KINDS
from console.api.models import StoredReply
from console.privacy import models
from console.privacy.reach import Reach
from console.privacy.registry import covered, declare_no_content, eraser_of, register_eraser


def _holds(reach: Reach) -> Q:
    targets = (KINDS[name].model for name in models.Hold.Target.values)
    return Q(*(("target_id__in", reach.ids(model)) for model in targets), _connector=Q.OR)


def _forget_mentions(subjects: QuerySet[models.Subject]) -> None:
    """The reply about someone else's hold or erasure may have named them, with their id."""
    for subject in subjects:
        for model in (models.Erasure, models.Hold):
            about: Any = model.objects.filter(tenant=subject.tenant_id).values("pk")
            replies = StoredReply.objects.filter(
                object_id__in=about, body__contains=str(subject.pk)
            )
            replies.update(**eraser_of(StoredReply).blank)


declare_no_content(models.SubjectLink, why="Only ids and kinds of object.")
declare_no_content(models.Restricted, why="Sealed, and deleted when its least period ends.")
register_eraser(
    models.Subject,
    rows=lambda reach: Q(pk__in=reach.ids(models.Subject)),
    blank={"identifier": None, "loose_key": None},
    before=_forget_mentions,
)
register_eraser(models.Hold, rows=_holds, blank={"reason": None})
# Derived, so that the events of its later steps, which hold no content, keep their payloads.
register_eraser(
    models.Erasure,
    rows=lambda reach: Q(subject__in=reach.ids(models.Subject)),
    blank={"reason": None},
    keep=("counts", "others", "subject_key", "certificate"),
    derived=True,
)
register_eraser(
    models.Confirmation,
    rows=lambda reach: covered(reach, "target_id"),
    blank={"reason": None},
    keep=("action", "arguments", "summary", "target_type"),
    derived=True,
)
