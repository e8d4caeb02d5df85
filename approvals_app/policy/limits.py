"""A limit over time: what one call adds to a total, and how totals are added up."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from decimal import MAX_PREC, Context, Decimal
from functools import reduce
from typing import Any, Self

from django.db import models
from django.utils.translation import gettext_lazy as _

_EXACT = Context(prec=MAX_PREC)


class Per(models.TextChoices):
    USER = "user", _("Each end user")
    TARGET = "target", _("Each target")
    AGENT = "agent", _("Each agent")
    DEPARTMENT = "department", _("The whole department")


@dataclass(frozen=True)
class Limit:
    per: str
    within: timedelta
    above: Decimal
    #: CEL for a call's amount. Without it, each call counts as 1.
    sum: str = ""

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        within, above = timedelta(seconds=stored["within"]), Decimal(str(stored["above"]))
        return cls(stored["per"], within, above, stored.get("sum", ""))

    @property
    def is_personal(self) -> bool:
        """Whether its totals hold anything of an end user's: an id or an amount."""
        return bool(self.sum) or self.per in (Per.USER, Per.TARGET)


@dataclass(frozen=True)
class Share:
    """What one call adds, and to which of a limit's totals."""

    #: Names the total.
    key: str = ""
    amount: Decimal = Decimal(0)
    #: Why the call cannot be counted. It then adds nothing, and is taken to pass the limit.
    error: str = ""


def added(amounts: Iterable[Decimal]) -> Decimal:
    """With no rounding, however far apart their sizes are."""
    return reduce(_EXACT.add, amounts, Decimal(0))


def times(amount: Decimal, count: int) -> Decimal:
    return _EXACT.multiply(amount, count)


def as_text(amount: Decimal) -> str:
    """The same for 20 and 20.0."""
    return f"{amount.normalize(_EXACT):f}"


def spelled(amount: Decimal) -> str:
    return f"{amount.normalize(_EXACT):,f}"
