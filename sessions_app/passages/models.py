from django.db import models

from sessions_app.models import Session


class LogBlock(models.Model):
    """Says what a stretch of a long session's log may hold, so that the rest need not be read.

    It is derived from the events, and is made again if it is deleted.
    """

    id = models.BigAutoField(primary_key=True)
    session = models.ForeignKey(Session, models.CASCADE, related_name="+", db_index=False)
    first_event = models.UUIDField()
    last_event = models.UUIDField()
    #: Short hashes of the stretch's words and ids, end to end.
    keys = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["session", "last_event"], name="one_block")]
