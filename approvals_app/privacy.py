from django.utils.translation import gettext as _

from approvals_app.models import OPEN, Approval
from approvals_app.selectors.requests import in_status
from console.privacy.declaring import Listed, Part, declare
from console.privacy.registry import eraser_of
from sessions_app.models import Session

declare.parts.append(Part(Approval, Session, "session"))
declare.unclaimed.append(lambda reach: eraser_of(Approval).queryset(reach).filter(in_status(*OPEN)))
declare.listed.append(
    Listed(Approval, lambda request: _("Asked by %s") % request.agent.name, ("agent",))
)
declare.redactable[Approval] = lambda request: [request.proposed_arguments, request.arguments]
