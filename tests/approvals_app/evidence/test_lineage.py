"""A request had a card in view only if its run was served the card in time."""

from memory_app.serving.lineage import lineage_of
from memory_app.serving.services import serve_context
from tests.approvals_app.factories import claim, make_request, vote
from tests.memory_app.factories import make_card
from tests.sessions_app.factories import make_run


def test_what_ran_or_ended_before_the_card_was_served_is_left_out(world):
    run, idle = make_run(world), make_run(world, "bob")
    claim(world, vote(world, make_request(world, run)))
    vote(world, make_request(world, run), "reject")
    asked_before = vote(world, make_request(world, run))
    waiting = make_request(world, run)
    make_request(world, idle)
    card = make_card(world)
    serve_context(actor=world.actor("agent"), run_id=run.pk)
    claim(world, asked_before)

    lineage = lineage_of(world.actor("curator"), card)

    assert [action.id for action in lineage.executed] == [asked_before.pk]
    assert [action.id for action in lineage.not_executed] == [waiting.pk]
    listed = world.api("auditor").get(f"approvals/?card={card.pk}").json()["results"]
    assert {it["id"] for it in listed} == {str(asked_before.pk), str(waiting.pk)}


def test_a_later_run_that_asked_again_brings_what_it_was_served(world):
    first = make_run(world)
    request = make_request(world, first, operation_id="pay")
    make_request(world, first, operation_id="other")
    card = make_card(world)
    second = make_run(world, session=first.session)
    serve_context(actor=world.actor("agent"), run_id=second.pk)
    make_request(world, second, operation_id="pay")

    assert [action.id for action in lineage_of(world.actor("curator"), card).actions] == [
        request.pk
    ]
