from django.utils.translation import gettext as _

from console.accounts.models import Invitation
from console.privacy.declaring import Listed, declare

declare.listed.append(
    Listed(Invitation, lambda row: _("Sent by %s") % row.invited_by.label, ("invited_by",))
)
