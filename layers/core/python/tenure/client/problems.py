"""Turns a refusal into the error that caused it."""

from collections.abc import Iterator

from pydantic import ValidationError

from tenure import errors
from tenure.api.bodies.common import Problem
from tenure.api.messages import Reply
from tenure.errors import TenureError, Unavailable

_BY_STATUS: dict[int, type[TenureError]] = {
    **dict.fromkeys((400, 405, 422), errors.InvalidInput),
    **dict.fromkeys((429, 502, 503, 504), Unavailable),
    401: errors.Unauthorized,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.TooLarge,
}


def error_from(reply: Reply) -> TenureError:
    kind = _BY_STATUS.get(reply.status, TenureError)
    try:
        problem = Problem.model_validate_json(reply.body)
    except ValidationError:
        # API Gateway and proxies refuse in words of their own.
        fix = "Run `tenure login`, or check" if reply.status in (401, 403) else "Check"
        detail = f"The server answered HTTP {reply.status}. {fix} TENURE_URL and TENURE_TOKEN."
    else:
        detail = problem.detail
        kind = next((known for known in _family(kind) if known.code == problem.code), kind)
    if issubclass(kind, Unavailable):
        seconds = reply.headers.get("retry-after", "")
        return Unavailable(detail, float(seconds) if seconds.isdecimal() else None)
    return kind(detail)


def _family(kind: type[TenureError]) -> Iterator[type[TenureError]]:
    yield kind
    for child in kind.__subclasses__():
        # Others may take more than a message.
        if child.__init__ is kind.__init__:
            yield from _family(child)
