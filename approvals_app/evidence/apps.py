from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ApprovalEvidenceConfig(AppConfig):
    name = "approvals_app.evidence"
    label = "approval_evidence"

    def ready(self) -> None:
        from approvals_app.evidence import coverage, exhibits  # noqa: F401 - it registers
        from approvals_app.models import Approval, Delegation
        from console.audit.pages import audits
        from console.proof.packs.sources import register_related, register_source
        from console.proof.pages import offer_packs_on
        from console.proof.past_access import DELEGATIONS
        from console.ui.registry import NavItem, Section, register_nav
        from memory_app.models import Card
        from sessions_app.models import Run

        DELEGATIONS.append(Delegation)

        register_source(exhibits.REQUESTS)
        register_related(Approval, exhibits.runs_of_requests)
        register_related(Approval, exhibits.cards_of_requests)
        register_related(Run, exhibits.requests_of_runs)
        register_related(Card, exhibits.requests_of_cards)
        offer_packs_on("approval")
        register_nav(
            NavItem(Section.COMPLIANCE, _("Evidence"), "file-search", "evidence", 20, audits)
        )
