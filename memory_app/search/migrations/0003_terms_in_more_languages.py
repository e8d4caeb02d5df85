from typing import Any

from django.db import migrations

from console.paging import chunks
from console.screening import mask, mask_text
from console.text import flatten, terms


def index_again(apps: Any, editor: Any) -> None:
    """The text is chosen as in `index.searchable_text`. It has not changed, so vectors stay."""
    entries = apps.get_model("search", "Entry").objects.using(editor.connection.alias)
    card = ("card__key", "card__value", "card__sensitivity", "card__current__findings")
    rows = entries.filter(card__key__isnull=False).values_list("pk", "terms", *card, named=True)
    for chunk in chunks(rows):
        changed = []
        for pk, old, key, value, sensitivity, findings in chunk:
            if sensitivity == "restricted":
                text = mask_text(key).value
            else:
                text = flatten(mask({key: value}).value if findings else {key: value})
            if (new := f" {' '.join(terms(text))} ") != old:
                changed.append(entries.model(pk=pk, terms=new))
        entries.bulk_update(changed, ["terms"])


class Migration(migrations.Migration):
    dependencies = [("search", "0002_term_index")]
    operations = [migrations.RunPython(index_again, migrations.RunPython.noop)]
