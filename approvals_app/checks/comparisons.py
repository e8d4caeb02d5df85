"""The common rule, a field compared with a value, to and from its CEL."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from django.utils.translation import gettext_lazy as _

FIELD = r"(?:record|arguments|results)(?:\.[A-Za-z_]\w*)+"
OPERATORS = {
    "==": _("is"),
    "!=": _("is not"),
    "<=": _("is at most"),
    ">=": _("is at least"),
    "<": _("is less than"),
    ">": _("is more than"),
    "in": _("is one of"),
    "not in": _("is none of"),
}
_RULE = re.compile(rf"(!\()?({FIELD}) (==|!=|<=|>=|<|>|in) (.+)", re.ASCII)
_LITERAL = re.compile(r'true|false|-?(?:0|[1-9]\d{0,17})(?:\.\d+)?|"[^"\\]*"', re.ASCII)
_ITEM = re.compile(r'\s*("[^"]*"|[^,，]+)')


@dataclass(frozen=True)
class Comparison:
    field: str
    operator: str
    #: As typed. A number, `true`, `false` or another field is that; quotes make any of them text.
    value: str

    @property
    def rule(self) -> str:
        if not self.operator.endswith("in"):
            return f"{self.field} {self.operator} {_as_cel(self.value)}"
        items = ", ".join(_as_cel(each) for each in _ITEM.findall(self.value) if each.strip())
        rule = f"{self.field} in {self.value if is_field(self.value) else f'[{items}]'}"
        return rule if self.operator == "in" else f"!({rule})"

    @classmethod
    def of(cls, rule: str) -> Self | None:
        """None unless these three boxes would give back the very same rule."""
        if not (found := _RULE.fullmatch(rule)):
            return None
        negated, field, operator, value = found.groups()
        value = value.removesuffix(")") if negated else value
        try:
            typed = value if is_field(value) else _as_typed(json.loads(value))
        except ValueError:
            return None
        comparison = cls(field, f"not {operator}" if negated else operator, typed)
        return comparison if comparison.operator in OPERATORS and comparison.rule == rule else None


def is_field(text: str) -> bool:
    return re.fullmatch(FIELD, text, re.ASCII) is not None


def _as_cel(typed: str) -> str:
    typed = typed.strip()
    is_exact = is_field(typed) or _LITERAL.fullmatch(typed)
    return typed if is_exact else json.dumps(typed, ensure_ascii=False)


def _as_typed(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_typed, value))
    spelled = json.dumps(value, ensure_ascii=False)
    is_plain = isinstance(value, str) and value and "," not in value and _as_cel(value) == spelled
    return value if is_plain else spelled
