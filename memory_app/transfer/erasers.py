"""A file may name a person anywhere, even in a row that could not be read. So erasing anyone drops
all of the tenant's uploads, and destroying a card drops those that are not being imported.
"""

from django.db.models import Case, F, Q, Value, When

from console.privacy.models import Subject
from console.privacy.reach import Reach
from console.privacy.registry import register_eraser
from memory_app.erasers import cards_in
from memory_app.models import Card
from memory_app.transfer.models import OPEN, CardImport, ImportStatus, Upload
from memory_app.transfer.tombstones import burying_cards

CONTENT = dict.fromkeys(["name", "options", "report"])


def _imports_in(reach: Reach) -> Q:
    of_person = Q(tenant__in=Subject.objects.filter(pk__in=reach.ids(Subject)).values("tenant"))
    of_card = Q(tenant__in=Card.objects.filter(cards_in(reach)).values("tenant"))
    return Q(options__isnull=False) & (of_person | (of_card & ~Q(status=ImportStatus.RUNNING)))


# Derived: a copy that is about to expire is nothing for a hold to keep.
register_eraser(
    CardImport,
    rows=_imports_in,
    blank={
        **CONTENT,
        "status": Case(
            When(status__in=OPEN, then=Value(ImportStatus.ERASED.value)), default=F("status")
        ),
    },
    derived=True,
    precaution=True,
    around=burying_cards,
)
register_eraser(
    Upload,
    rows=lambda reach: Q(card_import__in=CardImport.objects.filter(_imports_in(reach))),
    delete=True,
    derived=True,
    precaution=True,
)
