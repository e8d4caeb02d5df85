from django.db import models
from django.utils.translation import gettext_lazy as _

from console.core.access.actors import ActorType


class Nature(models.TextChoices):
    CHANGE = "change", _("Change")
    READ = "read", _("Read")
    REFUSAL = "refusal", _("Refusal")
    SIGN_IN = "sign_in", _("Sign-in")


#: The detail in which an event names another, whose reason is its reason too.
REASON_IN = "reason_in"
#: Few events are of these, so indexing them costs other writes nothing.
SELDOM = ("refusal", "sign_in")


class Envelope(models.Model):
    """The permanent half of an audit event. `body` is the record; the columns index it.

    It holds ids without foreign keys, so that nothing else can hold it up or take it along.
    """

    id = models.UUIDField(primary_key=True)
    tenant_id = models.UUIDField()
    department_id = models.UUIDField(null=True)
    at = models.DateTimeField()
    action = models.CharField(max_length=64)
    nature = models.CharField(max_length=8, choices=Nature)
    actor_type = models.CharField(max_length=8, choices=ActorType)
    actor_id = models.UUIDField(null=True)
    object_type = models.CharField(max_length=32)
    object_id = models.UUIDField()
    parent_id = models.UUIDField(null=True)
    request_id = models.UUIDField()
    body = models.TextField()
    #: Shows that the console wrote the body. Without it, a row inserted by SQL would be sealed too.
    tag = models.CharField(max_length=32)

    class Meta:
        verbose_name = "audit event"
        indexes = [
            models.Index(fields=["tenant_id", "id"], name="envelope_by_tenant"),
            models.Index(fields=["department_id", "id"], name="envelope_by_department"),
            models.Index(fields=["object_id", "id"], name="envelope_by_object"),
            models.Index(fields=["actor_id", "id"], name="envelope_by_actor"),
            models.Index(fields=["tenant_id", "action", "id"], name="envelope_by_action"),
            models.Index(fields=["at"], name="envelope_by_time"),
            models.Index(
                fields=["nature", "id"],
                name="envelope_seldom",
                condition=models.Q(nature__in=SELDOM),
            ),
            models.Index(
                fields=["tenant_id", "id"],
                name="envelope_read_by_person",
                condition=models.Q(nature="read", actor_type="person"),
            ),
            models.Index(fields=["request_id"], name="envelope_by_request"),
            models.Index(
                fields=["parent_id", "id"],
                name="envelope_by_parent",
                condition=models.Q(parent_id__isnull=False),
            ),
        ]

    @property
    def label(self) -> str:
        return self.action


class Payload(models.Model):
    """The erasable half. Without its salt, the envelope's commitments tell nothing."""

    envelope = models.OneToOneField(
        Envelope, models.DO_NOTHING, primary_key=True, related_name="payload"
    )
    salt = models.CharField(max_length=32)
    body = models.TextField()


class Pending(models.Model):
    """An envelope that waits to be sealed. A trigger adds the row; see `guards`.

    Writers of one object take turns, so ids give the order of its events whatever the clocks say.
    """

    envelope = models.OneToOneField(
        Envelope, models.DO_NOTHING, db_constraint=False, related_name="pending"
    )
    tenant_id = models.UUIDField()
    #: Its envelope is gone or is not the console's. The row stays for verification to report.
    refused = models.BooleanField(db_default=False)
