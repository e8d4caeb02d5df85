from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class PrivacyConfig(AppConfig):
    name = "console.privacy"

    def ready(self) -> None:
        from console.access.kinds import Kind, register_kind
        from console.notifications.events import register_event
        from console.privacy import models, pages, selectors, two_person

        register_kind(Kind(models.Subject, selectors.subjects_for, page="subject"))
        register_kind(Kind(models.Erasure, selectors.erasures_for, page="erasure"))
        register_kind(Kind(models.Hold, selectors.holds_for, page="hold"))
        register_kind(Kind(models.RetentionRule, selectors.rules_for, page="retention_rule"))
        register_kind(Kind(models.Confirmation, two_person.confirmations_for, page="confirmation"))
        register_event("confirmation.requested", _("Something waits for a second person"))
        register_event(
            "confirmation.settled", _("A second person has confirmed or cancelled"), closes=True
        )
        pages.register()
