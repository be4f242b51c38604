"""How a command ends: its exit status, and what is said of an error."""

import json

from typer import TyperException

from tenure.errors import Conflict, InvalidInput, NotFound, TenureError

FAILED = 1
BAD_INPUT = 2


class Interrupted(TenureError):
    """The person pressed Ctrl+C."""

    code = "interrupted"
    exit_status = 130


def report(error: Exception, *, as_json: bool) -> int:
    """Explain the error on stderr, and return the exit status."""
    from tenure_cli import output

    known = _explained(error)
    if isinstance(known, Interrupted):
        output.note(f"\n{known}", style="")
    elif str(known):  # With no arguments, Typer has printed the help and has nothing to add.
        output.error(str(known))
    # Last, since the error may be that stdout cannot be written.
    if as_json:
        from tenure.api.problems import refusal

        output.print_json(json.loads(refusal(known).body))
    if isinstance(known, Interrupted):
        return known.exit_status
    return BAD_INPUT if isinstance(known, InvalidInput | NotFound | Conflict) else FAILED


def _explained(error: Exception) -> TenureError:
    if isinstance(error, TenureError):
        return error
    if isinstance(error, TyperException):
        message, context = error.format_message().strip(), getattr(error, "ctx", None)
        if message and context:
            message = f"{message}\nSee `{context.command_path} --help`."
        return InvalidInput(message)
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return TenureError(f"{place}{error.strerror}.")
    return TenureError(
        f"Unexpected {type(error).__name__}: {error}. Set TENURE_DEBUG=1 to see where it arose."
    )
