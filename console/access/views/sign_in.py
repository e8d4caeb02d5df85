from django import forms
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from console.access.selectors import nobody_exists
from console.access.services import sign_in as services
from console.access.web import PageRequest, page
from console.signin.selectors import sign_in_choices
from console.signin.views.entry import next_path, onward
from console.ui.forms import posted, submit


class SignInForm(forms.Form):
    username = forms.CharField(
        label=_("Username"),
        max_length=150,
        widget=forms.TextInput(
            {"autofocus": True, "autocapitalize": "none", "autocomplete": "username"}
        ),
    )
    password = forms.CharField(
        label=_("Password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )


@login_not_required
@page("GET", "POST")
@sensitive_post_parameters("password")
def sign_in(request: PageRequest) -> HttpResponse:
    form = SignInForm(posted(request))
    if submit(request, form, lambda data: services.sign_in(request, **data)):
        return onward(request, next_path(request))
    context = {"title": _("Sign in"), "form": form, "not_set_up": nobody_exists()}
    return render(request, "access/sign_in.html", context | sign_in_choices())


@page("POST")
def sign_out(request: PageRequest) -> HttpResponse:
    services.sign_out(request, actor=request.actor)
    return redirect("sign_in")
