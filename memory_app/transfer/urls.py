from django.urls import path

from memory_app.transfer import views

urlpatterns = [
    path("imports/", views.card_imports, name="card_imports"),
    path("imports/<uuid:import_id>/", views.card_import, name="card_import"),
    path("imports/<uuid:import_id>/changes/", views.import_changes, name="import_changes"),
    path("cards/export/", views.card_export, name="card_export"),
]
