from django.apps import AppConfig


class CardEvidenceConfig(AppConfig):
    name = "memory_app.evidence"
    label = "card_evidence"

    def ready(self) -> None:
        from console.proof.packs.sources import register_related, register_source
        from console.proof.pages import for_auditors, offer_packs_on
        from console.ui.registry import Panel, register_panel
        from memory_app.evidence import coverage  # noqa: F401 - it registers as it loads
        from memory_app.evidence.exhibits import CARDS, cards_of_runs
        from sessions_app.models import Run

        register_source(CARDS)
        register_related(Run, cards_of_runs)
        offer_packs_on("card")
        register_panel(Panel("workspace", "proof/workspace_panel.html", for_auditors, order=95))
