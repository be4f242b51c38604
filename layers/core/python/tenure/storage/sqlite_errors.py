"""SQLite's errors, in words that say what to do."""

import sqlite3
from pathlib import Path

from tenure.errors import TenureError, Unavailable


class Malformed(sqlite3.DatabaseError):
    """Damage that SQLite itself does not notice."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def is_busy(error: sqlite3.Error) -> bool:
    return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)


def sqlite_error(error: sqlite3.Error, path: Path) -> TenureError:
    if is_busy(error):
        return Unavailable(f"{path} is locked by another program; try again when it is done.")
    match _code(error):
        case sqlite3.SQLITE_FULL:
            return Unavailable(f"The disk that holds {path} is full; free some space and go on.")
        case sqlite3.SQLITE_IOERR:
            return Unavailable(f"The disk failed to read or write {path}; check its free space.")
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return TenureError(
                f"{path} is damaged or is not a SQLite database. Restore it from a backup, "
                "or move it away to start afresh."
            )
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return TenureError(f"Cannot use {path}: {error}. Check the path and its permissions.")
        case _:
            return TenureError(f"Cannot use {path}: {error}.")


def _code(error: sqlite3.Error) -> int:
    # The low byte of an extended result code is its primary code.
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
