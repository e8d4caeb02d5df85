"""JSON that is kept exactly or refused, alike on every database."""

import hashlib
import json
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

import orjson
from django.utils.translation import gettext_noop

from console.lib.errors import Invalid

MAX_DEPTH = 64
# Converting digits takes quadratic time, so one number could otherwise occupy a worker.
MAX_DIGITS = 50_000
sys.set_int_max_str_digits(MAX_DIGITS)
#: Values of exactly these types are spelled as they are. Testing for them first spares a call.
SIMPLE = frozenset({str, int, bool, type(None)})

Path = tuple[str | int, ...]

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
_SORTING = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), sort_keys=True
)
_SPELL_OTHERS = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME


@dataclass(frozen=True)
class _Fault:
    """Stands where the parser met something unkeepable, until `check` finds its path."""

    reason: str


def loads(text: str | bytes, *, field: str = "") -> Any:
    """Parse untrusted JSON, refusing whatever could not be given back exactly."""
    try:
        value = json.loads(
            text.decode() if isinstance(text, bytes) else text,
            parse_float=_parse_float,
            parse_int=_parse_int,
            parse_constant=lambda name: _Fault(
                gettext_noop("%(name)s is not a JSON number.") % {"name": name}
            ),
            object_pairs_hook=_parse_object,
        )
    except RecursionError:
        raise _too_deep(field) from None
    except ValueError as error:
        raise Invalid(
            gettext_noop("This is not valid JSON in UTF-8: %(error)s.") % {"error": error},
            code="malformed_json",
            field=field or None,
        ) from None
    check(value, field=field)
    return value


def check(value: Any, *, field: str = "", depth: int = 0) -> None:
    """Refuse a value that JSON text cannot hold, naming the path to the fault."""
    if isinstance(value, str):
        if not value.isascii() and not _is_unicode(value):
            raise Invalid(
                gettext_noop("The text holds half of a surrogate pair."), field=field or None
            )
    elif isinstance(value, dict | list | tuple):
        if depth >= MAX_DEPTH:
            raise _too_deep(field)
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(value, dict) and not (isinstance(name, str) and _is_unicode(name)):
                raise Invalid(gettext_noop("A key is not valid text."), field=field or None)
            check(member, field=f"{field}.{name}" if field else str(name), depth=depth + 1)
    elif isinstance(value, _Fault):
        raise Invalid(value.reason, field=field or None)
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise Invalid(
                gettext_noop("%(value)s is not a JSON number.") % {"value": value},
                field=field or None,
            )
    elif not (value is None or isinstance(value, int)):
        raise Invalid(
            gettext_noop("JSON cannot hold a %(kind)s.") % {"kind": type(value).__name__},
            field=field or None,
        )


def dumps(value: Any) -> str:
    """The stored form: compact, with key order and the spelling `1.0` kept."""
    return _quickly(value) or _ENCODER.encode(value)


def canonical(value: Any) -> str:
    """The compared form: keys sorted, and `1.0` spelled `1`."""
    return _quickly(value, orjson.OPT_SORT_KEYS) or _SORTING.encode(_normalised(value))


def for_sending(value: Any, spell: Callable[[Any], str]) -> bytes:
    """Several times quicker than `dumps`, but an exponent may be spelled otherwise.

    Ids become their text, and `spell` gives that of whatever else JSON has no place for.
    """

    def other(it: Any) -> str:
        if isinstance(it, float | tuple):
            raise TypeError
        return spell(it)

    try:
        return orjson.dumps(value, other, _SPELL_OTHERS)
    except TypeError:
        # An integer past 64 bits, a key that is not text, or a subclass that orjson does not know.
        options: Any = {"ensure_ascii": False, "allow_nan": False, "separators": (",", ":")}
        return json.dumps(value, default=spell, **options).encode()


def same(left: Any, right: Any) -> bool:
    """Unlike `==`, this tells `true` from `1`."""
    if type(left) in SIMPLE and type(left) is type(right):
        return bool(left == right)
    return canonical(left) == canonical(right)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def size(value: Any) -> int:
    """Bytes in the stored form."""
    return len(dumps(value).encode())


def leaves(value: Any, path: Path = (), *, empty: bool = False) -> Iterator[tuple[Path, Any]]:
    """All that is not an object or a list, with its path. With `empty`, `{}` and `[]` too."""
    if isinstance(value, dict | list) and (value or not empty):
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(member, (*path, name), empty=empty)
    else:
        yield path, value


def _quickly(value: Any, options: int = 0) -> str | None:
    """orjson's text, where it is the same as Python's. Stored digests depend on that."""
    try:
        return orjson.dumps(value, None, options).decode() if _is_ordinary(value) else None
    except TypeError:
        return None  # An integer past 64 bits, or a key that is not text.


def _is_ordinary(value: Any) -> bool:
    """Whether it is all JSON, and each float is a fraction that is spelled without an exponent."""
    if type(value) is dict:
        value = value.values()
    elif type(value) is float:
        return 0.001 < abs(value) < 1e15 and not value.is_integer()
    elif type(value) is not list:
        return isinstance(value, (str, int)) or value is None
    for member in value:  # noqa: SIM110 - `all` takes twice as long
        if type(member) not in SIMPLE and not _is_ordinary(member):
            return False
    return True


def _normalised(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            name: member if type(member) in SIMPLE else _normalised(member)
            for name, member in value.items()
        }
    if isinstance(value, list | tuple):
        return [_normalised(member) for member in value]
    if isinstance(value, float) and value.is_integer():
        return int(Decimal(repr(value)))
    return value


def _parse_float(text: str) -> float | _Fault:
    number = float(text)
    try:
        if math.isfinite(number) and Decimal(repr(number)) == Decimal(text):
            return number
    except InvalidOperation:
        pass
    return _Fault(gettext_noop("This number would lose digits in a double. Send it as a string."))


def _parse_int(text: str) -> int | _Fault:
    try:
        return int(text)
    except ValueError:
        return _Fault(
            gettext_noop("An integer may have at most %(most)s digits.")
            % {"most": f"{MAX_DIGITS:,}"}
        )


def _parse_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        members[name] = (
            _Fault(gettext_noop("This key appears more than once.")) if name in members else value
        )
    return members


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _too_deep(field: str) -> Invalid:
    return Invalid(
        gettext_noop("JSON may nest at most %(most)s levels deep.") % {"most": MAX_DEPTH},
        code="too_deep",
        field=field.split(".")[0] or None,
    )
