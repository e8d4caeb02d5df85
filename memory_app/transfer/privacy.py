from console.privacy.declaring import declare
from console.privacy.files import scrub_soon
from console.privacy.ledger import Entry
from console.privacy.registry import eraser_of
from memory_app.transfer.models import CardImport, Upload


def _drop_uploads_again(entry: Entry) -> bool:
    """A backup may know of someone only through a file, whose import would bring them back."""
    imports = CardImport.objects.filter(
        tenant=entry.tenant, created_at__lte=entry.at, options__isnull=False
    )
    Upload.objects.filter(card_import__in=imports).delete()
    if dropped := imports.update(**eraser_of(CardImport).blank):
        scrub_soon()
    return bool(dropped)


declare.unlinked.append(_drop_uploads_again)
