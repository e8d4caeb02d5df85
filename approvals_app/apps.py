from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals_app"

    def ready(self) -> None:
        from approvals_app import pages
        from approvals_app.models import Action, Approval, Delegation, Policy
        from approvals_app.selectors import deciders, policies, requests
        from approvals_app.services import notices, reopening, runs
        from console.access.kinds import Kind, register_kind
        from console.access.roles import Right
        from memory_app.cleanup.hooks import Requests, request_sources
        from memory_app.hooks import on_quarantine
        from sessions_app import hooks

        register_kind(
            Kind(Approval, requests.approvals_for, page="approval", shareable=(Right.VIEW,))
        )
        register_kind(Kind(Policy, policies.policies_for, page="policy"))
        register_kind(Kind(Action, policies.actions_for, page="action"))
        register_kind(Kind(Delegation, deciders.delegations_for, page="delegation"))
        notices.register_events()
        pages.register()
        hooks.can_complete.append(runs.ensure_nothing_open)
        hooks.on_end.append(runs.cancel_unclaimed)
        hooks.effect_sources.append(runs.effects_of)
        on_quarantine.append(reopening.void_after_quarantine)
        request_sources.append(Requests(reopening.reopenable, reopening.reopen_requests))
