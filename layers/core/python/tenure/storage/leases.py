"""The lease port: one worker at a time. An epoch fences writes; only a lease fences calls."""

from contextlib import AbstractContextManager
from typing import Protocol

from tenure.errors import Unavailable


class Busy(Unavailable):
    """Another worker holds the lease."""


class Leases(Protocol):
    def hold(self, name: str) -> AbstractContextManager[None]:
        """Hold `name` for the block, or raise `Busy` at once. A dead holder gives it up."""
