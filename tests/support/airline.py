"""Replays τ-bench's recorded airline conversations (Sierra, MIT) through the API.

    agent, admin = poster(acme.api("helper")), poster(acme.api("ada"))  # or world.api("agent")
    install_sample(admin, "support", policies=False)  # titles, targets and risk levels
    for conversation in conversations()[:20]:
        run, requests = replay(agent, conversation)

Each message becomes one event, and each writing call a request that cites it. Requests stay
pending and the run stays open, unless `on_request` deals with them. `pause=True` ends the replay
at the first request, as a live agent would wait there.
"""

import json
from functools import cache
from itertools import pairwise

import httpx
import yaml

from tests.support.needs import CHECKOUT, shared_data

WRITES = ("book_reservation", "cancel_reservation", "update_reservation_", "send_certificate")


@cache
def conversations():
    return json.loads(shared_data("tau-bench/airline-conversations.json").read_text())


def sample():
    """The catalogue and policies that the manual shows."""
    return yaml.safe_load((CHECKOUT / "examples/airline/approval-policy.yaml").read_text())


def poster(api):
    """`post(path, body)`, giving the JSON of a reply that must be a success."""

    def post(path, body):
        reply = api.post(path, json=body) if isinstance(api, httpx.Client) else api.post(path, body)
        assert reply.status_code < 300, f"{path}: {reply.text}"
        return reply.json()

    return post


def install_sample(post, department, *, policies=True):
    for collection in ("actions", "policies") if policies else ("actions",):
        for body in sample()[collection]:
            post(f"{collection}/", {"department": department, **body})


def calls_in(message):
    """The (action, arguments) of each tool call."""
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    return [(function["name"], json.loads(function["arguments"])) for function in functions]


def writes_of(conversation):
    """Each writing call's action and arguments, and whether the data set counts it as bad.

    It is bad if its tool refused it, or if it is not in the reference of a task that failed.
    """
    messages = conversation["traj"]
    reference = [(it["name"], it["kwargs"]) for it in conversation["info"]["task"]["actions"]]
    return [
        (
            *call,
            reply["content"].startswith("Error")
            or not (conversation["reward"] or call in reference),
        )
        for message, reply in pairwise(messages)
        for call in calls_in(message)
        if call[0].startswith(WRITES)
    ]


def replay(post, conversation, *, on_request=None, pause=False):
    """The run, and its requests as they were first answered."""
    messages = conversation["traj"]
    session = post("sessions/", {"user_id": conversation["info"]["task"]["user_id"]})
    goal = next(message["content"] for message in messages if message["role"] == "user")
    run = post("runs/", {"session_id": session["id"], "goal": goal})
    requests, unsent = [], []
    for position, message in enumerate(messages):
        unsent.append({"id": f"m{position}", "type": _type_of(message), "data": message})
        writes = [call for call in calls_in(message) if call[0].startswith(WRITES)]
        if not writes and position < len(messages) - 1:
            continue
        event = post(f"runs/{run['id']}/events/", {"events": unsent})["results"][-1]
        unsent = []
        for number, (action, arguments) in enumerate(writes):
            asked = {
                "run_id": run["id"],
                # Call ids repeat within a conversation, so the position names the operation.
                "operation_id": f"{position}.{number}",
                "action": action,
                "arguments": arguments,
                "sources": [{"type": "event", "id": event["id"]}],
            }
            requests.append(post("approvals/", asked))
            if on_request:
                on_request(requests[-1])
        if writes and pause:
            break
    return run, requests


def _type_of(message):
    if message["role"] == "tool":
        return "tool_result"
    return "tool_call" if message.get("tool_calls") else "message"
