from console.notifications.models import Notice
from tests.approvals_app.factories import make_request
from tests.approvals_app.helpers import approvers, take_roles_from


def test_requests_are_told_apart_with_no_content_in_what_is_sent(world):
    approvers(world, "bea")
    requests = [make_request(world, action=name) for name in ("wire_money", "close_account")]

    page = world.browser("bea").get("/notifications/").content.decode()

    assert "wire_money" in page
    assert "close_account" in page
    for request in requests:
        notice = Notice.objects.get(object_id=request.pk)
        assert request.pk.hex[-8:] in notice.text
        assert request.action not in f"{notice.text}{notice.data}"


def test_the_inbox_says_nothing_of_a_request_that_is_no_longer_visible(world):
    approvers(world, "bea")
    make_request(world, action="wire_money")
    take_roles_from(world, "bea")

    page = world.browser("bea").get("/notifications/").content.decode()

    assert "asks for approval" in page
    assert "wire_money" not in page
