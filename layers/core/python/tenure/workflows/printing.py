"""What a workflow's code prints goes to stderr, since stdout belongs to the command's result."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TextIO

_diverted = ContextVar("diverted", default=False)


class _Stdout:
    def __init__(self, real: TextIO) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr if _diverted.get() else self._real, name)


@contextmanager
def prints_diverted() -> Iterator[None]:
    """For this context alone. The stand-in stays, as a task that was given up may print later."""
    stdout: Any = sys.stdout
    if not isinstance(stdout, _Stdout):
        sys.stdout = _Stdout(stdout)
    token = _diverted.set(True)
    try:
        yield
    finally:
        _diverted.reset(token)
