from django.db import models

from approvals_app.models.policies import PolicyVersion
from approvals_app.models.requests import Approval


class CountedClaim(models.Model):
    """What a claim added to a limit's total, kept so that no later call evaluates it again."""

    policy_version = models.ForeignKey(
        PolicyVersion, models.PROTECT, related_name="+", db_index=False
    )
    approval = models.ForeignKey(Approval, models.PROTECT, related_name="+", db_index=False)
    claimed_at = models.DateTimeField()
    #: These two are those of a `policy.Share`. The amount is text, since SQLite has no decimals.
    key = models.CharField(max_length=64)
    amount = models.TextField()
    #: As `Limit.is_personal`. Such a row goes when its request is erased.
    is_personal = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["approval", "policy_version"], name="counted_once")
        ]
        indexes = [
            models.Index(fields=["policy_version", "key", "claimed_at"], name="counted_by_total")
        ]
