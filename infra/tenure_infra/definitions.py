"""The state machine definitions. This module needs no CDK."""

from pathlib import Path

_SHARED_TASKS = ("park", "hand_over", "failure")
# Each machine, and the modules of `tenure_functions` that it invokes.
MACHINES = {
    "session": ("think", "run_tool", *_SHARED_TASKS),
    "plan": ("dispatch", *_SHARED_TASKS),
    "workflow": ("replay", *_SHARED_TASKS),
}

_PACKAGE = Path(__file__).parent
# A wheel carries them inside this package; a checkout keeps them at its root.
_FOLDERS = (_PACKAGE / "statemachines", _PACKAGE.parent.parent / "statemachines")


def definition_path(machine: str) -> Path:
    paths = [folder / f"{machine}.asl.json" for folder in _FOLDERS]
    for path in paths:
        if path.is_file():
            return path
    raise FileNotFoundError(f"{paths[0]} is missing. Install Tenure again.")


def placeholder(function: str) -> str:
    """The name by which a definition refers to a handler module: `RunToolFunction`."""
    return f"{function.title().replace('_', '')}Function"
