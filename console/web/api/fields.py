"""Serializer fields that refuse what DRF's own would quietly convert."""

import re
from copy import copy, deepcopy
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from console.db.base import as_id
from console.lib import jsontext
from console.lib.errors import Invalid

NO_SUCH_ID = UUID(int=0)
LARGEST_INTEGER = 2**31 - 1
RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)", re.ASCII)
#: Options of a field that may be left out or null, and of one that may only be left out.
OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}
OMITTABLE: dict[str, Any] = {"required": False}


class Shape(serializers.Serializer[Any]):
    """Unknown fields are refused."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError({"non_field_errors": ["Expected a JSON object."]})
        if unknown := [name for name in data if name not in self.fields]:
            known = ", ".join(self.fields) or "none"
            raise serializers.ValidationError(
                {name: [f"Unknown field. The fields are: {known}."] for name in unknown[:20]}
            )
        valid, faults = {}, {}
        for name, field, always, check in self._steps:
            if always or name in data:
                try:
                    value = field.run_validation(data.get(name, serializers.empty))
                    if name not in data:
                        value = deepcopy(value)  # every request meets the same default
                    valid[field.source] = check(value) if check else value
                except serializers.ValidationError as error:
                    faults[name] = error.detail
        if faults:
            raise serializers.ValidationError(faults)
        return valid

    def run_validators(self, value: Any) -> None:
        if self.validators:
            super().run_validators(value)

    @cached_property
    def _steps(self) -> list[tuple[str, Any, bool, Any]]:
        """DRF's own loop spends longer on the fields that were left out than on those sent."""
        return [
            (
                name,
                field,
                field.required or field.default is not serializers.empty,
                getattr(self, f"validate_{name}", None),
            )
            for name, field in self.fields.items()
        ]


class Sparse(Shape):
    """Null for an optional field means the same as leaving it out."""

    #: The fields in which null is a value of its own.
    nullable: tuple[str, ...] = ()

    def to_internal_value(self, data: Any) -> Any:
        sent = super().to_internal_value(data).items()
        return {name: value for name, value in sent if value is not None or name in self.nullable}


NESTED = (serializers.BaseSerializer, serializers.ListField, serializers.DictField)


class Out(serializers.Serializer[Any]):
    # An object in a reply; `self.context["actor"]` is the caller. A docstring would be published.

    #: Its admins get it unmasked. The route must give the row itself.
    is_setting = False

    def get_fields(self) -> dict[str, Any]:
        """DRF would construct each field again for every reply, which only a nested one needs."""
        return {
            name: deepcopy(it) if isinstance(it, NESTED) else copy(it)
            for name, it in self._declared_fields.items()
        }


class Text(serializers.CharField):
    """A string, kept exactly."""

    def __init__(self, max_length: int = 2000, **options: Any) -> None:
        super().__init__(max_length=max_length, trim_whitespace=False, **options)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError("Expected a string.")
        if not self.allow_blank and not data.strip():
            self.fail("blank")
        return data


class Name(Text):
    """A caller's own identifier: a key, an end user's id, an operation's id."""

    def __init__(self, max_length: int = 255, **options: Any) -> None:
        super().__init__(max_length, **options)


@extend_schema_field({"type": "string"})
class Id(serializers.Field[Any, Any, Any, Any]):
    """One of our ids. They are opaque, so a malformed one is simply one that nothing has."""

    def to_internal_value(self, data: Any) -> UUID:
        if not isinstance(data, str):
            raise serializers.ValidationError("Expected an id, as a string.")
        return as_id(data) or NO_SUCH_ID

    def to_representation(self, value: Any) -> str:
        return str(value)


class Choice(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str) or data not in self.choices:
            raise serializers.ValidationError(f"Choose one of: {', '.join(self.choices)}.")
        return data


class Integer(serializers.IntegerField):
    def __init__(
        self, min_value: int = 0, max_value: int = LARGEST_INTEGER, **options: Any
    ) -> None:
        super().__init__(min_value=min_value, max_value=max_value, **options)

    def to_internal_value(self, data: Any) -> int:
        number = _spelled(self, data)
        if isinstance(number, float) and number.is_integer():
            number = int(number)
        if type(number) is not int:
            raise serializers.ValidationError("Expected a whole number.")
        return number


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = _spelled(self, data)
        if type(number) not in (int, float):
            raise serializers.ValidationError("Expected a number.")
        return super().to_internal_value(number)


class Boolean(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        value = _spelled(self, data)
        if not isinstance(value, bool):
            raise serializers.ValidationError("Expected true or false.")
        return value


class Time(serializers.DateTimeField):
    def __init__(self, **options: Any) -> None:
        super().__init__(default_timezone=UTC, **options)

    def to_internal_value(self, value: Any) -> datetime:
        if not isinstance(value, str) or not RFC_3339.fullmatch(value):
            raise serializers.ValidationError(
                "Expected an RFC 3339 time with its offset, such as 2030-01-31T09:00:00Z."
            )
        try:
            moment = datetime.fromisoformat(value.upper())
        except ValueError as error:
            raise serializers.ValidationError(f"No such time: {error}.") from None
        # Near year 1 or 9999, showing the time in a reader's zone would overflow.
        if not 1000 <= moment.year <= 9998:
            raise serializers.ValidationError("The year must be from 1000 to 9998.")
        return moment.astimezone(UTC)


@extend_schema_field({})
class Json(serializers.Field[Any, Any, Any, Any]):
    """Any JSON value. Pass `allow_null=True` to include null."""

    def to_internal_value(self, data: Any) -> Any:
        return data

    def to_representation(self, value: Any) -> Any:
        return value


@extend_schema_field({"type": "object", "additionalProperties": True})
class JsonObject(Json):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Expected a JSON object.")
        return data


class List(serializers.ListField):
    """A list of `child`, which may be a `Shape`. In a query string, repeat the parameter."""

    def __init__(self, child: Any, max_length: int = 500, **options: Any) -> None:
        super().__init__(child=child, max_length=max_length, **options)

    def to_internal_value(self, data: Any) -> list[Any]:
        if not isinstance(data, list):
            raise serializers.ValidationError("Expected a list.")
        if self.max_length is not None and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().to_internal_value(data)


class ReasonIn(Shape):
    reason = Text(required=False, allow_blank=True)


class RecordOut(Out):
    id = Id()
    created_at = Time()


def _spelled(field: serializers.Field[Any, Any, Any, Any], data: Any) -> Any:
    """In a query string, numbers and booleans arrive as their JSON spelling."""
    if not (isinstance(data, str) and field.context.get("in_query")):
        return data
    try:
        return jsontext.loads(data)
    except Invalid:
        return data
