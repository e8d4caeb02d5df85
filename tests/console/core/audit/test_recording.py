import json

import pytest
from django.db import DatabaseError, connection

from console.core.access.models import Department, Grant
from console.core.access.roles import Right
from console.core.audit.committing import committed_state
from console.core.audit.models import Envelope, Nature
from console.core.audit.services import commitment, record
from console.identity.organisation.services.grants import grant_role
from console.identity.organisation.services.tenants import rename_department
from console.lib import jsontext


@pytest.mark.parametrize("table", ["audit_envelope", "audit_payload"])
def test_change_rolls_back_when_its_event_cannot_be_written(transactional_db, world, table):
    admin, viewer, support = world.actor("admin"), world.who("viewer"), world.support
    counts = Envelope.objects.count(), Grant.objects.count()

    def full_disk(execute, sql, *arguments):
        if sql.startswith(f'INSERT INTO "{table}"'):
            raise DatabaseError("disk full")
        return execute(sql, *arguments)

    with connection.execute_wrapper(full_disk):
        with pytest.raises(DatabaseError):
            rename_department(actor=admin, department_id=support.pk, name="Care")
        with pytest.raises(DatabaseError):
            grant_role(actor=admin, role="approver", department_id=support.pk, person_id=viewer.pk)

    assert Department.objects.get(pk=support.pk).name == "Support"
    assert not world.actor("viewer").rights.anywhere(Right.DECIDE)
    assert (Envelope.objects.count(), Grant.objects.count()) == counts


def test_event_outside_a_transaction_is_refused(transactional_db, world):
    with pytest.raises(RuntimeError):
        record("access.department.changed", actor=world.system, target=world.support)


def test_envelope_commits_to_payload_and_state_without_holding_them(world):
    department = rename_department(
        actor=world.actor("admin"), department_id=world.support.pk, name="Zebra"
    )

    event = Envelope.objects.latest("id")
    body, salt = json.loads(event.body), event.payload.salt
    assert "Zebra" not in event.body
    assert event.body == json.dumps(body, sort_keys=True, separators=(",", ":"))
    assert body["payload"] == commitment(salt, "payload", event.payload.body)
    assert body["state"] == commitment(
        salt, "state", jsontext.canonical(committed_state(department))
    )


def test_change_to_the_same_value_leaves_no_event(world):
    admin = world.actor("admin")
    count = Envelope.objects.count()

    rename_department(actor=admin, department_id=world.support.pk, name="Support")

    assert Envelope.objects.count() == count


def test_refusal_is_recorded(world):
    assert world.api("viewer").get("audit/").status_code == 403

    refusal = Envelope.objects.get(nature=Nature.REFUSAL)
    assert refusal.actor_id == world.who("viewer").pk
