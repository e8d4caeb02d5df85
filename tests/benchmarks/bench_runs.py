"""The figures in docs/figures.md, from a real server: pytest -s tests/benchmarks/bench_runs.py"""

import copy
import re
from statistics import median
from time import perf_counter

import httpx
import pytest

from examples.warehouse.policies import scripted
from examples.warehouse.shift import SKILL, Shift, post

LENGTHS = (10, 100, 1000)
PAIRED_STEPS = 100
PAGE_ROUNDS = 30


@pytest.fixture(scope="module")
def tenant(shared_server):
    return shared_server.provision(
        users=[{"username": "ana", "roles": {"support": ["admin"]}}],
        agents=[{"slug": "keeper", "department": "support", "owner": "ana"}],
    )


def median_seconds(calls, rounds):
    """The calls take turns, so that a busy machine slows them alike."""
    times = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            began = perf_counter()
            call()
            times[name].append(perf_counter() - began)
    return {name: median(each) for name, each in times.items()}


def test_warehouse(tenant):
    agent = tenant.api("keeper")
    skill_id = post(tenant.api("ana"), "skills/", department="support", **SKILL)["id"]
    old = Shift(agent, skill_id, 2 * max(LENGTHS))
    for _ in range(max(LENGTHS)):
        old.step(scripted)
    assert old.last["state"]["shelves"] == old.floor.shelves
    sizes = list(old.context_sizes())

    print("\n| Steps | Tokens served | With full history | Fewer | Last context | With history |")
    for length in LENGTHS:
        served, full = (sum(s[name] for s in sizes[:length]) for name in ("tokens", "with_history"))
        last = sizes[length - 1]
        print(
            f"| {length:,} | {served:,} | {full:,} | {1 - served / full:.0%} "
            f"| {last['tokens']:,} | {last['with_history']:,} |"
        )
    level = [size["tokens"] for size in sizes[600 : max(LENGTHS)]]
    print(f"Context over steps 601 to 1,000: {min(level):,} to {max(level):,} tokens")

    # The same stock and the same orders, but no history.
    young = Shift(agent, skill_id, 2 * max(LENGTHS), copy.deepcopy(old.floor))
    steps = {"old": lambda: old.step(scripted), "young": lambda: young.step(scripted)}
    took = median_seconds(steps, PAIRED_STEPS)
    print(f"A step after 1,000 others, against one of a new run: {took['old'] / took['young']:.2f}")
    print(f"Median step: {took['old'] * 1000:.0f} ms")


def test_opening_a_long_run(tenant):
    agent, paths = tenant.api("keeper"), {}
    event = {"type": "message", "data": {"role": "user", "content": "Where is my order?"}}
    for length in (10, 100, 10_000):
        session = post(agent, "sessions/", user_id="ann")
        run = post(agent, "runs/", session_id=session["id"], goal="Talk")
        for _ in range(0, length, 500):
            post(agent, f"runs/{run['id']}/events/", events=[event] * min(length, 500))
        paths[length] = f"/runs/{run['id']}/"
    paths["end"] = f"{paths[10_000]}?after=9900"

    with httpx.Client(base_url=tenant.server.url, trust_env=False, timeout=60) as browser:
        token = re.search(
            r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/sign-in/").text
        )
        form = {"username": tenant.usernames["ana"], "password": tenant.password}
        browser.post("/sign-in/", data=form | {"csrfmiddlewaretoken": token[1]})
        calls = {
            name: lambda path=path: browser.get(path).raise_for_status()
            for name, path in paths.items()
        }
        took = median_seconds(calls, PAGE_ROUNDS)

    print(f"\nOpening 10,000 events, against 100: {took[10_000] / took[100]:.2f}")
    print(f"The same at their end: {took['end'] / took[100]:.2f}")
    print(f"Against 10, which fill a tenth of a page: {took[10_000] / took[10]:.2f}")
    print(f"Median page: {took[10_000] * 1000:.0f} ms")
