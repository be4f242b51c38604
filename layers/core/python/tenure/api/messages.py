"""A request and its reply, whatever carries them: API Gateway, a socket or a function call."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tenure.errors import TooLarge

# Lambda's limit, kept everywhere so that a program which works locally works on AWS.
MAX_BODY_BYTES = 6 * 1024 * 1024


@dataclass(frozen=True)
class Request:
    method: str
    # The path and the query are still percent-encoded.
    path: str
    query: str = ""
    # Names are in lower case.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes = field(default=b"", repr=False)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes = field(repr=False)


def check_body_size(size: int, limit: int | None = None) -> None:
    limit = limit or MAX_BODY_BYTES
    if size > limit:
        raise TooLarge(f"A request holds at most {limit // 2**20} MB; send it in parts.")
