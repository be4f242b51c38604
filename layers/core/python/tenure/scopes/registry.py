"""The scopes in use."""

from contextlib import suppress
from datetime import datetime

from tenure.clock import Clock
from tenure.scopes.names import check_scope
from tenure.storage.store import Store
from tenure.storage.table import Expect, Key, LostRace, Query
from tenure.values import Value

_PARTITION = "scopes"


class Scope(Value):
    name: str
    created_at: datetime


class Scopes:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def ensure(self, name: str) -> None:
        """Check the name and register it. Call this before the first write to a scope."""
        key = Key(_PARTITION, check_scope(name))
        if self._store.table.get(key) is None:
            scope = Scope(name=name, created_at=self._clock())
            with suppress(LostRace):
                self._store.commit([self._store.put(key, scope, Expect.ABSENT)])

    def exists(self, name: str) -> bool:
        return self._store.table.get(Key(_PARTITION, name)) is not None

    def remove(self, name: str) -> None:
        self._store.remove(Key(_PARTITION, name))

    def all(self) -> list[Scope]:
        return [record.value for record in self._store.scan(Query(_PARTITION), Scope)]
