"""Rewrites docs/openapi.json, unless that would hide a break. `--check` asks if it is behind."""

import os
import sys

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.openapi import committed  # noqa: E402

try:
    if sys.argv[1:] != ["--check"]:
        committed.rewrite(committed.current())
    elif committed.read() != committed.current():
        sys.exit(f"{committed.SCHEMA.name} is behind the API. Run `make openapi`.")
except committed.Refusal as refusal:
    sys.exit(str(refusal))
