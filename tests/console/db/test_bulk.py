from copy import copy
from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from django.db import IntegrityError, transaction
from django.utils.crypto import salted_hmac

from console.core.access.models import Agent
from console.core.audit.services import tag_of
from console.db.base import new_id
from console.db.bulk import insert_all, new_row, update_row
from sessions_app.models import Run
from tests.sessions_app.factories import make_run


def copies(world, *slugs, **fields):
    rows = [Agent.objects.get(pk=world.who("agent").pk) for _ in slugs]
    for row, slug in zip(rows, slugs, strict=True):
        vars(row).update(id=new_id(), slug=slug, **fields)
    return rows


def stored(row):
    return {name: it for name, it in vars(row).items() if name != "_state"}


def test_rows_read_back_exactly(world):
    rows = copies(
        world, "a", "b", name="100% '中文' \\ \"😀\"", projects=["x\0", 10**30, 1.0, None]
    )

    insert_all(rows)

    assert [stored(Agent.objects.get(pk=row.pk)) for row in rows] == [stored(row) for row in rows]


def test_only_the_named_fields_of_a_row_that_exists_change(world):
    old, new = copies(world, "old", "new", name="Before")
    insert_all([old])
    old.name, old.slug = "After", "renamed"

    with pytest.raises(IntegrityError), transaction.atomic():
        insert_all([old])
    insert_all([old, new], update=("name",))

    found = Agent.objects.filter(pk__in=[old.pk, new.pk]).values_list("slug", "name")
    assert dict(found) == {"old": "After", "new": "Before"}


@pytest.mark.parametrize("span", [timedelta(0), timedelta(400, 1, 1), -timedelta(microseconds=1)])
def test_times_spans_and_decimals_are_inserted_and_updated_exactly(world, span):
    first = Run.objects.get(pk=make_run(world).pk)
    # Before standard time, most zones' offsets had seconds.
    at = datetime.fromisoformat("0999-03-01T01:02:03.000004+08:05:43")
    vars(first).update(time_paused=span, cost=Decimal("1E-9"), ended_at=at, state={"a": "\0"})
    second = copy(first)
    second.id = new_id()

    assert update_row(first)
    insert_all([second])

    for row in (first, second):
        assert stored(Run.objects.get(pk=row.pk)) == stored(row)


def test_an_update_sets_only_what_is_named_and_only_while_its_condition_holds(world):
    row, other = copies(world, "old", "other", name="Before")
    insert_all([row, other])
    row.name, row.slug = "After", "renamed"

    assert not update_row(row, ["slug"], name="After")
    assert update_row(row, ["name"], name="Before")
    assert not update_row(*copies(world, "missing"))

    found = Agent.objects.filter(pk__in=[row.pk, other.pk]).values_list("slug", "name")
    assert dict(found) == {"old": "After", "other": "Before"}


def test_a_quickly_made_row_is_what_the_model_would_make():
    first, second = new_row(Agent, slug="a"), new_row(Agent, slug="a")
    usual = Agent(slug="a", id=first.pk, created_at=first.created_at)

    assert (stored(first), first._state.adding) == (stored(usual), True)
    assert first.pk != second.pk
    assert first.projects is not second.projects
    with pytest.raises(TypeError, match="owner"):
        new_row(Agent, owner=None)


def test_a_copy_of_a_row_goes_its_own_way(world):
    row = Agent.objects.select_related("owner").only("slug", "owner").get(pk=world.who("agent").pk)
    twin = copy(row)
    row.slug, row.owner = "other", world.who("admin")

    assert (twin.slug, twin.owner.username, twin.projects) == ("agent", "owner", ["apollo"])
    assert not twin._state.adding


def test_tags_are_djangos_salted_hmac_under_the_present_key(settings):
    for settings.SECRET_KEY in ("one", "另一个"):
        expected = salted_hmac("console.audit.envelope", "文", algorithm="sha256").hexdigest()
        assert tag_of("envelope", "文") == expected[:32]
