"""Where `tenure serve` keeps its token, so that clients on the same machine can find it."""

import re
from pathlib import Path

from tenure.errors import InvalidInput
from tenure.storage.disk import disk_error


def token_path(home: Path) -> Path:
    return home / "token"


def kept_token(home: Path) -> str | None:
    path = token_path(home)
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip() or None
    except FileNotFoundError:
        return None
    except OSError as error:
        raise disk_error(error, path) from None


def check_token(token: str) -> str:
    if not re.fullmatch(r"[!-~]+", token):
        raise InvalidInput(
            "A token holds only ASCII letters, digits and signs; check TENURE_TOKEN."
        )
    return token
