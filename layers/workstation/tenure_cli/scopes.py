"""Which scope a command means, and making sure that a new one is noticed."""

import shlex

from tenure.storage.notes import Note
from tenure_cli import output
from tenure_cli.connection import Connection


def default_note(connection: Connection) -> Note:
    return Note(connection.settings.home, "scope")


def chosen_scope(connection: Connection, given: str | None) -> str | None:
    """The value of --scope, or else the default that `tenure scope use` set."""
    if given is not None:
        return given
    default = default_note(connection).read()
    return default if isinstance(default, str) else None


def enter_scope(connection: Connection, scope: str) -> None:
    """Create the scope if need be. A mistyped name would otherwise look like lost memory."""
    entered = connection.client.scopes.create(scope)
    if not entered.created:
        return
    output.note(f"New scope {shlex.quote(scope)}.", style="")
    if entered.look_alikes:
        others = ", ".join(map(shlex.quote, entered.look_alikes))
        output.warn(
            f"It looks like {others}, but scopes share nothing. "
            f"If you meant that one, use `--scope {shlex.quote(entered.look_alikes[0])}`."
        )
