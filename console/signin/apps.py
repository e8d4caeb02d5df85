from django.apps import AppConfig


class SignInConfig(AppConfig):
    name = "console.signin"

    def ready(self) -> None:
        from console.access.kinds import Kind, register_kind
        from console.access.selectors import overseeing_grants
        from console.proof.watched import watch
        from console.signin import pages
        from console.signin.models import GroupMapping, Identity, Provider, SignInRules
        from console.signin.selectors import providers_for

        register_kind(Kind(Provider, providers_for, page="provider", seen_with=overseeing_grants))
        for model in (SignInRules, Provider, GroupMapping, Identity):
            watch(model)
        pages.register()
