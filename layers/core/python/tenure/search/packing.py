"""The compact forms in which both adapters keep vectors and dates."""

from array import array
from datetime import UTC, datetime, timedelta

from tenure.search.port import Vector

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def pack(vector: Vector) -> tuple[float, bytes]:
    """A signed byte to a dimension, and the scale that turns them back into the vector."""
    scale = max(map(abs, vector)) / 127 or 1.0
    return scale, array("b", [round(value / scale) for value in vector]).tobytes()


def microseconds(moment: datetime) -> int:
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND


def moment_at(count: int) -> datetime:
    return _EPOCH + count * _MICROSECOND
