from django.urls import path

from sessions_app.views import controls, imports, runs, sessions, skills, state, transcript

urlpatterns = [
    path("runs/", runs.run_list, name="run_list"),
    path("runs/import/", imports.run_import, name="run_import"),
    path("runs/<uuid:run_id>/", runs.run_timeline, name="run"),
    path("runs/<uuid:run_id>/usage/", runs.run_usage, name="run_usage"),
    path("runs/<uuid:run_id>/history/", runs.run_history, name="run_history"),
    path("runs/<uuid:run_id>/status/", controls.run_status, name="run_status"),
    path("runs/<uuid:run_id>/fork/", controls.run_fork, name="run_fork"),
    path("runs/<uuid:run_id>/state/", state.run_state, name="run_state"),
    path("runs/<uuid:run_id>/state/correct/", controls.run_correct, name="run_correct"),
    path("runs/<uuid:run_id>/state/restore/", controls.run_restore, name="run_restore"),
    path("runs/<uuid:run_id>/state/checkpoint/", controls.run_checkpoint, name="run_checkpoint"),
    path("events/<uuid:event_id>/", runs.event_link, name="event"),
    path("sessions/", sessions.session_list, name="session_list"),
    path("sessions/<uuid:session_id>/", transcript.session_transcript, name="session"),
    # The transcript is the session's first page. Links that mean it, such as `?event=`, say so.
    path("sessions/<uuid:session_id>/", transcript.session_transcript, name="session_transcript"),
    path("sessions/<uuid:session_id>/runs/", sessions.session_runs, name="session_runs"),
    path("sessions/<uuid:session_id>/history/", sessions.session_history, name="session_history"),
    path("sessions/<uuid:session_id>/close/", sessions.session_close, name="session_close"),
    path("sessions/<uuid:session_id>/reopen/", sessions.session_reopen, name="session_reopen"),
    path("skills/", skills.skill_list, name="skill_list"),
    path("skills/new/", skills.skill_new, name="skill_new"),
    path("skills/<uuid:skill_id>/", skills.skill_detail, name="skill"),
]
