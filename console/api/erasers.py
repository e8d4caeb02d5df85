from django.db.models import Q

from console.api.models import StoredReply
from console.audit.models import Envelope
from console.privacy.alternatives import indexed
from console.privacy.reach import Reach
from console.privacy.registry import covered, eraser_of, register_eraser


def _replies(reach: Reach) -> Q:
    about = covered(reach, "object_id", "parent_id")
    events = Envelope.objects.filter(indexed(Envelope, about, once=True))
    return about | Q(request_id__in=events.values("request_id"))


def forget_replies(reach: Reach) -> None:
    """For objects that stay, but have lost some of their text."""
    eraser = eraser_of(StoredReply)
    eraser.queryset(reach).update(**eraser.blank)


# The row stays, so that a late retry cannot do the work again.
register_eraser(
    StoredReply,
    rows=_replies,
    blank={"body": None, "request_digest": None},
    keep=("slot", "used_rights"),
    derived=True,
)
