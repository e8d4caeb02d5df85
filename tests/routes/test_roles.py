"""Every route, tried by every role and by every kind of stranger."""

import copy
import pkgutil
from importlib import import_module
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
from django.conf import settings
from django.db import connection, transaction
from django.urls import URLResolver, get_resolver, resolve

from console.core.audit.models import Nature
from console.web.ui.navigation import Menu
from console.web.ui.tags import layout
from tests import routes
from tests.routes.table import AGENTS, FOR_PROGRAMS, OUTSIDERS, Scene
from tests.support.needs import THOROUGH
from tests.world import PERSONAS, World, new_client

TABLES = {
    module.name.removeprefix("rows_"): import_module(f"tests.routes.{module.name}").ROUTES
    for module in pkgutil.iter_modules(routes.__path__)
    if module.name.startswith("rows_")
}
#: It answers 404 to everyone, whatever they ask.
NOT_A_ROUTE = "api_not_found"
#: The second of each pair has every right of the first.
WEAKER = [
    ("viewer", "curator"),
    ("viewer", "approver"),
    ("viewer", "auditor"),
    ("curator", "admin"),
    ("admin", "tenant_admin"),
    ("auditor", "tenant_auditor"),
]


def declared_routes(resolver, prefix=""):
    for entry in resolver.url_patterns:
        pattern = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from declared_routes(entry, pattern)
        elif entry.name != NOT_A_ROUTE:
            methods = getattr(entry.callback, "methods", ["(methods undeclared: use @page)"])
            yield from (f"{method} {pattern}" for method in methods if method != "HEAD")


def test_every_route_has_a_row():
    listed = {
        f"{row.method} {resolve(urlsplit(row.path(lambda _: str(uuid4()))).path).route}"
        for rows in TABLES.values()
        for row in rows
    }
    assert set(declared_routes(get_resolver())) == listed


@pytest.fixture(scope="module")
def one_menu_each():
    """A person's menu is the same on every page, and would take a sixth of the table's time."""
    menus = {}

    def kept(actor, path):
        if actor.id not in menus:
            menus[actor.id] = Menu(actor, path)
        return menus[actor.id]

    with pytest.MonkeyPatch.context() as patch:
        if not THOROUGH:
            patch.setattr(layout, "Menu", kept)
        yield


@pytest.fixture(scope="module")
def cast(django_db_setup, django_db_blocker):
    """Everyone is made once for the whole table, in a transaction that each test nests in."""
    with django_db_blocker.unblock(), transaction.atomic():
        world = World()
        for persona in PERSONAS:
            world.secret(persona)
        yield world, {persona: world.browser(persona).cookies for persona in PERSONAS}
        transaction.set_rollback(True)


@pytest.mark.django_db
@pytest.mark.usefixtures("one_menu_each")
@pytest.mark.parametrize(
    "row",
    [
        pytest.param(row, id=f"{name}: {row.request}")
        for name, rows in TABLES.items()
        for row in rows
    ],
)
def test_route_answers_each_persona_as_its_row_says(cast, row, monkeypatch):
    world, cookies = copy.deepcopy(cast)
    scene = Scene(world, monkeypatch)
    path = row.path(lambda name: str(getattr(getattr(scene, name), "pk", getattr(scene, name))))
    body = row.body(scene) if callable(row.body) else row.body
    listed = str(getattr(scene, row.lists).pk) if row.lists else None
    personas = PERSONAS if THOROUGH else on_the_boundary(row)
    met, shown, before = {}, set(), count_events()

    for persona in personas:
        with transaction.atomic():
            reply = ask(world, cookies, persona, row.method, path, body)
            met[persona] = outcome(reply)
            if met[persona] != "ok":
                assert count_events() == before, f"{persona} was refused, yet something happened"
            elif row.method != "GET" and row.audited:
                assert count_events() > before, f"{persona} left no audit event"
            if listed and listed.encode() in reply.getvalue():
                shown.add(persona)
            transaction.set_rollback(True)

    assert met == {persona: row.expected(persona) for persona in personas}
    assert not shown & OUTSIDERS
    if listed:
        assert shown


def count_events():
    """Refusals apart. In SQL, since it is asked thousands of times."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM audit_envelope WHERE nature != %s", [Nature.REFUSAL])
        return cursor.fetchone()[0]


def on_the_boundary(row):
    """The weakest who are let in and the strongest who are not, which imply the rest."""
    implied = {"deactivated"}  # They are turned away before any route is looked at.
    for weak, strong in WEAKER:
        if row.expected(weak) == row.expected(strong) and not (row.lists and weak in row.allowed):
            implied.add(strong if weak in row.allowed else weak)
    if not AGENTS & row.allowed:
        implied.add("other_agent")
    return [persona for persona in PERSONAS if persona not in implied]


def ask(world, cookies, persona, method, path, body):
    if path.startswith(FOR_PROGRAMS):
        return world.api(persona).request(method, path, body)
    browser = new_client(headers=world.api(persona).headers)
    browser.cookies = cookies[persona]
    return browser.post(path, copy.deepcopy(body) or {}) if method == "POST" else browser.get(path)


def outcome(reply):
    if reply.status_code == 401 or reply.get("Location", "").startswith(f"{settings.LOGIN_URL}?"):
        return "sign in"
    return "ok" if reply.status_code < 400 else reply.status_code
