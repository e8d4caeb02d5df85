import runpy
from contextlib import closing

import pytest
from django.db import DataError, IntegrityError, InternalError, connection, connections, transaction

from console import settings
from console.core.access.models import Agent, Tenant
from console.db.bulk import insert_all
from console.db.prepared import fixed_cursor, prepared

on_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="Needs PostgreSQL")


@prepared
def agents_named(tenant_id, slug):
    agents = Agent.objects.filter(tenant=tenant_id).select_related("owner").order_by("slug")
    return agents if slug is None else agents.filter(slug=slug)


def test_each_call_uses_its_own_arguments(world, django_assert_num_queries):
    first, second, tenant = world.who("agent"), world.who("other_agent"), world.tenant.pk

    assert agents_named(tenant, "agent") == [first]
    assert agents_named(tenant, "other_agent") == [second]
    assert agents_named(tenant, None) == [first, second]
    assert agents_named(tenant, "' OR 1=1 --") == agents_named(world.rival.pk, "agent") == []
    with django_assert_num_queries(1):
        [found] = agents_named(tenant, "agent")
        read = found.projects, found.created_at, found.owner.username
    assert read == (["apollo"], first.created_at, "owner")


def test_rows_may_be_the_tuples_of_a_union(world):
    agent = world.who("agent")

    @prepared
    def names(tenant_id):
        agents = Agent.objects.filter(tenant=tenant_id).values_list("slug", "pk")
        return agents.union(Tenant.objects.filter(pk=tenant_id).values_list("slug", "pk"))

    assert sorted(names(agent.tenant_id)) == [("acme", agent.tenant_id), ("agent", agent.pk)]
    assert names(world.rival.pk) == [("rival", world.rival.pk)]


def test_an_argument_that_is_changed_on_the_way_is_refused(db):
    agents = prepared(lambda slug: Agent.objects.filter(slug=slug.upper()))

    with pytest.raises(ValueError, match="unchanged"):
        agents("agent")


def test_constants_stay_beside_the_arguments(world):
    first, second = world.who("agent"), world.who("other_agent")
    Agent.objects.filter(pk=second.pk).update(name="100% %s 'sure'")
    others = prepared(
        lambda tenant: Agent.objects.exclude(name="100% %s 'sure'").filter(tenant=tenant)
    )

    assert others(world.tenant.pk) == [first]


@on_postgresql
def test_text_is_never_cut_short_at_a_nul(world):
    with pytest.raises(DataError):
        agents_named(world.who("agent").tenant_id, "agent\0 and more")


@on_postgresql
@pytest.mark.parametrize(("setting", "kept"), [("true", 1), ("false", 0)])
def test_the_server_keeps_only_fixed_statements_and_only_if_the_setting_allows(
    db, monkeypatch, setting, kept
):
    monkeypatch.setenv("MEMWARDEN_DATABASE_PREPARE", setting)
    options = runpy.run_path(settings.__file__)["DATABASES"]["default"]["OPTIONS"]
    own = type(connections["default"])(
        {**connection.settings_dict, "OPTIONS": {**options, "pool": None}}
    )
    monkeypatch.setattr("console.db.prepared.connection", own)

    with closing(own), fixed_cursor() as fixed, own.cursor() as ordinary:
        for number in range(10):
            fixed.execute("SELECT %s::integer", [number])
            ordinary.execute("SELECT count(*) FROM pg_prepared_statements")
        assert (fixed.fetchone(), ordinary.fetchone()) == ((9,), (kept,))


@on_postgresql
def test_an_error_arises_at_its_statement_and_if_swallowed_still_stops_the_commit(transactional_db):
    after_commit = []

    @transaction.atomic
    def write():
        transaction.on_commit(lambda: after_commit.append(True))
        tenant = Tenant(slug="acme")
        insert_all([tenant])
        with pytest.raises(IntegrityError):
            insert_all([tenant])

    with pytest.raises(InternalError, match="cannot commit"):
        write()
    assert (Tenant.objects.count(), after_commit) == (0, [])
