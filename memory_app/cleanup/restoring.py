from collections.abc import Iterable
from uuid import UUID

from console.backup.steps import Restore, Turn, step
from memory_app.cleanup.models import Cleanup, Stage
from memory_app.cleanup.services.steps import end_cleanup


def _cancelled(restore: Restore) -> list[UUID]:
    return list(Cleanup.objects.filter(stage=Stage.CANCELLED).values_list("pk", flat=True))


@step(Turn.RECORDS, note=_cancelled)
def cancel_again(restore: Restore, cancelled: Iterable[UUID]) -> None:
    """Its job would run again, and a purge would destroy for good what an admin had saved."""
    ids = set(cancelled)
    for cleanup in Cleanup.objects.filter(stage=Stage.RUNNING):
        if cleanup.pk in ids:
            end_cleanup(restore.actor(cleanup.tenant_id), cleanup, Stage.CANCELLED)
            restore.count("Cleanups cancelled again")
