from typing import Any

from django.db import migrations, models


def copy_sessions(apps: Any, editor: Any) -> None:
    runs = apps.get_model("sessions_app", "Run").objects.filter(pk=models.OuterRef("run"))
    events = apps.get_model("sessions_app", "Event").objects.using(editor.connection.alias)
    events.update(session=models.Subquery(runs.values("session")))


def session_field(*, null: bool) -> Any:
    return models.ForeignKey(
        "sessions_app.session",
        models.DO_NOTHING,
        null=null,
        related_name="events",
        db_index=False,
        db_constraint=False,
    )


class Migration(migrations.Migration):
    dependencies = [("sessions_app", "0003_indexes_for_long_lists")]

    operations = [
        migrations.AddField("event", "session", session_field(null=True)),
        migrations.RunPython(copy_sessions, migrations.RunPython.noop),
        migrations.AlterField("event", "session", session_field(null=False)),
        migrations.AddIndex(
            "event", models.Index(fields=["session", "id"], name="event_by_session")
        ),
        migrations.AddField(
            "run",
            "opener",
            models.ForeignKey(
                "sessions_app.run", models.PROTECT, null=True, related_name="+", db_index=False
            ),
        ),
    ]
