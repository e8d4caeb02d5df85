from django.db.models import Q

from console.audit.models import Envelope, Payload
from console.privacy.registry import covered, declare_no_content, register_eraser
from console.proof.erasure import erase_payloads, restating
from console.proof.models import Checkpoint, Leaf, Log, SigningKey, Verification

declare_no_content(
    Checkpoint, Leaf, Log, SigningKey, Verification, why="Only keys, hashes, ids and our own words."
)
register_eraser(
    Payload,
    rows=lambda reach: (
        covered(reach, "envelope__object_id", "envelope__parent_id") | Q(pk__in=reach.ids(Envelope))
    ),
    delete=True,
    remove=erase_payloads,
    around=restating,
    derived=True,
)
