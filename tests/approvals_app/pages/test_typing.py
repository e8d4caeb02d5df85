"""Fast typing and a slow network in Chromium, in both queues; and what is out of view."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from approvals_app.models import Vote
from memory_app.models import CardVersion
from tests.approvals_app.factories import make_request
from tests.memory_app.factories import propose
from tests.sessions_app.factories import make_run


@contextmanager
def slow_network(tab):
    """Replies are held until the block ends."""
    held = []
    tab.page.route("**/*item=*", lambda route: held.append(route))
    yield
    while not held:
        tab.page.wait_for_timeout(10)
    held[0].continue_()
    tab.page.unroute("**/*item=*")
    tab.settled()


def commit(tab):
    tab.page.keyboard.press("Control+Enter")
    tab.settled()


def requests_queue(visit, world):
    for _ in range(4):
        make_request(world)
    tab = visit("/approvals/", user=world.who("approver"))
    return tab, lambda: list(Vote.objects.order_by("pk").values_list("decision", "comment"))


def memory_queue(visit, world):
    for number in range(4):
        propose(world, make_run(world), f"note.{number}", f"Value {number}")
    decided = CardVersion.objects.exclude(reviewer_id=None).order_by("reviewed_at")
    words = {"accepted": "approve", "rejected": "reject"}
    tab = visit("/review/", user=world.who("curator"))
    return tab, lambda: [(words[row.status], row.review_reason) for row in decided.all()]


@pytest.mark.parametrize("open_queue", [requests_queue, memory_queue])
def test_typing_is_never_a_command(visit, world, open_queue):
    tab, decided = open_queue(visit, world)
    typing, note = tab.page.keyboard.type, tab.page.locator("[data-queue-typing]")
    tab.settled()

    typing("achecked")
    with slow_network(tab):
        tab.page.keyboard.press("Control+Enter")
        typing("rb")
    typing("ad")
    tab.page.keyboard.press("Enter")
    typing("and wrong")
    commit(tab)
    expect(note).to_be_visible()
    tab.screenshots(f"typing-{open_queue.__name__}")

    # Text with no choice made, and a whole decision made while the next item loads.
    typing("not at all")
    commit(tab)
    with slow_network(tab):
        typing("jrbad")
        tab.page.keyboard.press("Control+Enter")
    commit(tab)
    assert decided() == [("approve", "checked")]

    # A key that came too early is pressed again. Then a click takes the focus out of the box.
    with slow_network(tab):
        typing("kr")
    typing("rb")
    expect(note).to_be_hidden()
    tab.page.locator(".queue-body").click(position={"x": 3, "y": 3})
    typing("ad")
    commit(tab)

    # Esc gives the shortcuts back, and a click on a choice focuses its box.
    typing("a")
    tab.page.keyboard.press("Escape")
    typing("r")
    expect(tab.page.locator("#choice-reject")).to_be_checked()
    tab.page.locator("label.choice").first.click()
    typing("just right")
    commit(tab)

    assert decided() == [("approve", "checked"), ("reject", "bad"), ("approve", "just right")]


def test_an_edit_is_confirmed_with_its_diff_in_view(visit, world):
    approval = make_request(
        world, arguments={"order": "K-77", **dict.fromkeys("abcdefghijklmno", 1)}
    )
    tab = visit("/approvals/", user=world.who("approver"))
    tab.settled()

    tab.page.keyboard.type("e8")
    with slow_network(tab):
        tab.page.keyboard.press("Control+Enter")
        tab.page.keyboard.press("Control+Enter")

    expect(tab.page.locator(".edit-diff ins")).to_have_text("778")
    expect(tab.page.locator(".edit-diff")).to_be_in_viewport(ratio=0.99)
    assert not approval.votes.exists()
    tab.screenshots("edit-diff")
    tab.page.keyboard.type("agreed")
    commit(tab)

    approval.refresh_from_db()
    assert (approval.arguments["order"], approval.votes.get().comment) == ("K-778", "agreed")
    expect(tab.page.locator("#toasts")).to_contain_text("Approved with your changes.")


def test_the_end_of_a_call_shows_or_a_note_beside_approve_says_that_it_does_not(visit, world):
    for filler in ("\n" * 90, " harmless" * 200 + "\n"):
        make_request(world, arguments={"command": f"echo hi{filler}rm -r reports"})
    make_request(world, arguments={f"line{number}": number for number in range(25)})
    tab = visit("/approvals/", user=world.who("approver"))
    page = tab.page
    note = page.locator(".queue-decide").get_by_text("Part of this call is out of view")

    for is_folded in (False, True):
        tab.settled()
        assert "rm -r reports" in page.locator(".review-arguments").inner_text()
        assert note.is_visible() == is_folded
        tab.screenshots(f"call-end-{is_folded}")
        page.set_viewport_size({"width": 1440, "height": 600 if is_folded else 900})
        page.keyboard.press("j")
    tab.settled()

    expect(note).to_be_visible()
    page.locator(".review-arguments").evaluate("all => all.scrollIntoView(false)")
    expect(note).to_be_hidden()
