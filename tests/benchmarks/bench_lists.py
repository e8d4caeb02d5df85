"""Lists at a million rows: DATABASE_URL=… pytest -s tests/benchmarks/bench_lists.py

The first run builds two databases on that server, `memwarden_bench_100000` and
`memwarden_bench_1000000`. Later runs use them again; drop them when you are done.
"""

from statistics import median

import pytest
from django.core.paginator import Paginator
from django.db import connection, transaction
from django.db.models import Prefetch
from guardian.shortcuts import get_objects_for_user

from console.compliance.privacy.services.erasures import preview_erasure
from console.core.access.actors import Actor
from console.core.access.models import Person
from console.core.access.permissions import share_codename
from console.core.access.roles import Right
from console.db.paging import DEFAULT_LIMIT
from console.identity.organisation.services.people import create_person
from memory_app.filters import filter_cards
from memory_app.listing import page_of_cards
from memory_app.models import Card, CardUserPermission, CardVersion, Status, Workspace
from memory_app.selectors import WAITING
from tests.benchmarks.harness import interleave, milliseconds, ratio
from tests.benchmarks.scale.databases import Database
from tests.benchmarks.scale.filling import sql
from tests.benchmarks.scale.screens import Reader, addresses

CARDS = 1_000_000
GRANTED = {"few": "20 grants", "many": "2,500 grants", "former": "old rows only"}
READERS = {"wide": "whole tenant", "narrow": "one department", "old": "old rows only"}
MUST, AIM = 2, 1.2
PREVIEW_SECONDS = 3


@pytest.fixture(scope="module")
def databases(django_db_blocker):
    if connection.vendor != "postgresql":
        pytest.skip("Set DATABASE_URL to a PostgreSQL server.")
    with django_db_blocker.unblock():
        both = {"tenth": Database(CARDS // 10), "whole": Database(CARDS)}
        yield both
        for database in both.values():
            database.connection.close()


@pytest.mark.parametrize("subject", ["customer-24950", "customer-17", "margaret"])
def test_erasure_preview(databases, table, subject):
    """It searches all content. `margaret` has no digit or sign that could be looked for first."""
    with databases["whole"].in_use():
        admin = Person.objects.get(username="wide")

        @transaction.atomic
        def preview():
            preview_erasure(actor=Actor.of(admin), subject=subject, reason="Asked")
            transaction.set_rollback(True)

        took = interleave({"preview": preview}, rounds=3)["preview"]
    share = ratio(took, [PREVIEW_SECONDS] * len(took))
    work = f"Erasure preview of {subject}, against {PREVIEW_SECONDS} s"
    table.at_most(work, share, 1, note=milliseconds(took))


@pytest.mark.parametrize("name", GRANTED)
def test_card_list_against_guardian(databases, table, name):
    """The first page, which is the best case for OFFSET, as models with what the list shows."""
    with databases["whole"].in_use():
        person = Person.objects.get(username=name)
        twin = _granted_card_by_card(person)

        def ours():
            return page_of_cards(Actor.of(person), {}).rows

        def stock():
            return _numbered_page(get_objects_for_user(twin, "memory_app.view_card", Card))

        def by_workspace():
            workspaces = get_objects_for_user(person, "memory_app.view_workspace", Workspace)
            return _numbered_page(Card.objects.filter(workspace__in=workspaces))

        calls = {"ours": ours, "stock": stock, "by workspace": by_workspace}
        peers = ("stock", "by workspace")
        visible = filter_cards(Actor.of(person)).count()
        assert len(ours()) == DEFAULT_LIMIT
        for peer in peers:
            assert calls[peer]() == (ours(), visible)
        took = interleave(calls, rounds=7, warm_up=8)

    work = f"Card list, {GRANTED[name]}"
    for peer in peers:
        faster = ratio(took[peer], took["ours"])
        note = f"{milliseconds(took['ours'])} against {milliseconds(took[peer])}; {visible:,} seen"
        if peer == "stock":
            table.at_least(f"{work}, against stock guardian", faster, 10, aim=50, note=note)
        else:
            table.show(f"{work}, against guardian's grants on workspaces", faster, note=note)


@pytest.mark.parametrize("name", READERS)
def test_every_list_against_a_tenth(databases, table, name):
    """Through the middleware, the view and the template, with no socket."""
    readers = {}
    for size, database in databases.items():
        with database.in_use():
            readers[size] = Reader(name, database.finish)

    slower, notes = {}, {}
    for address in addresses(name):
        calls = {
            size: databases[size].in_use()(reader.opener(address))
            for size, reader in readers.items()
        }
        # This warms both up. A page that the tenth cannot fill is slower for its rows alone.
        tenth, whole = (len(call().content) for call in calls.values())
        took = interleave(calls, rounds=3, warm_up=0)
        # Three rounds settle a plain case. One near the limit gets more, and all of them count.
        if ratio(took["whole"], took["tenth"]).high > 0.8 * MUST:
            more = interleave(calls, rounds=8, warm_up=0)
            took = {size: took[size] + more[size] for size in took}
        slower[address] = ratio(took["whole"], took["tenth"])
        notes[address] = f"{milliseconds(took['whole'])} against {milliseconds(took['tenth'])}"
        notes[address] += f", for {whole / tenth:.1f}× the bytes"
        print(f"{name} {address}: {slower[address]}, {notes[address]}")

    work = f"{len(slower)} screens at ten times the rows, {READERS[name]}"
    middles = [each.median for each in slower.values()]
    within = f"{sum(each <= AIM for each in middles)} within the aim"
    table.at_most(f"{work}: median", ratio(median(middles), 1), MUST, aim=AIM, note=within)
    worst, *others = sorted(slower, key=lambda address: -slower[address].median)
    table.at_most(f"{work}: worst", slower[worst], MUST, aim=AIM, note=f"{worst} {notes[worst]}")
    for address in others:
        if slower[address].median > MUST:
            table.at_most(f"  and {address}", slower[address], MUST, aim=AIM, note=notes[address])


def _numbered_page(cards):
    waiting = Prefetch("versions", CardVersion.objects.filter(WAITING), to_attr="proposals")
    rows = cards.exclude(status=Status.ERASED).select_related("workspace", "department", "current")
    page = Paginator(rows.prefetch_related(waiting).order_by("-id"), DEFAULT_LIMIT).page(1)
    return list(page), page.paginator.count


def _granted_card_by_card(person):
    """Someone with a row in guardian's direct table for each card that `person` sees."""
    username = f"{person.username}-by-card"
    twin = Person.objects.filter(username=username).first() or create_person(
        actor=Actor.system("benchmark", person.tenant_id), username=username
    )
    if not CardUserPermission.objects.filter(user=twin).exists():
        seen, parameters = filter_cards(Actor.of(person)).values("pk").query.sql_with_params()
        table = CardUserPermission._meta.db_table
        sql(
            f"INSERT INTO {table} (user_id, permission_id, content_object_id) "
            f"SELECT %s, p.id, seen.pk FROM auth_permission p, ({seen}) seen WHERE codename = %s",
            [twin.pk, *parameters, share_codename(Card, Right.VIEW)],
        )
        sql(f"VACUUM ANALYZE {table}")
    return twin
