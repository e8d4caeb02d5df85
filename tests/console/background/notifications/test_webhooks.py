from datetime import timedelta

import pytest
import time_machine
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.http import http_date
from standardwebhooks import Webhook, WebhookVerificationError

from console.background.notifications.allowlist import SETTING
from console.background.notifications.models import Delivery, Destination, Notification
from console.background.notifications.services import notify
from console.background.notifications.services.destinations import switch_off_gone
from console.core.access.actors import Actor
from tests.support.database import tables_holding
from tests.support.evidence import faults
from tests.support.forms import form_data
from tests.support.jobs import run_jobs


def add(world, receiver, **options):
    support = world.support.slug
    body = {"name": "Hook", "url": f"{receiver.origin}/T0-hook-password", "department": support}
    return world.api("tenant_admin").post("destinations/", {**body, **options})


def announce(world, event="stop.placed", text="Something happened.", **options):
    notify(event, target=world.who("agent"), text=text, **options)


def run_retries(hours):
    for hour in range(hours):
        with time_machine.travel(timezone.now() + timedelta(hours=2 * hour)):
            run_jobs(allow_failure=True)


def test_an_event_verifies_with_the_standard_library_and_links_to_its_object(world, receiver):
    secret = add(world, receiver).json()["secret"]

    announce(world, text="中文 too", data={"status": "odd"})
    run_jobs()

    [sent] = receiver.received
    event = Webhook(secret).verify(sent.body, sent.headers)
    assert (event["type"], event["data"]["status"]) == ("stop.placed", "odd")
    assert event["data"]["id"] == str(world.who("agent").pk)


def test_replaced_secrets_sign_beside_the_new_one_for_a_day(world, receiver):
    first = add(world, receiver).json()
    rotate = f"destinations/{first['id']}/rotate/"
    secrets = [first["secret"], *(world.api("admin").post(rotate).json()["secret"] for _ in "ab")]

    def verify(secret):
        return Webhook(secret).verify(receiver.received[-1].body, receiver.received[-1].headers)

    world.api("admin").post(f"destinations/{first['id']}/test/")
    run_jobs()
    assert [verify(secret)["type"] for secret in secrets] == ["destination.tested"] * 3
    assert tables_holding(secrets[0]) == []

    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        announce(world)
        run_jobs()
        assert verify(secrets[-1])["type"] == "stop.placed"
        with pytest.raises(WebhookVerificationError):
            verify(secrets[1])


def test_a_receiver_that_is_gone_is_sent_nothing_more(world, receiver):
    add(world, receiver)
    receiver.answers = [410]

    announce(world)
    run_jobs(allow_failure=True)
    announce(world)

    delivery = Delivery.objects.get(destination__isnull=False)
    assert (delivery.destination.is_active, delivery.status) == (False, "failed")
    page = world.browser("tenant_admin").get(f"/webhooks/{Destination.objects.get().pk}/").text
    assert "This destination is switched off" in page
    assert "410 Gone" in page
    assert faults(world) == set()


def test_admins_hear_each_time_that_a_receiver_is_gone(world, receiver):
    hook, admin = add(world, receiver).json()["id"], world.who("admin")
    unread = Notification.objects.filter(notice__event="destination.gone", read_at=None)

    for _ in range(2):
        receiver.answers = [410]
        announce(world)
        run_jobs(allow_failure=True)
        # Another worker's delivery was under way, and got the same answer.
        switch_off_gone(actor=Actor.system("webhooks", admin.tenant_id), destination_id=hook)

        assert unread.filter(person=admin).count() == 1
        assert not unread.filter(person=world.who("approver")).exists()
        inbox = world.browser("admin").get(reverse("notifications")).text
        assert "The webhook “Hook” was switched off" in inbox

        world.api("admin").patch(f"destinations/{hook}/", {"is_active": True})
        assert not unread.exists()


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_puts_off_the_next_attempt(world, receiver, as_date):
    add(world, receiver)
    wait = http_date(timezone.now().timestamp() + 3 * 3600) if as_date else "10800"
    receiver.answers, receiver.headers = [429], {"Retry-After": wait}

    announce(world)
    run_retries(2)
    assert len(receiver.received) == 1

    run_retries(3)
    assert Delivery.objects.get().status == "delivered"


def test_neither_address_nor_secret_is_readable_in_the_database(world, receiver):
    secret = add(world, receiver).json()["secret"]

    assert tables_holding("T0-hook-password") == tables_holding(secret) == []


def test_a_chat_message_cannot_mention_a_channel(world, receiver):
    add(world, receiver, format="slack")

    announce(world, text="<!channel> asks")
    run_jobs()

    assert receiver.received[0].json()["text"].startswith("&lt;!channel&gt; asks <http")


def test_only_listening_destinations_are_told(world, receiver):
    add(world, receiver, department=world.finance.slug)
    add(world, receiver, events=["stop.lifted"])
    off = add(world, receiver).json()
    world.api("admin").patch(f"destinations/{off['id']}/", {"is_active": False})
    listening = add(world, receiver, events=["stop.placed"]).json()

    announce(world)

    assert str(Delivery.objects.get().destination_id) == listening["id"]


def test_a_change_that_rolls_back_announces_nothing(world, receiver):
    add(world, receiver)
    world.who("agent")

    with transaction.atomic():
        announce(world)
        transaction.set_rollback(True)

    assert run_jobs() == []


def test_a_failure_is_retried_under_the_same_id_and_logged(world, receiver):
    add(world, receiver)
    receiver.answers = [503, 307]

    announce(world)
    run_retries(3)

    [delivery] = world.api("admin").get("deliveries/").json()["results"]
    assert delivery["status"] == "delivered"
    results = [attempt["result"] for attempt in delivery["attempts"]]
    assert results == ["Answered 503.", "Answered 307.", "Answered 204."]
    assert {sent.path for sent in receiver.received} == {"/T0-hook-password"}
    assert len({sent.headers["webhook-id"] for sent in receiver.received}) == 1


def test_a_delivery_that_gave_up_can_be_sent_again(world, receiver):
    add(world, receiver)
    receiver.answers = [500] * 10
    announce(world)
    run_retries(10)
    delivery = Delivery.objects.get(status="failed")

    world.api("admin").post(f"deliveries/{delivery.pk}/retry/")
    run_jobs()

    assert Delivery.objects.get().status == "delivered"


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("http://127.0.0.1:1/hook", 422),
        ("https://127.0.0.1:{port}/hook", 422),
        ("http://localhost:{port}/hook", 422),
        ("{origin}@localhost/hook", 400),
        ("ftp://127.0.0.1:{port}/", 400),
        ("not an address", 400),
    ],
)
def test_an_address_off_the_list_is_refused(world, receiver, url, status):
    reply = add(world, receiver, url=url.format(origin=receiver.origin, port=receiver.server_port))

    assert (reply.status_code, reply.json()["field"]) == (status, "url")
    assert not Destination.objects.exists()


def test_an_origin_taken_off_the_list_gets_nothing_more(world, receiver, monkeypatch):
    add(world, receiver)
    monkeypatch.setenv(SETTING, "")

    announce(world)
    run_jobs(allow_failure=True)

    assert (receiver.received, Delivery.objects.get().status) == ([], "failed")


def test_a_stale_form_does_not_switch_a_destination_back_on(world, receiver):
    row = Destination.objects.get(pk=add(world, receiver).json()["id"])
    browser, path = world.browser("tenant_admin"), reverse("destination", args=[row.pk])
    stale = form_data(browser.get(path), "name") | {"name": "Operations"}
    world.api("tenant_admin").patch(f"destinations/{row.pk}/", {"is_active": False})

    refused = browser.post(path, stale)
    browser.post(path, form_data(refused, "name"))

    row.refresh_from_db()
    assert (refused.status_code, row.name, row.is_active) == (409, "Operations", False)
