from django.urls import path

from approvals_app.checker import views

urlpatterns = [
    path("actions/<uuid:action_id>/checker/", views.checker_set, name="checker_set"),
    path("actions/<uuid:action_id>/checker/remove/", views.checker_remove, name="checker_remove"),
    path(
        "approvals/<uuid:approval_id>/checks/<int:number>/",
        views.approval_checks,
        name="approval_checks",
    ),
]
