"""Time, passed in so that tests can move it."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def sortable(moment: datetime) -> str:
    """A fixed-width spelling that sorts as the moments do."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")
