from django.db import migrations, models

import console.audit.tagging


class Migration(migrations.Migration):
    dependencies = [
        ("sessions_app", "0004_events_by_session_and_openers"),
    ]

    operations = [
        migrations.AddField(
            model_name="event",
            name="tag",
            field=console.audit.tagging.TagField(editable=False, max_length=32, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="log_is_tagged",
            field=models.BooleanField(db_default=False, default=True),
        ),
        migrations.AddField(
            model_name="statecheckpoint",
            name="tag",
            field=console.audit.tagging.TagField(editable=False, max_length=32, null=True),
        ),
    ]
