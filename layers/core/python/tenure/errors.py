"""Errors whose message is fit to show a person: it says what happened and what to do."""

import traceback
from typing import ClassVar


class TenureError(Exception):
    """The base of every error that Tenure raises on purpose."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "failed"


class InvalidInput(TenureError):
    status = 400
    code = "invalid-input"


class Unauthorized(TenureError):
    status = 401
    code = "unauthorized"


class Forbidden(TenureError):
    status = 403
    code = "forbidden"


class NotFound(TenureError):
    status = 404
    code = "not-found"


class Conflict(TenureError):
    """The request is well formed, but the present state rules it out."""

    status = 409
    code = "conflict"


class GateClosed(Conflict):
    code = "gate-closed"


class TooLarge(InvalidInput):
    status = 413
    code = "too-large"


class NewerFormat(TenureError):
    """The data was written by a later release, and is left untouched."""

    code = "newer-format"


class Unavailable(TenureError):
    """A passing fault: the same call may work later."""

    status = 503
    code = "unavailable"

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def place_of(fault: BaseException) -> str:
    """Where it was raised. Unlike its message, which may quote content, this is fit to log."""
    frames = traceback.extract_tb(fault.__traceback__)[-3:]
    return " > ".join(f"{frame.filename}:{frame.lineno}" for frame in frames)
