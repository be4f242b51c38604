"""The web console's files, and the policy that they are served under."""

from collections.abc import Sequence
from pathlib import Path

FILES = Path(__file__).parent / "files"


def content_security_policy(reaches: Sequence[str] = ()) -> str:
    """`reaches` are the other origins that scripts may call. Nothing is ever loaded from them."""
    connect = " ".join(["'self'", *reaches])
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        f"connect-src {connect}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
