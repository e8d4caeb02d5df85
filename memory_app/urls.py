from django.urls import path

from memory_app.views import cards, changes, creating, intake, review, workspaces

CARD = "cards/<uuid:card_id>/"
WORKSPACE = "workspaces/<uuid:workspace_id>/"
DEPARTMENT = "departments/<uuid:department_id>/"

urlpatterns = [
    path("cards/", cards.card_list, name="cards"),
    path("cards/new/", creating.card_new, name="card_new"),
    path("cards/new/scope/", creating.card_scope, name="card_scope"),
    path("cards/compare/", workspaces.card_compare, name="card_compare"),
    path(CARD, cards.card_page, name="card"),
    path(f"{CARD}versions/", cards.card_versions, name="card_versions"),
    path(f"{CARD}edit/", changes.card_edit, name="card_edit"),
    path(f"{CARD}retire/", changes.card_retire, name="card_retire"),
    path(f"{CARD}quarantine/", changes.card_quarantine, name="card_quarantine"),
    path(f"{CARD}restore/", changes.card_restore, name="card_restore"),
    path(f"{CARD}reconfirm/", changes.card_reconfirm, name="card_reconfirm"),
    path(f"{CARD}rollback/", changes.card_roll_back, name="card_roll_back"),
    path("review/", review.review_queue, name="review"),
    path("review/batch/", review.review_batch, name="review_batch"),
    path("workspaces/", workspaces.workspace_list, name="workspaces"),
    path(WORKSPACE, workspaces.workspace_page, name="workspace"),
    path(f"{WORKSPACE}intake/", intake.workspace_intake, name="workspace_intake"),
    path(f"{WORKSPACE}rescreen/", workspaces.workspace_rescreen, name="workspace_rescreen"),
    path("intake/", intake.intake_list, name="intake"),
    path("intake/<uuid:policy_id>/", intake.intake_policy, name="intake_policy"),
    path(f"{DEPARTMENT}intake/", intake.department_intake, name="department_intake"),
    path(f"{DEPARTMENT}rescreen/", workspaces.department_rescreen, name="department_rescreen"),
]
