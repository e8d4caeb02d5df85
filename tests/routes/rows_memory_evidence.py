from tests.memory_app.factories import make_card
from tests.routes.rows_proof import READERS
from tests.routes.table import Route, prop


@prop
def evidenced_card(scene):
    return make_card(scene.world)


ROUTES = [
    Route("GET /api/v1/evidence/memory/", allowed=READERS, lists="evidenced_card"),
    Route("POST /api/v1/evidence/memory/pack/", allowed=READERS, body={"search": {}}),
    Route("GET /evidence/memory/", allowed=READERS, lists="evidenced_card"),
    Route("GET /evidence/memory/pack/", allowed=READERS),
    Route("POST /evidence/memory/pack/", allowed=READERS),
]
