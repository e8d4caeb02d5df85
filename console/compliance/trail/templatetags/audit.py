from typing import Any

from django import template
from django.template import Context
from django.utils.translation import gettext as _

from console.compliance.trail.presenter import Row, present_history
from console.core.access.kinds import KINDS
from console.core.access.permissions import can
from console.core.access.roles import Right
from console.core.audit.models import Nature
from console.core.audit.selectors import history_for
from console.db.base import Record
from console.db.paging import paginate
from console.lib import jsontext
from console.web.ui.tags.marks import words

register = template.Library()

#: With more changed fields than this, a row in a list folds them away.
UNFOLDED_CHANGES = 3


@register.inclusion_tag("audit/history_panel.html", takes_context=True)
def history(context: Context, target: Record, limit: int = 6) -> dict[str, Any]:
    """The latest changes to an object that the view got from the reader's own selector."""
    actor = context["request"].actor
    # Each visit to a page may be a recorded read, and those would soon push the changes out.
    events = history_for(actor, target).filter(nature=Nature.CHANGE)
    page = present_history(actor, target, paginate(events, limit=limit))
    return {"page": page, "target": target, "audits": can(actor, Right.AUDIT, target)}


@register.inclusion_tag("audit/changes.html")
def changes(row: Row, unfold: bool = False) -> dict[str, Any]:
    before: dict[str, Any] = {}
    after: dict[str, Any] = {}
    in_words = KINDS[row.object.type].in_words if row.object.type in KINDS else {}
    for field, change in row.changes.items():
        old, new = change.get("before"), change.get("after")
        if old is not None and jsontext.same(old, new):
            # The two differed until they were masked.
            new = _("Changed, but hidden")
        for side, value in ((before, old), (after, new)):
            if value is not None and field in in_words:
                side.update((str(label), part) for label, part in in_words[field](value))
            elif value is not None:
                side[_("API name") if field == "slug" else words(field)] = value
    return {
        "row": row,
        "before": before,
        "after": after,
        "details": {words(name): value for name, value in row.details.items()},
        "unfold": unfold,
        "diff_first": bool(before) and (unfold or len(row.changes) <= UNFOLDED_CHANGES),
    }
