"""What finding evidence adds to a request, in a short session and in a very long one."""

import json
from functools import partial
from itertools import count
from unittest.mock import patch

import pytest
from django.db import connection

from approvals_app.checks.evidence import Evidence
from tests.approvals_app.factories import make_action, make_policy
from tests.benchmarks.harness import interleave, milliseconds, ratio
from tests.sessions_app.factories import make_run, make_session

ROUNDS = 100
TURNS_A_RUN = 5
CALL = {
    "order_id": "K-100",
    "items": [{"sku": "LAMP-100", "ships": "2030-03-04"}],
    "payment_id": "card_9",
    "amount": 97.5,
    "reason": "damaged",
}


def turn(number):
    """Four messages: a question, a lookup, its result of about 700 bytes, and an answer."""
    order = f"K-{number}"
    items = [
        {"sku": f"{name}-{number}", "name": name.title(), "ships": "2030-03-04", "price": 30 + at}
        for at, name in enumerate(["LAMP", "DESK", "RUG", "SOFA", "SHELF", "CHAIR"])
    ]
    record = {"order_id": order, "status": "delivered", "items": items, "paid_with": "card_9"}
    named = {"name": "get_order", "call_id": f"call_{number}"}
    answer = f"Order {order} was delivered, with six items. Is there anything else I can do? " * 3
    return [
        {"type": "message", "data": {"role": "user", "content": f"What about my order {order}?"}},
        {"type": "tool_call", "data": {**named, "arguments": {"order_id": order}}},
        {"type": "tool_result", "data": {**named, "content": json.dumps(record)}},
        {"type": "message", "data": {"role": "assistant", "content": answer}},
    ]


def session_of(world, messages, *, looked_up_at):
    """The id of its last run. The order in `CALL` is that of turn number `looked_up_at`."""
    session, api = make_session(world, f"user-{messages}-{looked_up_at}"), world.api("agent")
    numbers = [100 if it == looked_up_at else 1000 + it for it in range(messages // 4)]
    for start in range(0, len(numbers), TURNS_A_RUN):
        run = make_run(world, session=session)
        events = [event for it in numbers[start : start + TURNS_A_RUN] for event in turn(it)]
        assert api.post(f"runs/{run.pk}/events/", {"events": events}).status_code < 300
    return run.pk


@pytest.mark.django_db(transaction=True)
def test_evidence(world, table):
    checks = [{"name": "was_delivered", "rule": 'record.status == "delivered"'}]
    make_action(world, "refund", target_type="order", target_id="{order_id}", checks=checks)
    make_policy(world, when='action == "refund"')
    world.who("approver")
    runs = {
        "60 messages": session_of(world, 60, looked_up_at=10),
        "6,000 messages, looked up lately": session_of(world, 6000, looked_up_at=1495),
        "6,000 messages, looked up at the start": session_of(world, 6000, looked_up_at=0),
    }
    api, operations = world.api("agent"), count()

    def ask(run_id):
        body = {"run_id": str(run_id), "operation_id": f"op-{next(operations)}"}
        reply = api.post("approvals/", {**body, "action": "refund", "arguments": CALL})
        assert reply.status_code == 201
        return reply.json()["id"]

    def ask_blind(run_id):
        with patch.object(Evidence, "find"):
            ask(run_id)

    first = interleave({name: lambda it=it: ask(it) for name, it in runs.items()}, 1, warm_up=0)
    for run_id in runs.values():
        found = world.api("approver").get(f"approvals/{ask(run_id)}/evidence/").json()
        assert {each["result"] for each in found["checks"]} == {"pass"}
    if connection.vendor == "postgresql":
        # As autovacuum would have, long before a session grew so long.
        connection.cursor().execute("ANALYZE")

    for name, run_id in runs.items():
        calls = {"blind": partial(ask_blind, run_id), "ours": partial(ask, run_id)}
        took = interleave(calls, ROUNDS)
        note = f"{milliseconds(took['ours'])} against {milliseconds(took['blind'])}"
        note += f"; the session's first took {milliseconds(first[name])}"
        measured, must = ratio(took["ours"], took["blind"]), 1.25 if name == "60 messages" else 1.5
        table.at_most(f"Request with evidence, {name}", measured, must, note=note)
