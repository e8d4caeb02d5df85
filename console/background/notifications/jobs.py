from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from console.background.jobs.runner import Attempt, JobError
from console.background.notifications.models import Delivery, Outcome
from console.background.notifications.sending import Gone, send
from console.background.notifications.services.announcing import (
    forget_old_notices,
    send_due_digests,
)
from console.background.notifications.services.destinations import switch_off_gone
from console.core.access.actors import Actor
from console.core.hooks.jobs import job, periodic
from console.db.base import plain

periodic(60)(send_due_digests)
periodic(6 * 3600)(forget_old_notices)


@job(
    "notifications.deliver",
    label=_("Send a notification"),
    attempts=10,
    quick=True,
    cancellable=False,
)
def deliver(attempt: Attempt, *, delivery_id: str) -> None:
    delivery = Delivery.objects.filter(pk=delivery_id).exclude(status=Outcome.DELIVERED).first()
    if delivery is None:
        return
    try:
        result = send(delivery)
    except JobError as error:
        if isinstance(error, Gone) and delivery.destination_id:
            courier = Actor.system("webhooks", delivery.tenant_id)
            switch_off_gone(actor=courier, destination_id=delivery.destination_id)
        again = error.retry and not attempt.is_last
        _log(delivery, Outcome.RETRYING if again else Outcome.FAILED, str(error))
        raise
    _log(delivery, Outcome.DELIVERED, result)


def _log(delivery: Delivery, status: Outcome, result: str) -> None:
    attempts = [*delivery.attempts, {"at": plain(timezone.now()), "result": result}]
    Delivery.objects.filter(pk=delivery.pk).update(status=status, attempts=attempts)
