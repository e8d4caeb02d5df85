from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class SessionsConfig(AppConfig):
    name = "sessions_app"

    def ready(self) -> None:
        from console.access.kinds import Kind, register_kind
        from console.access.roles import Right
        from console.notifications.events import register_event
        from sessions_app import hooks, privacy, selectors
        from sessions_app.models import Event, Run, Session, Skill
        from sessions_app.views import panels

        register_kind(
            Kind(Session, selectors.sessions_for, page="session", shareable=(Right.VIEW,))
        )
        register_kind(Kind(Run, selectors.runs_for, page="run", inherits_from="session"))
        register_kind(Kind(Event, selectors.events_for, page="event", inherits_from="run"))
        register_kind(Kind(Skill, selectors.skills_for, page="skill"))
        register_event("run.limit_reached", _("A limit ended a run"))
        panels.register()
        hooks.event_actions.append(privacy.offer_redaction)
