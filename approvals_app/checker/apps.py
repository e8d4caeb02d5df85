from django.apps import AppConfig


class CheckerConfig(AppConfig):
    name = "approvals_app.checker"
    label = "approval_checker"

    def ready(self) -> None:
        from approvals_app.checker.models import Answer, Checker
        from approvals_app.checker.views import checker_panel
        from console.proof.watched import every_column, watch
        from console.ui.registry import Panel, register_panel

        watch(Checker, also=every_column(Checker))
        watch(Answer, also=every_column(Answer), parent="approval_id")
        register_panel(Panel("action", "approvals_app/checker/panel.html", checker_panel))
