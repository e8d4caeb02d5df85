from django.urls import path

from approvals_app.evidence import views

urlpatterns = [
    path("evidence/", views.search, name="evidence"),
    path("evidence/pack/", views.search_pack, name="evidence_search_pack"),
    path("evidence/memory/", views.search_in_memory, name="evidence_memory"),
    path("evidence/memory/pack/", views.memory_pack, name="evidence_memory_pack"),
]
