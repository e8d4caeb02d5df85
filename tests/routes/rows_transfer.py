from django.core.files.uploadedfile import SimpleUploadedFile

from memory_app.transfer.services import preview_import
from tests.routes.table import CURATORS, ELSEWHERE, PEOPLE, Route, prop

FILE = b"key,value,scope_type,scope_id\nseat,Aisle,user,alice\n"
UPLOADER = {"allowed": {"curator"}, "hidden": PEOPLE}


@prop
def card_import(scene):
    return preview_import(actor=scene.world.actor("curator"), content=FILE, department="support")


def upload(_):
    return {"department": "support", "file": SimpleUploadedFile("cards.csv", FILE)}


ROUTES = [
    Route("GET /api/v1/imports/", PEOPLE, lists="card_import"),
    Route("POST /api/v1/imports/?department=support", CURATORS, FILE, hidden=ELSEWHERE),
    Route("GET /api/v1/imports/{card_import}/", **UPLOADER),
    Route("GET /api/v1/imports/{card_import}/changes/", **UPLOADER),
    Route("POST /api/v1/imports/{card_import}/preview/", **UPLOADER),
    Route("POST /api/v1/imports/{card_import}/confirm/", **UPLOADER),
    Route("POST /api/v1/imports/{card_import}/cancel/", **UPLOADER),
    Route("POST /api/v1/cards/export/", PEOPLE),
    Route("GET /imports/", CURATORS | ELSEWHERE, lists="card_import"),
    Route("POST /imports/", CURATORS, upload, hidden=ELSEWHERE),
    Route("GET /imports/{card_import}/", **UPLOADER),
    Route("POST /imports/{card_import}/", body={"choice": "confirm"}, **UPLOADER),
    Route("GET /imports/{card_import}/changes/", **UPLOADER),
    Route("GET /cards/export/", PEOPLE),
    Route("POST /cards/export/", PEOPLE, {"format": "csv"}),
]
