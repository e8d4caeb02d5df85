"""The long-poll figures in docs/figures.md: pytest -s tests/benchmarks/bench_waiting.py"""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from http.client import HTTPConnection
from statistics import median

import httpx

from tests.support.airline import poster

AGENTS = 200
PAGE = "/runs/"
PAGE_ROUNDS = 20


def hear(tenant, approval_id):
    """Seconds from the decision, before its commit, until the agent has read the reply."""
    headers = {"Authorization": f"Bearer {tenant.keys['helper']}"}
    with closing(HTTPConnection("127.0.0.1", tenant.server.port, timeout=60)) as connection:
        while True:
            connection.request("GET", f"/api/v1/approvals/{approval_id}/?wait=30", headers=headers)
            reply = json.loads(connection.getresponse().read())
            if reply["status"] != "pending":
                assert reply["status"] == "approved", reply
                return time.time() - datetime.fromisoformat(reply["decided_at"]).timestamp()


@contextmanager
def waiting_on(tenant, ids, delays):
    with ThreadPoolExecutor(len(ids)) as pool:
        heard = [pool.submit(hear, tenant, approval_id) for approval_id in ids]
        time.sleep(5)
        yield
        delays += [future.result() for future in heard]


def page_seconds(browser):
    def load():
        began = time.perf_counter()
        browser.get(PAGE).raise_for_status()
        return time.perf_counter() - began

    return [load() for _ in range(PAGE_ROUNDS)]


def test_two_hundred_waiting_agents(server):
    tenant = server.provision(
        users=[{"username": "ana", "roles": {"support": ["approver", "admin"]}}],
        agents=[{"slug": "helper", "department": "support", "owner": "ana"}],
    )
    agent, ana = poster(tenant.api("helper")), poster(tenant.api("ana"))
    ana("actions/", {"department": "support", "name": "refund", "level": "low"})
    session = agent("sessions/", {"user_id": "alice"})
    runs = [agent("runs/", {"session_id": session["id"], "goal": "Wait"}) for _ in range(AGENTS)]

    def ask(name):
        call = {"action": "refund", "arguments": {"amount": 5}}
        asked = [{"run_id": run["id"], "operation_id": name + run["id"], **call} for run in runs]
        return [agent("approvals/", body)["id"] for body in asked]

    def one_by_one(ids):
        for approval_id in ids:
            ana(f"approvals/{approval_id}/decisions/", {"version": 1, "decision": "approve"})

    def in_one_batch(ids):
        ana("approvals/approve/", {"items": [{"id": each, "version": 1} for each in ids]})

    quiet, crowded = [], []
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as browser:
        form = browser.get("/sign-in/").text
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form)[1]
        login = {"username": tenant.usernames["ana"], "password": tenant.password}
        browser.post("/sign-in/", data=login | {"csrfmiddlewaretoken": token})
        for decide in (one_by_one, in_one_batch):
            ids, delays = ask(decide.__name__), []
            quiet += page_seconds(browser)
            with waiting_on(tenant, ids, delays):
                crowded += page_seconds(browser)
                decide(ids)
            quiet += page_seconds(browser)
            print(f"\nDecided {decide.__name__}: heard after {median(delays):.2f} s at the median,")
            print(f"and {max(delays):.2f} s at the most")
    print(f"A page with {AGENTS} waiting, against none: {median(crowded) / median(quiet):.2f}")
