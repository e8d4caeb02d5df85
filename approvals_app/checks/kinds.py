"""The vocabulary of checks."""

from collections.abc import Iterable
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

#: {name, result, why?, paths?, at?, requests?, rule?, message?}. `why` is a code for the sentence,
#: `paths` point into the arguments, `at` is a position in the log, and `requests` are ids.
Check = dict[str, Any]

#: The one check that stands for a checker's answer while that is awaited, or if it is unusable.
CHECKER = "checker"
AWAITED = "checker_awaited"


class Result(models.TextChoices):
    """From the worst to the best."""

    FAIL = "fail", _("Failed")
    UNKNOWN = "unknown", _("Could not be checked")
    PASS = "pass", _("Passed")


class Origin(models.TextChoices):
    """Where an argument's value came from, from the best to the worst."""

    USER = "user", _("End user")
    TOOL = "tool", _("Lookup")
    MEMORY = "memory", _("Memory")
    INSTRUCTIONS = "instructions", _("Instructions")
    CHOICE = "choice", _("Fixed choice")
    UNTRUSTED = "untrusted", _("Untrusted tool")
    NONE = "none", _("No source")


class General(models.TextChoices):
    """The checks that every action has, unless its catalogue entry turns one off."""

    SOURCES = "values_have_sources", _("Values have sources")
    TOGETHER = "values_belong_together", _("Values belong together")
    TARGET = "target_was_read", _("The target was looked up")
    ATTEMPT = "no_failed_attempt", _("No failed attempt")
    REPEAT = "not_a_repeat", _("Not a repeat")
    UNTRUSTED = "no_untrusted_values", _("No untrusted values")


def failed_among(checks: Iterable[Check]) -> list[str]:
    return [each["name"] for each in checks if each["result"] == Result.FAIL]


def check(name: str, result: Result, why: str = "", **links: Any) -> Check:
    given = {"why": why, **links}
    return {"name": str(name), "result": result.value, **{k: v for k, v in given.items() if v}}
