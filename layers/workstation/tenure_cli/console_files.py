"""Serving the console's files, which need no token."""

from functools import cache

from tenure.api.messages import Reply
from tenure_console import FILES, content_security_policy

_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "content-security-policy": content_security_policy(),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}


def console_file(path: str) -> Reply | None:
    return _files().get("/index.html" if path == "/" else path)


@cache
def _files() -> dict[str, Reply]:
    """A request only ever picks from these, so no path reaches the disk."""
    return {
        f"/{file.relative_to(FILES).as_posix()}": Reply(
            200, {**_HEADERS, "content-type": f"{kind}; charset=utf-8"}, file.read_bytes()
        )
        for file in FILES.rglob("*")
        if (kind := _TYPES.get(file.suffix))
    }
