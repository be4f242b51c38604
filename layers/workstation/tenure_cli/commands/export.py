"""`tenure export`: one scope, whole, to a file."""

from pathlib import Path
from typing import Annotated

import typer

from tenure.errors import InvalidInput
from tenure_cli import output
from tenure_cli.connection import connect
from tenure_cli.options import AsJson, Scope, group
from tenure_cli.scopes import chosen_scope

app = group()


@app.command()
def export(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Compressed if it ends in .gz.")],
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Write one scope, whole, to a file that `tenure import` restores anywhere."""
    with connect() as connection:
        if (scope := chosen_scope(connection, scope)) is None:
            raise InvalidInput("Name the scope with --scope; see `tenure scope list`.")
        connection.client.portability.export(scope, file)
    outcome = {"scope": scope, "file": str(file)}
    output.print_outcome(outcome, f"Exported the scope {scope!r} to {file}.", as_json)
