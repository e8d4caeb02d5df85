from typing import Any

from django.db.backends.base.base import NO_DB_ALIAS
from django.db.backends.postgresql import base

from console.postgresql.pool import Pool


class DatabaseWrapper(base.DatabaseWrapper):
    _connection_pools: dict[str, Pool]

    @property
    def pool(self) -> Any:
        """Django has no setting for the pool's class."""
        options = self.settings_dict["OPTIONS"].get("pool")
        if self.alias == NO_DB_ALIAS or not options:
            return None
        if self.alias not in self._connection_pools:
            configure = self._configure_connection  # type: ignore[attr-defined]
            pool = Pool(self.get_connection_params(), configure=configure, **options)
            # It is not open yet, so a thread that loses this race has wasted nothing.
            self._connection_pools.setdefault(self.alias, pool)
        return self._connection_pools[self.alias]
