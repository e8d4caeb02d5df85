from django.db import models


class CacheEntry(models.Model):
    """The table of Django's database cache, declared so that a migration makes it."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)
