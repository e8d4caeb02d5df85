"""The events that can be announced. Apps declare theirs in `AppConfig.ready()`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from console.ui.text import Label


@dataclass(frozen=True)
class EventType:
    name: str
    description: Label
    #: It ends the matter, so earlier notifications about the same object count as read.
    closes: bool = False


EVENTS: dict[str, EventType] = {}
#: By kind, one object in a few masked words. For the inbox page alone, never stored or sent.
SUMMARIES: dict[str, Callable[[Any], str]] = {}


def register_event(name: str, description: Label, *, closes: bool = False) -> None:
    EVENTS[name] = EventType(name, description, closes)


def register_summary(kind: str, summary: Callable[[Any], str]) -> None:
    SUMMARIES[kind] = summary
