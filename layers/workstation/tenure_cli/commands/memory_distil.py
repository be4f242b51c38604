"""`tenure memory distil`."""

import shlex

import typer

from tenure.client import every
from tenure.scopes.names import DEFAULT_SCOPE
from tenure.spelling import did_you_mean
from tenure_cli import distilling, output
from tenure_cli.connection import Connection, connect
from tenure_cli.exits import FAILED
from tenure_cli.options import AsJson, Scope
from tenure_cli.scopes import chosen_scope


def distil(scope: Scope = None, as_json: AsJson = False) -> None:
    """Record what was decided in a scope's conversations now, and show it. Exits 1 if it fails."""
    with connect() as connection:
        scope = chosen_scope(connection, scope)
        scope = DEFAULT_SCOPE if scope is None else scope
        outcome = distilling.distil_now(connection, scope)
        if as_json:
            output.print_json(outcome)
        elif outcome.recorded or outcome.failed:
            distilling.print_recorded(map(dict, outcome.items), output.out)
        else:
            output.say(f"There was nothing new to record in scope {shlex.quote(scope)}.")
            _mention_if_unknown(connection, scope)
        distilling.explain_the_rest(outcome)
    if outcome.failed:
        raise typer.Exit(FAILED)


def _mention_if_unknown(connection: Connection, scope: str) -> None:
    names = [known.name for known in every(connection.client.scopes.list)]
    if scope not in names:
        hint = did_you_mean(scope, names) or " See `tenure scope list`."
        output.warn(f"That scope has never been used.{hint}")
