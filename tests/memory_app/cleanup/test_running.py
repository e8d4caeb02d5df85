"""Which cards a cleanup reaches, and how its job behaves."""

import gc
import os
import signal
import weakref
from contextlib import suppress
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from console.core.access.models import Grant
from console.core.audit.models import Envelope
from console.identity.organisation.services.grants import grant_role, revoke_grant
from memory_app.cleanup.presets import PRESETS
from memory_app.models import Card
from memory_app.rules.changes import plan_retire
from memory_app.services import change_cards
from memory_app.services.expiry import mark_expired
from tests.approvals_app.factories import make_request, vote
from tests.console.ops.server.test_serve import family
from tests.memory_app.cleanup.conftest import CleanupRoutes, skips
from tests.memory_app.factories import make_card
from tests.support.database import count_queries
from tests.support.jobs import run_jobs
from tests.support.server import eventually


def retired():
    return Card.objects.filter(status="retired").count()


def test_all_150_change_and_another_users_cards_do_not(cleanups):
    cleanups.fill(150)
    cleanups.fill(2, "bob")
    cleanups.fill(1, "Alice")

    preview = cleanups.preview(scope_type="user", scope_id="alice")
    done = cleanups.confirm(preview)

    assert (preview["status"], preview["count"], len(preview["sample"])) == ("previewed", 150, 10)
    assert (done["status"], done["changed"], done["skipped"]) == ("done", 150, 0)
    assert set(Card.objects.filter(status="active").values_list("subject", flat=True)) == {
        "bob",
        "Alice",
    }
    events = Envelope.objects.filter(action="memory.card.retired", request_id=done["job_id"])
    assert events.values("object_id").distinct().count() == events.count() == 150
    assert {event.actor_id for event in events} == {cleanups.world.who("admin").pk}


def test_it_acts_on_exactly_what_was_previewed(cleanups, memory):
    edited, accepted = memory.write(key="edited"), memory.propose(key="accepted")
    memory.write(key="as_it_was")
    memory.write(key="lapsing", expires_at=timezone.now() + timedelta(minutes=1))
    preview = cleanups.preview()
    memory.act(edited, "edit", value="Water")
    memory.act(accepted, "accept")
    memory.write(key="newcomer")

    with time_machine.travel(timezone.now() + timedelta(minutes=2)):
        mark_expired()
        assert Card.objects.get(key="lapsing").status == "expired"
        done = cleanups.confirm(preview)

    assert (done["changed"], skips(done)) == (2, {"stale_version": 2})
    assert memory.keys("status=retired") == ["as_it_was", "lapsing"]


def test_a_proposal_cannot_fend_off_a_quarantine(cleanups, memory):
    memory.write()
    preview = cleanups.preview("quarantine")
    proposal = memory.propose()

    assert (cleanups.confirm(preview)["changed"], memory.served()) == (1, {})
    cleanups.undo(preview)
    assert (memory.served(), len(memory.read(proposal)["proposals"])) == ({"drink": "Coffee"}, 1)


def test_confirming_takes_the_count_once_and_within_a_week(cleanups):
    cleanups.fill(2)
    preview, old = cleanups.preview(), cleanups.preview()

    assert cleanups.post(preview, "confirm", count=3).json()["code"] == "count_differs"
    assert cleanups.post(preview, "undo").json()["code"] == "wrong_status"
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        assert cleanups.post(old, "confirm", count=2).json()["code"] == "wrong_status"
    assert (run_jobs("memory.cleanup"), retired()) == ([], 0)
    cleanups.start(preview)
    assert cleanups.post(preview, "confirm", count=2).json()["code"] == "wrong_status"


def test_a_selection_is_only_those_cards(cleanups):
    cards = cleanups.fill(3)

    assert cleanups.preview(ids=[])["count"] == 0
    assert cleanups.clean(ids=[cards[1].pk])["changed"] == retired() == 1


def test_a_filter_reaches_only_what_its_author_administers(cleanups, world):
    finance = {"department_id": world.finance.pk, "person_id": world.who("admin").pk}
    grant_role(actor=world.system, role="curator", **finance)
    make_card(world, "ours")
    make_card(world, "theirs", department="finance", by="other_department")
    make_card(world, "common", scope=("tenant", "acme"))

    assert [item["key"] for item in cleanups.preview()["sample"]] == ["ours"]
    wide = CleanupRoutes(world, "tenant_admin").preview()
    assert (wide["count"], cleanups.post(wide, "confirm", count=3).status_code) == (3, 404)
    grant_role(actor=world.system, role="admin", **finance)
    assert cleanups.clean()["changed"] == 2


def test_cancelling_stops_it_and_what_was_done_can_be_undone(cleanups, small_batches):
    cleanups.fill(5)
    started = cleanups.start(cleanups.preview())
    cleanups.one_batch(started)

    assert cleanups.post(started, "cancel").json()["status"] == "cancelled"
    assert cleanups.finish(started)["changed"] == retired() == 2
    assert (cleanups.undo(started)["undone"], retired()) == (2, 0)


def test_it_stops_when_its_starter_loses_the_right_and_a_retry_goes_on(
    cleanups, world, small_batches
):
    cleanups.fill(5)
    chief, person = CleanupRoutes(world, "tenant_admin"), world.who("admin")
    place = {"department_id": world.support.pk, "person_id": person.pk}
    grant_role(actor=world.system, role="curator", **place)
    started = cleanups.start(cleanups.preview())
    cleanups.one_batch(started)
    revoke_grant(actor=world.system, grant_id=Grant.objects.get(person=person, role="admin").pk)

    run_jobs("memory.cleanup", allow_failure=True)

    failed = chief.read(started)
    assert (failed["status"], failed["error"], retired()) == ("failed", "Refused: forbidden.", 2)
    grant_role(actor=world.system, role="admin", **place)
    chief.api.post(f"jobs/{started['job_id']}/retry/")
    assert cleanups.finish(started)["changed"] == retired() == 5


def test_a_batchs_cards_are_freed_without_the_garbage_collector(world):
    card, seen = make_card(world), []

    def retire(locked):
        seen.append(weakref.ref(locked.card))
        return plan_retire(locked, version=1, reason="Old")

    gc.disable()
    try:
        change_cards(actor=world.actor("admin"), plans={card.pk: retire})
        assert [each() for each in seen] == [None]
    finally:
        gc.enable()


def test_the_preview_shows_use_and_requests_and_they_can_be_reopened(cleanups, memory, world):
    memory.write(key="seen")
    memory.served()
    memory.write(key="unseen")
    approval = make_request(world, memory.run, target={"type": "order", "id": "A-1007"})
    vote(world, approval)
    make_request(world)

    preview = cleanups.preview("set_expiry", {"expires_at": "2099-01-01T00:00:00Z"})
    assert "A-1007" in world.browser("admin").get(f"/cleanups/{preview['id']}/").text
    done = cleanups.confirm(preview, reopen_requests=True)

    assert (preview["recently_used"], preview["unclaimed_request_ids"]) == (1, [str(approval.pk)])
    approval.refresh_from_db()
    assert (done["reopened"], approval.stored_status, approval.version) == (1, "pending", 2)


def test_ready_made_cleanups_find_their_cards(cleanups, memory):
    memory.write(key="used")
    memory.write(key="low_confidence", confidence=0.1)
    memory.served()
    memory.write(key="never_used")
    memory.write(key="expired", expires_at=timezone.now() + timedelta(days=1))

    with time_machine.travel(timezone.now() + timedelta(days=31)):
        memory.write(key="young")
        presets = cleanups.api.get("cleanup-presets/").json()["results"]
        found = {it["name"]: cleanups.preview(it["action"], **it["filter"]) for it in presets}

    assert {name: [item["key"] for item in it["sample"]] for name, it in found.items()} == {
        preset.name: [preset.name] * (preset.name != "duplicates") for preset in PRESETS
    }


def test_queries_do_not_grow_with_cards_or_cleanups(cleanups, world):
    browser = world.browser("admin")

    def queries(count, user):
        cleanups.fill(count, user)
        preview = cleanups.preview(scope_id=user)
        cleanups.start(preview)
        pages = [f"/cleanups/{preview['id']}/", "/cleanups/"]
        return [
            count_queries(lambda: cleanups.one_batch(preview)),
            count_queries(lambda: cleanups.api.get("cleanups/")),
            count_queries(lambda: cleanups.read(preview, "items/")),
            *(count_queries(lambda path=path: browser.get(path)) for path in pages),
        ]

    queries(1, "carol")
    assert queries(2, "alice") == queries(15, "bob")


@pytest.mark.slow
def test_a_killed_worker_neither_repeats_nor_misses_a_card(new_server):
    server = new_server(env={"MEMWARDEN_CLEANUP_BATCH": "2", "MEMWARDEN_JOB_LEASE_SECONDS": "3"})
    ana = server.provision(users=[{"username": "ana", "roles": {"support": ["admin"]}}]).api("ana")
    scope = {"type": "user", "id": "alice"}
    cards = [{"key": f"k{number}", "value": number, "scope": scope} for number in range(300)]
    ana.post("cards/batch/", json={"cards": cards, "department": "support"}).raise_for_status()
    asked = {"filter": {}, "action": "retire", "reason": "Tidying"}
    path = f"cleanups/{ana.post('cleanups/', json=asked).json()['id']}/"

    def changed():
        return server.sql("SELECT changed FROM cleanup_cleanup")[0][0]

    children = family(server.process.pid)
    ana.post(f"{path}confirm/", json={"count": 300}).raise_for_status()
    eventually(changed)
    for pid in children:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    assert changed() < 300
    eventually(lambda: server.sql("SELECT stage FROM cleanup_cleanup") == [("done",)])

    assert server.sql("SELECT attempts FROM jobs_job WHERE kind = 'memory.cleanup'")[0][0] > 1
    assert server.sql("SELECT DISTINCT status, version FROM memory_app_card") == [("retired", 2)]
    events = "SELECT count(*) FROM audit_envelope WHERE action = 'memory.card.retired'"
    assert (changed(), server.sql(events)) == (300, [(300,)])
