"""A form that names a person shows what it found."""

import pytest

from tests.console.compliance.privacy.factories import erase, hold, preview_of
from tests.memory_app.factories import make_card
from tests.sessions_app.factories import make_run


@pytest.mark.parametrize("typed", ["jo_owner ", "JO_OWNER", "jo-owner\u200b", "jo_onwer"])
def test_a_hold_on_nobody_says_so_and_offers_who_was_meant(world, typed):
    make_run(world, "jo_owner"), make_run(world, "someone_else")
    browser = world.browser("tenant_auditor")

    page = browser.post("/holds/new/", {"subject": typed, "reason": "Dispute"}, follow=True)

    assert "it covers nothing yet" in page.text
    assert "Nothing is stored under this identifier" in page.text
    assert "Covers nothing" in browser.get("/holds/").text
    [reply] = world.api("tenant_auditor").get("holds/").json()["results"]
    assert (reply["covers"], [it["subject"] for it in reply["similar"]]) == (0, ["jo_owner"])
    assert f"/subjects/{reply['similar'][0]['id']}/" in page.text
    assert "Did you mean" in browser.post("/subjects/", {"subject": f"{typed}."}).text


def test_a_hold_counts_what_it_covers_and_the_list_names_its_target(world):
    run, card = make_run(world), make_card(world, scope=("user", "bob"))
    auditor = world.api("tenant_auditor")
    targets = [
        {"subject": "alice"},
        {"session_id": run.session_id},
        {"workspace_id": card.workspace_id},
        {"department": "support"},
        {"department": world.finance.slug},
    ]

    placed = [auditor.post("holds/", {"reason": "Dispute", **it}).json() for it in targets]

    hers = 2 + run.events.count() + run.state_checkpoints.count()
    assert [it["covers"] for it in placed] == [hers, hers, 3, hers + 3, 0]
    listed = world.browser("tenant_auditor").get("/holds/").text
    assert "Session with alice" in listed
    assert "User bob" in listed
    assert auditor.post(f"holds/{placed[0]['id']}/release/").json()["covers"] == 0


def test_an_erasure_of_nobody_warns_and_its_certificate_says_so(world):
    make_run(world, "fin_cust")

    preview = preview_of(world, "Fin_Cust")

    page = world.browser("tenant_admin").get(f"/erasures/{preview['id']}/")
    assert (preview["found"], preview["similar"][0]["subject"]) == (0, "fin_cust")
    assert "Nothing is stored under this identifier" in page.text
    assert "nothing was held" in erase(world, "Fin_Cust").certificate
    assert "nothing was held" not in erase(world, "fin_cust").certificate


def test_an_erasures_history_is_in_the_words_of_its_page(world):
    make_run(world)

    page = world.browser("tenant_admin").get(f"/erasures/{erase(world).pk}/").text

    history = page[page.index('class="timeline"') :]
    assert "Audit details" in history
    assert "payload" not in history.lower()
    assert "Memwarden (erasure)" in history


def test_other_spellings_are_offered_even_when_something_was_found(world):
    for name in ("cust_1001", "CUST_1001", "cust_1002"):
        make_run(world, name)
    hold(world, subject="Cust_1001")

    preview = preview_of(world, "cust_1001")

    assert [it["subject"] for it in preview["similar"]] == ["CUST_1001"]
    page = world.browser("tenant_admin").get(f"/erasures/{preview['id']}/")
    assert "also spelled in other ways" in page.text
    assert "Nothing is stored under" not in page.text
