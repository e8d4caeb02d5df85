from django.urls import path

from memory_app.cleanup import views

CLEANUP = "cleanups/<uuid:cleanup_id>/"
SCHEDULE = "cleanups/schedules/<uuid:schedule_id>/"

urlpatterns = [
    path("cleanups/", views.cleanup_list, name="cleanups"),
    path("cleanups/new/", views.cleanup_new, name="cleanup_new"),
    path(CLEANUP, views.cleanup_page, name="cleanup"),
    path(f"{CLEANUP}cancel/", views.cleanup_cancel, name="cleanup_cancel"),
    path(f"{CLEANUP}undo/", views.cleanup_undo, name="cleanup_undo"),
    path(f"{CLEANUP}schedule/", views.schedule_new, name="cleanup_schedule_new"),
    path(SCHEDULE, views.schedule_page, name="cleanup_schedule"),
    path(f"{SCHEDULE}switch/", views.schedule_switch, name="cleanup_schedule_switch"),
    path(f"{SCHEDULE}run/", views.schedule_run, name="cleanup_schedule_run"),
    path(f"{SCHEDULE}delete/", views.schedule_delete, name="cleanup_schedule_delete"),
]
