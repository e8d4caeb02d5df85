import httpx
import pytest

from memwarden_client import errors
from memwarden_client.connection import Connection


def test_a_database_that_stays_away_is_waited_for_and_then_named():
    away = httpx.Response(503, json={"code": "database_unavailable"}, headers={"Retry-After": "2"})
    flow = Connection("http://127.0.0.1", "key", timeout=1, retries=1).post("sessions/")

    first = next(flow)
    assert flow.send(away).seconds >= 2
    assert next(flow).headers["Idempotency-Key"] == first.headers["Idempotency-Key"]
    with pytest.raises(errors.Unreachable, match="cannot reach its database"):
        flow.send(away)
