from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from approvals_app.evidence.exhibits import status_in_words
from approvals_app.evidence.forms import ActionSearch
from approvals_app.evidence.search import CRITERIA, pack_of_actions, search_actions
from approvals_app.models import Approval
from approvals_app.selectors.requests import with_people
from console.access.permissions import require_anywhere
from console.access.roles import Right
from console.access.web import PageRequest, page
from console.errors import Invalid
from console.privacy.selectors import subjects_for
from console.proof.forms import PackForm
from console.proof.packs.archive import pack_download
from console.proof.views.evidence import pack_form
from console.screening import mask
from console.ui.forms import posted, submit
from console.ui.pages import page_of


@page("GET")
def search(request: PageRequest) -> HttpResponse:
    actor = request.actor
    require_anywhere(actor, Right.AUDIT)
    filters = ActionSearch(actor, request.GET)
    context: dict[str, Any] = {"title": _("Evidence"), "filters": filters}
    if found := submit(request, filters, lambda data: search_actions(actor=actor, **data)):
        listed = page_of(request, with_people(found.value), count=True)
        context |= {"page": listed, "rows": [_row(approval) for approval in listed.rows]}
        if identifier := filters.cleaned_data["subject"]:
            context["subject"] = subjects_for(actor).filter(identifier=identifier).first()
    return render(request, "proof/search.html", context)


@page("GET", "POST")
def search_pack(request: PageRequest) -> HttpResponseBase:
    """The query string holds the search."""
    actor = request.actor
    require_anywhere(actor, Right.AUDIT)
    filters = ActionSearch(actor, request.GET)
    if not filters.is_valid():
        raise Invalid(_("These filters are not valid: %s.") % ", ".join(filters.errors))
    asked = filters.cleaned_data
    form = PackForm(posted(request), initial={"subject": asked["subject"]})
    if done := submit(
        request, form, lambda data: pack_of_actions(actor=actor, search=asked, **data)
    ):
        return pack_download(done.value)
    back = f"{reverse('evidence')}?{request.GET.urlencode()}"
    return pack_form(request, form, _("Evidence"), back, covers=_covered_by(filters))


def _covered_by(filters: ActionSearch) -> str:
    criteria = [str(CRITERIA[name]) for name in filters.changed_data]
    if not criteria:
        return _("It covers every action in the departments that you audit.")
    return _("It covers the actions that match your search (%s).") % ", ".join(criteria)


def _row(approval: Approval) -> dict[str, Any]:
    return {
        "approval": approval,
        "status": status_in_words(approval),
        **mask({"target": approval.target_id, "receipt": approval.receipt_id}).value,
    }
