"""What a client remembers on this machine alone, as small private files in the data folder."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from tenure.errors import NewerFormat
from tenure.storage.disk import disk_error, make_private_folder
from tenure.storage.keys import digest

_FORMAT = 1


class Note:
    """One remembered value, of a kind, about the things named."""

    def __init__(self, home: Path, kind: str, *about: str | None) -> None:
        self._path = home / "cli" / f"{kind}-{digest(json.dumps(about))}.json"

    def read(self) -> Any:
        """None if it is missing or damaged."""
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["format"] > _FORMAT:
                raise NewerFormat(f"{self._path} was written by a later release; upgrade Tenure.")
            return stored["value"]
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return None
        except OSError as error:
            raise disk_error(error, self._path) from None

    def write(self, value: object) -> None:
        try:
            make_private_folder(self._path.parent)
            descriptor, draft = tempfile.mkstemp(dir=self._path.parent)
            with os.fdopen(descriptor, "w") as file:
                json.dump({"format": _FORMAT, "value": value}, file)
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(self._path)
        except OSError as error:
            raise disk_error(error, self._path.parent) from None

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)
