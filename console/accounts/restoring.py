from console.accounts.services import end_all_links
from console.backup.steps import Restore, Turn, step


@step(Turn.RECORDS)
def end_links(restore: Restore) -> None:
    for actor in restore.actors():
        end_all_links(actor=actor)
