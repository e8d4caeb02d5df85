import pytest

from sessions_app.models import Run
from sessions_app.purposes import is_reply
from tests.sessions_app.factories import make_run, make_session
from tests.sessions_app.test_transcript import log, said, turn

REQUEST = "I want to close my savings account"
CONFIRM = "Its balance of 40 will go to your current account. Shall I go ahead?"
DONE = "It is closed. Is there anything else?"


@pytest.mark.parametrize(
    ("request_", "prompt", "message"),
    [
        (REQUEST, CONFIRM, "Yes"),
        (REQUEST, CONFIRM, "Yes, please proceed with closing it. Thank you!"),
        (REQUEST, "Please give me your customer number.", "Sure, my number is C-4471."),
        (REQUEST, "Please give me your address.", "ann@example.com"),
        (
            "Ich möchte mein Sparkonto auflösen",
            "Soll ich es jetzt auflösen?",
            "Ja, bitte tun Sie das.",
        ),
        ("Quiero cerrar mi cuenta de ahorros", "¿Confirma el cierre?", "Sí, adelante, por favor."),
        ("我想注销我的储蓄账户", "确认现在注销吗\uff1f", "是的请继续"),
    ],
)
def test_a_confirmation_or_an_answer_is_a_reply(request_, prompt, message):
    assert is_reply(message, prompt, request_)


@pytest.mark.parametrize(
    ("request_", "prompt", "message", "acted"),
    [
        (REQUEST, DONE, "Block my card", True),
        (REQUEST, "It is closed.", "Block my card", False),
        (REQUEST, DONE, "Could you raise my overdraft limit?", False),
        (REQUEST, DONE, "I moved house last week, so send future paper statements to Leeds", False),
        ("Hello!", "Hello, how can I help?", "Block my card", False),
        (REQUEST, "", "Yes", False),
    ],
)
def test_a_new_request_is_not(request_, prompt, message, acted):
    assert not is_reply(message, prompt, request_, acted=acted)


def test_pages_name_a_reply_by_its_request_and_the_route_keeps_the_goal(world):
    session = make_session(world)
    opener = turn(world, session, REQUEST, said("assistant", "What is your customer number?"))
    turn(world, session, "C-4471", said("assistant", CONFIRM))
    run = turn(world, session, "Yes")

    shown = world.api("agent").get(f"runs/{run.pk}/").json()
    assert (shown["goal"], shown["purpose"]) == ("Yes", REQUEST)
    assert world.browser("viewer").get("/runs/").text.count(REQUEST) == 3
    assert REQUEST in world.browser("viewer").get(f"/runs/{run.pk}/").text

    Run.objects.filter(pk=opener.pk).update(goal=None, masked_goal=None)
    assert world.api("agent").get(f"runs/{run.pk}/").json()["purpose"] == "Yes"


def test_a_goal_that_a_program_worded_stands(world):
    session = make_session(world)
    turn(world, session, REQUEST, said("assistant", CONFIRM))
    run = make_run(world, session=session, goal="Close it")
    log(world, run, said("user", "Yes"))

    run.refresh_from_db()
    assert run.title == "Close it"
