"""What one scope holds outside its own partitions: sessions, agents and their facts."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, get_args

from tenure.agents.spec import AgentSpec
from tenure.sessions import directory
from tenure.sessions.head import Head, Snapshot
from tenure.storage.keys import ScopedSubject, scope_partition
from tenure.storage.table import Query

if TYPE_CHECKING:
    from tenure.wiring import Tenure

SUBJECTS: tuple[ScopedSubject, ...] = get_args(ScopedSubject)


@dataclass(frozen=True)
class Holdings:
    tenure: "Tenure"
    scope: str

    @cached_property
    def session_ids(self) -> list[str]:
        return sorted(directory.ids_in(self.tenure.store, self.scope))

    @cached_property
    def heads(self) -> list[Head]:
        """A listed session has none while an import or an erasure is under way."""
        keys = [directory.head_key(each) for each in self.session_ids]
        found = self.tenure.store.get_many(keys, Head)
        return [found[key] for key in keys if key in found]

    def fact_keepers(self) -> list[AgentSpec]:
        """One agent for each name and database that may hold facts of the scope, newest last."""
        snapshots = (self.tenure.log.record(id, "snapshot", Snapshot) for id in self.session_ids)
        agents = [*(each.agent for each in snapshots if each), *self.tenure.agents.all()]
        return list(
            {(a.name, a.long_term_memory): a for a in agents if a.long_term_memory}.values()
        )

    def is_empty(self) -> bool:
        partitions = (scope_partition(each, self.scope) for each in SUBJECTS if each != "indexing")
        return not any(self.tenure.store.table.query(Query(each, limit=1)) for each in partitions)
