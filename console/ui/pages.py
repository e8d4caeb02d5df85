"""What most page views need from a request."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseRedirect
from django.shortcuts import resolve_url
from django.utils.http import url_has_allowed_host_and_scheme

from console.audit.services import record_refusal
from console.counting import ON_A_PAGE, count_up_to
from console.errors import Problem
from console.paging import DEFAULT_LIMIT, NEWEST_FIRST, Page, paginate

T = TypeVar("T")


def note_refusal(request: HttpRequest, problem: Problem) -> None:
    record_refusal(actor=getattr(request, "actor", None), problem=problem)


def page_of(
    request: HttpRequest,
    rows: QuerySet[Any, T],
    *,
    order: Sequence[str] = NEWEST_FIRST,
    limit: int = DEFAULT_LIMIT,
    count: bool = False,
) -> Page[T]:
    """The page that `?cursor=` names, for `{% pager %}`. Show its count with `|amount`."""
    page = paginate(rows, order=order, cursor=request.GET.get("cursor"), limit=limit)
    return replace(page, count=count_up_to(rows, ON_A_PAGE)) if count else page


def redirect_next(request: HttpRequest, fallback: str, *args: Any) -> HttpResponseRedirect:
    """Go to `next` if it is a path on this site, else to a URL name or path."""
    wanted = request.POST.get("next") or request.GET.get("next", "")
    local = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    return HttpResponseRedirect(wanted if local else resolve_url(fallback, *args))


def url_with(request: HttpRequest, /, **changes: object) -> str:
    """This page's address with some parameters set, or removed by None."""
    query = request.GET.copy()
    for name, value in changes.items():
        query.pop(name, None)
        if value not in (None, ""):
            query[name] = str(value)
    path = request.get_full_path().partition("?")[0]
    return f"{path}?{query.urlencode()}" if query else path
