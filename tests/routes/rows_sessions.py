import json
from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from sessions_app.services.sessions import close_session, expire_if_idle
from sessions_app.services.state import patch_state
from tests.routes.table import (
    ADMINS,
    AGENTS,
    AUDITORS,
    CURATORS,
    ELSEWHERE,
    PEOPLE,
    VIEWERS,
    Route,
    prop,
)
from tests.sessions_app.factories import make_event, make_run, make_session, make_skill

ITS_AGENT = frozenset({"agent"})
READERS = VIEWERS | ITS_AGENT
CONTROLLERS = CURATORS | ITS_AGENT
WHY = {"reason": "Checked"}
CHAT = json.dumps({"messages": [{"role": "user", "content": "Hello"}]}).encode()
SKILL = {"department": "support", "name": "Count", "instructions": "Count.", "schema": {}}
SKILL_FORM = {**SKILL, "schema": "{}", "max_state_bytes": 100}
CHANGE = {"base_version": 1, **WHY}


@prop
def open_session(scene):
    return make_session(scene.world)


@prop
def closed_session(scene):
    return close_session(actor=scene.world.actor("agent"), session_id=scene.open_session.pk)


@prop
def expired_session(scene):
    session = make_session(scene.world, started_at=timezone.now() - timedelta(days=99))
    session.idle_check_at = session.created_at
    expire_if_idle(session)
    return session


@prop
def stateful_run(scene):
    run = make_run(scene.world, skill_id=scene.skill.pk)
    actor = scene.world.actor("agent")
    return patch_state(actor=actor, run_id=run.pk, base_version=0, patch={"n": 1})


@prop
def logged_event(scene):
    return make_event(scene.world, scene.stateful_run)


@prop
def skill(scene):
    return make_skill(scene.world)


def upload(scene):
    return {"agent": scene.world.who("agent").slug, "file": SimpleUploadedFile("a.json", CHAT)}


RUN, API_RUN = "/runs/{stateful_run}", "/api/v1/runs/{stateful_run}"
ROUTES = [
    Route("POST /api/v1/sessions/", AGENTS, {"user_id": "alice"}),
    Route("GET /api/v1/sessions/", PEOPLE | AGENTS, lists="open_session"),
    Route("GET /api/v1/sessions/{open_session}/", READERS),
    Route("GET /api/v1/sessions/{open_session}/events/", READERS),
    Route("GET /api/v1/sessions/{open_session}/transcript/", READERS),
    Route("POST /api/v1/sessions/{open_session}/reveal/", AUDITORS, WHY),
    Route("POST /api/v1/sessions/{open_session}/close/", CONTROLLERS),
    Route("POST /api/v1/sessions/{expired_session}/reopen/", CONTROLLERS),
    Route(
        "POST /api/v1/runs/",
        ITS_AGENT,
        lambda scene: {"session_id": scene.open_session.pk, "goal": "Help"},
        hidden={"other_agent"},
    ),
    Route("GET /api/v1/runs/", PEOPLE | AGENTS, lists="stateful_run"),
    Route("POST /api/v1/runs/import/?agent=agent", CURATORS, CHAT, hidden=ELSEWHERE),
    Route(f"GET {API_RUN}/", READERS),
    Route(f"GET {API_RUN}/events/", READERS),
    Route(
        f"POST {API_RUN}/events/",
        ITS_AGENT,
        {"events": [{"type": "observation", "data": {}}]},
        hidden={"other_agent"},
    ),
    Route("GET /api/v1/events/{logged_event}/", READERS),
    Route(f"POST {API_RUN}/status/", CONTROLLERS, {"status": "paused", **WHY}),
    Route(f"POST {API_RUN}/patches/", CONTROLLERS, {"patch": {"n": 2}, **CHANGE}),
    Route(f"POST {API_RUN}/restore/", CONTROLLERS, {"version": 0, **CHANGE}),
    Route(f"POST {API_RUN}/fork/", CONTROLLERS, WHY),
    Route(f"POST {API_RUN}/reveal/", AUDITORS, WHY),
    Route(f"GET {API_RUN}/state/", READERS),
    Route(f"GET {API_RUN}/state/origin/?path=/n", READERS),
    Route(f"GET {API_RUN}/state/replay/", READERS),
    Route(f"GET {API_RUN}/state/checkpoints/", READERS),
    Route(f"POST {API_RUN}/state/checkpoints/", CONTROLLERS, {"name": "Good"}),
    Route(f"GET {API_RUN}/context-sizes/", READERS),
    Route("POST /api/v1/skills/", ADMINS, SKILL, hidden=ELSEWHERE),
    Route("GET /api/v1/skills/", PEOPLE | AGENTS),
    Route("GET /api/v1/skills/{skill}/", VIEWERS | AGENTS),
    Route(
        "POST /api/v1/skills/try/",
        ADMINS | ELSEWHERE,
        {"schema": {}, "state": {}, "patch": {}},
        audited=False,
    ),
    Route("GET /runs/", PEOPLE, lists="stateful_run"),
    Route("GET /runs/import/", CURATORS | ELSEWHERE),
    Route("POST /runs/import/", CURATORS, upload, hidden=ELSEWHERE),
    *(Route(f"GET {RUN}/{tab}", VIEWERS) for tab in ("", "state/", "usage/", "history/")),
    *(Route(f"POST {RUN}/{tab}", AUDITORS, WHY) for tab in ("", "state/")),
    *(
        row
        for path, body in {
            "status": {"status": "paused", **WHY},
            "fork": {"version": 0, **WHY},
            "state/correct": {"patch": '{"n": 2}', **CHANGE},
            "state/restore": {"version": 0, **CHANGE},
            "state/checkpoint": {"version": 0, "name": "Good"},
        }.items()
        for row in (
            Route(f"GET {RUN}/{path}/", CURATORS),
            Route(f"POST {RUN}/{path}/", CURATORS, body),
        )
    ),
    Route("GET /events/{logged_event}/", VIEWERS),
    Route("GET /sessions/", PEOPLE, lists="open_session"),
    *(Route(f"GET /sessions/{{open_session}}/{tab}", VIEWERS) for tab in ("", "runs/", "history/")),
    Route("POST /sessions/{open_session}/", AUDITORS, WHY),
    Route("POST /sessions/{open_session}/close/", CURATORS, WHY),
    Route("POST /sessions/{closed_session}/reopen/", CURATORS, WHY),
    Route("GET /skills/", PEOPLE, lists="skill"),
    Route("GET /skills/{skill}/", VIEWERS),
    Route("GET /skills/new/", ADMINS | ELSEWHERE),
    Route("POST /skills/new/", ADMINS, SKILL_FORM, hidden=ELSEWHERE),
]
