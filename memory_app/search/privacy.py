from console.privacy.copying import outline
from console.privacy.declaring import Exported, declare
from memory_app.search.models import Entry

# Its terms only repeat the card's value, which may by now be someone else's.
declare.exported[Entry] = Exported(copy=outline("card_id", "embedded_by"))
