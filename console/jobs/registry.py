"""The handlers and periodic functions that the apps declare in their `jobs` modules."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from console.discovery import app_modules

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

F = TypeVar("F", bound=Callable[..., object])


@dataclass(frozen=True)
class Kind:
    name: str
    label: "StrOrPromise"
    handler: Callable[..., object]
    attempts: int
    quick: bool
    cancellable: bool
    #: Takes a job's arguments, and says whether what they name is still there to work on.
    retryable: Callable[..., bool] | None


@dataclass(frozen=True)
class Periodic:
    name: str
    seconds: float
    function: Callable[[], object]


_kinds: dict[str, Kind] = {}
_periodics: dict[str, Periodic] = {}


def job(
    name: str,
    *,
    label: "StrOrPromise" = "",
    attempts: int = 5,
    quick: bool = False,
    cancellable: bool = True,
    retryable: Callable[..., bool] | None = None,
) -> Callable[[F], F]:
    """Register `handler(attempt, **arguments)`. The name is stored in rows, so it must last."""

    def register(handler: F) -> F:
        if name in _kinds:
            raise ValueError(f"Two handlers claim the job kind {name!r}.")
        _kinds[name] = Kind(name, label or name, handler, attempts, quick, cancellable, retryable)
        return handler

    return register


def periodic(seconds: float) -> Callable[[F], F]:
    """Register a function of no arguments. Two beats may run it at once, so it must allow that."""

    def register(function: F) -> F:
        name = f"{function.__module__}.{function.__name__}"
        _periodics[name] = Periodic(name, seconds, function)
        return function

    return register


def kinds() -> dict[str, Kind]:
    _discover()
    return _kinds


def periodics() -> list[Periodic]:
    _discover()
    return list(_periodics.values())


@cache
def _discover() -> None:
    app_modules("jobs")
