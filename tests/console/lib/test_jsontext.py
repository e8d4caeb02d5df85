"""Stored digests depend on these spellings, so the quick way must give what Python's own does."""

import json
from collections import OrderedDict
from decimal import Decimal
from uuid import uuid4

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from console.core.access.roles import Right
from console.lib import jsontext

EVERY_CHARACTER = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x11000)]))
FLOATS = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-1e16, 1e16) | st.floats(0, 1)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | FLOATS | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=6,
)
MOVED = OrderedDict(a=1, b=2)
MOVED.move_to_end("a")


def pythons(value, **options):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), **options)


def whole_as_integer(text):
    number = float(text)
    return int(Decimal(text)) if number.is_integer() else number


@settings(max_examples=150, deadline=None)
@given(VALUES)
@example({EVERY_CHARACTER: EVERY_CHARACTER})
@example({"\uffff": 1, "😀": 2, "a": [2**63, -(2**63), 0.1 + 0.2, 0.0011, 999999999999999.9]})
@example([2**64, Right.VIEW, (1, 2), 1e-5, 1e16, -0.0])
@example(Right.VIEW)
@example(MOVED)
def test_stored_and_compared_forms_are_pythons(value):
    normalised = json.loads(pythons(value), parse_float=whole_as_integer)

    assert jsontext.dumps(value) == pythons(value)
    assert jsontext.canonical(value) == pythons(normalised, sort_keys=True)


@pytest.mark.parametrize("value", [float("nan"), float("inf"), uuid4(), {1}])
@pytest.mark.parametrize("spell", [jsontext.dumps, jsontext.canonical])
def test_what_is_not_json_is_refused(spell, value):
    with pytest.raises((TypeError, ValueError)):
        spell({"a": [value]})
