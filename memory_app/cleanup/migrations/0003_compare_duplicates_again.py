from collections import defaultdict
from typing import Any

from django.db import migrations

from console.text import group_duplicates
from memory_app.rules.likeness import comparable

GROUPS_AT_ONCE = 200


def compare_again(apps: Any, editor: Any) -> None:
    """Groups that hold distinct facts are dissolved, for the background pass to compare anew."""
    cards = apps.get_model("memory_app", "Card").objects.using(editor.connection.alias)
    ids = list(
        cards.exclude(duplicate_group=None).values_list("duplicate_group", flat=True).distinct()
    )
    for start in range(0, len(ids), GROUPS_AT_ONCE):
        rows = cards.filter(duplicate_group__in=ids[start : start + GROUPS_AT_ONCE]).order_by("pk")
        groups: dict[Any, dict[Any, str]] = defaultdict(dict)
        for group, pk, key, value in rows.values_list("duplicate_group", "pk", "key", "value"):
            groups[group][pk] = comparable(key or "", value)
        mixed = [
            group
            for group, texts in groups.items()
            if len(texts) > 1 and group_duplicates(texts) != [list(texts)]
        ]
        cards.filter(duplicate_group__in=mixed).update(duplicate_group=None, likeness=None)


class Migration(migrations.Migration):
    dependencies = [("cleanup", "0002_deleted_schedules")]
    operations = [migrations.RunPython(compare_again, migrations.RunPython.noop)]
