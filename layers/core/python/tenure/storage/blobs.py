"""The blob port, for bodies too large for the table."""

from typing import Protocol


class Blobs(Protocol):
    """Names are paths of letters, digits, `-`, `_` and `.`, made by Tenure and never by users."""

    def put(self, name: str, data: bytes) -> None:
        """Whole or not at all, and durable on return."""

    def get(self, name: str) -> bytes | None: ...

    def delete(self, name: str) -> None:
        """Does nothing if there is no such blob."""

    def names(self, folder: str) -> list[str]:
        """The full names of every blob below `folder`, sorted."""
