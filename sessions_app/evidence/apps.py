from django.apps import AppConfig


class RunEvidenceConfig(AppConfig):
    name = "sessions_app.evidence"
    label = "run_evidence"

    def ready(self) -> None:
        from console.proof.packs.sources import register_source
        from console.proof.pages import offer_packs_on
        from sessions_app.evidence import coverage  # noqa: F401 - it registers as it loads
        from sessions_app.evidence.exhibits import RUNS

        register_source(RUNS)
        offer_packs_on("run")
