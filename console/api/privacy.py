from console.api.models import StoredReply
from console.privacy.copying import outline
from console.privacy.declaring import Exported, declare

# It only repeats records, and perhaps a batch of several people's.
declare.exported[StoredReply] = Exported(copy=outline("created_at", "object_id"))
