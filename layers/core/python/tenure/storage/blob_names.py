"""The one rule for blob names, so that none leads out of a folder or differs on S3."""

import re

from tenure.errors import InvalidInput

# A segment never starts with a dot: that rules out `..`, and leaves such names for drafts.
_NAME = re.compile(r"[\w-][\w.-]{0,199}(/[\w-][\w.-]{0,199})*", re.ASCII)


def checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InvalidInput(f"{name[:80]!r} is not a blob name.")
    return name


def folder_prefix(folder: str) -> str:
    """What the name of every blob below `folder` starts with. The empty folder is the root."""
    return checked(folder.removesuffix("/")) + "/" if folder else ""
