from django.db.models import Q

from console.accounts import models
from console.privacy.registry import declare_no_content, register_eraser

register_eraser(
    models.Invitation,
    rows=lambda reach: Q(pk__in=reach.ids(models.Invitation)),
    blank={"email": None, "digest": None},
    keep=("roles",),
)
declare_no_content(
    models.ResetRequest, models.ResetLink, why="Sealed or hashed, and deleted within hours."
)
