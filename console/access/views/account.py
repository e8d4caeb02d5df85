from functools import partial
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from console.access.selectors import grants_for, held_by, tokens_for
from console.access.services.credentials import issue_token, revoke_token
from console.access.services.people import change_person
from console.access.services.sign_in import change_password
from console.access.views.forms import CredentialForm, DetailsForm, NewPasswordForm
from console.access.views.snippets import console_url
from console.access.views.steps import confirm, save
from console.access.web import PageRequest, page
from console.signin.freshness import is_recent
from console.signin.selectors import rules_of
from console.ui.forms import posted, render_form, submit


class OwnPasswordForm(NewPasswordForm):
    current = forms.CharField(
        label=_("Current password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    field_order = ("current",)


@page("GET", "POST")
def account(request: PageRequest) -> HttpResponse:
    actor, me = request.actor, request.actor.as_person()
    form = DetailsForm(posted(request), initial=vars(me))
    change = partial(change_person, actor=actor, person_id=me.pk)
    if submit(request, form, lambda data: change(**data), editing=me):
        messages.success(request, _("Details saved."))
        return redirect("account")
    context = {
        "title": _("Your account"),
        "person": me,
        "form": form,
        "grants": grants_for(actor).filter(held_by(me.pk)).order_by("id"),
        "tokens": tokens_for(actor).filter(person=me).order_by("-id"),
    }
    return render(request, "access/account.html", context)


@page("GET", "POST")
@sensitive_post_parameters()
def password(request: PageRequest) -> HttpResponse:
    form = OwnPasswordForm(posted(request))
    form.fields["password"].label = _("New password")
    return save(
        request,
        form,
        partial(change_password, request),
        done=_("Password changed."),
        back=reverse("account"),
        title=_("Change your password"),
        intro=_("Your other browsers will be signed out. Your tokens keep working."),
        button=_("Change password"),
    )


@page("GET", "POST")
def token_new(request: PageRequest) -> HttpResponse:
    if rules_of(request.actor).bind_tokens and not is_recent(request.actor):
        return redirect(reverse("security_confirm", query={"next": request.path}))
    issue = partial(issue_token, actor=request.actor, person_id=request.actor.as_person().pk)
    form = CredentialForm(posted(request), initial={"expires_at": 90})
    if done := submit(request, form, lambda data: issue(**data)):
        token, secret = done.value
        example = f'curl -H "Authorization: Bearer {secret}" {console_url(request)}/api/v1/me/'
        context = {"title": _("Your new token"), "token": token, "secret": secret}
        return render(request, "access/token.html", {**context, "example": example})
    return render_form(
        request,
        form,
        title=_("New personal token"),
        intro=_("It can do through the API whatever you can, except set passwords."),
        button=_("Make token"),
        cancel=reverse("account"),
    )


@page("POST")
def token_revoke(request: PageRequest, token_id: UUID) -> HttpResponse:
    return confirm(
        request,
        partial(revoke_token, token_id=token_id),
        done=_("Token revoked."),
        back=reverse("account"),
        title=_("Revoke the token"),
    )
