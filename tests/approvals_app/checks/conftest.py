import json

import pytest

from sessions_app.services.events import add_events
from tests.approvals_app.factories import make_action, make_request
from tests.sessions_app.factories import make_run, make_session

ORDER = {
    "order_id": "A-1",
    "customer_id": "c_77",
    "status": "delivered",
    "total": 120,
    "items": [{"sku": "LAMP-3", "name": "Desk lamp", "ships": "2030-03-04"}],
}


class Chat:
    """One session with a shop's agent. Each of the end user's messages starts a run."""

    def __init__(self, world, user_id="alice"):
        self.world, self.session = world, make_session(world, user_id)
        self.run = make_run(world, session=self.session)

    def log(self, *events):
        sent = [{"type": kind, "data": data} for kind, data in events]
        logged = add_events(actor=self.world.actor("agent"), run_id=self.run.pk, events=sent)
        return logged[-1].event

    def user(self, text):
        self.run = make_run(self.world, session=self.session)
        return self.log(("message", {"role": "user", "content": text}))

    def agent(self, text):
        return self.log(("message", {"role": "assistant", "content": text}))

    def tool(self, name, arguments, result, **marks):
        named = {"name": name, "call_id": "call_1"}
        content = result if isinstance(result, str) else json.dumps(result)
        return self.log(
            ("tool_call", {**named, "arguments": arguments}),
            ("tool_result", {**named, "content": content, **marks}),
        )

    def look_up(self, **changes):
        return self.tool("get_order", {"order_id": "A-1"}, ORDER | changes)

    def ask(self, action="refund", **arguments):
        return make_request(self.world, self.run, action, arguments or {"order_id": "A-1"})

    def evidence(self, request, by="approver", query=""):
        reply = self.world.api(by).get(f"approvals/{request.pk}/evidence/{query}")
        assert reply.status_code == 200, reply.text
        return reply.json()

    def results(self, request):
        return {each["name"]: each["result"] for each in self.evidence(request)["checks"]}

    def origins(self, request):
        return {each["path"]: each["origin"] for each in self.evidence(request)["values"]}


@pytest.fixture
def chat(world):
    return Chat(world)


@pytest.fixture
def refund(world):
    """Describes the refund action, with whatever else a test says of it."""

    def describe(**said):
        return make_action(world, "refund", target_type="order", target_id="{order_id}", **said)

    describe()
    return describe
