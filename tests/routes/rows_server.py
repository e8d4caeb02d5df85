from tests.routes.table import ANYONE, Route

ROUTES = [
    Route("GET /livez", allowed=ANYONE),
    Route("GET /healthz", allowed=ANYONE),
    Route("GET /readyz", allowed=ANYONE),
]
