"""Finds the sealed copies that a least period keeps."""

from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from console.audit.models import Envelope
from console.privacy.models import Restricted
from console.privacy.reach import Reach
from console.privacy.registry import covered


def copies_in(tenant_id: UUID, reach: Reach) -> QuerySet[Restricted]:
    """Those made of its rows earlier, by a redaction or by the erasure of someone else."""
    return Restricted.objects.filter(covered(reach, "object_id", "parent_id"), tenant=tenant_id)


def readable(copies: QuerySet[Restricted]) -> QuerySet[Restricted]:
    """What was redacted is kept, but never given out."""
    redactions = Envelope.objects.filter(
        action__startswith="privacy.", action__endswith=".redacted"
    )
    return copies.filter(
        *(~Exists(redactions.filter(object_id=OuterRef(it))) for it in ("object_id", "parent_id"))
    )
