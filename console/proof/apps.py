from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ProofConfig(AppConfig):
    name = "console.proof"

    def ready(self) -> None:
        from console.access.kinds import Kind, register_kind
        from console.audit.guards import GUARDED_TABLES
        from console.notifications.events import register_event
        from console.proof import coverage, pages  # noqa: F401 - `coverage` registers as it loads
        from console.proof.models import Checkpoint, Leaf, Log, Verification
        from console.proof.selectors import logs_for, verifications_for

        GUARDED_TABLES[Leaf._meta.db_table] = [("envelope_id",), ("tenant_id", "position")]
        GUARDED_TABLES[Checkpoint._meta.db_table] = [("id",)]
        register_kind(Kind(Log, logs_for, page="integrity_of"))
        register_kind(Kind(Verification, verifications_for, page="verification"))
        pages.register()
        register_event("audit.checkpoint", _("A signed checkpoint of the audit trail, to keep"))
        register_event("audit.verification_failed", _("The audit trail fails verification"))
