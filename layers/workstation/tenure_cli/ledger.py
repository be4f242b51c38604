"""What the commands that read and write a ledger share."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from tenure.client import every
from tenure.client.memory import MemoryClient
from tenure.memory.lineage import TrackedEntry
from tenure.scopes.names import DEFAULT_SCOPE
from tenure.spelling import did_you_mean
from tenure_cli import output
from tenure_cli.connection import Connection, connect
from tenure_cli.scopes import chosen_scope


class OpenLedger:
    def __init__(self, connection: Connection, scope: str) -> None:
        self.connection, self.scope = connection, scope
        self.memory: MemoryClient = connection.client.memory

    def command(self, words: str) -> str:
        return f"`tenure {words} --scope {shlex.quote(self.scope)}`"

    def warn_if_unknown(self) -> None:
        """A mistyped scope would otherwise look like lost memory."""
        known = [each.name for each in every(self.connection.client.scopes.list)]
        if self.scope not in known:
            hint = did_you_mean(self.scope, known) or " See `tenure scope list`."
            output.warn(f"There is no scope {shlex.quote(self.scope)} yet.{hint}")


@contextmanager
def open_ledger(scope: str | None) -> Iterator[OpenLedger]:
    with connect() as connection:
        chosen = chosen_scope(connection, scope)
        yield OpenLedger(connection, DEFAULT_SCOPE if chosen is None else chosen)


def standing(entry: TrackedEntry) -> str:
    """The status, and the entries that brought it about."""
    if entry.status == "repeated":
        return f"repeats {entry.repeats}"
    by = entry.corrected_by or entry.reversed_by or entry.resolved_by
    return f"{entry.status} by {', '.join(by)}" if by else entry.status
