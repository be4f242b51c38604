"""The shapes of documents, and what may be one."""

import unicodedata
from bisect import bisect_right
from datetime import date, datetime
from typing import Literal

from tenure.errors import InvalidInput, TooLarge
from tenure.knowledge.citations import Citation
from tenure.knowledge.excerpts import Excerpt
from tenure.text import storable
from tenure.values import Value

# A file, and then its text, is held in memory whole.
MAX_FILE_BYTES = 50 * 2**20
MAX_TEXT_BYTES = 20 * 2**20
# The name is part of a sort key.
MAX_NAME_BYTES = 900

Outcome = Literal["added", "replaced", "unchanged"]


class Content(Value):
    """What was read from a file, or sent as text."""

    text: str
    # The line on which each page starts.
    pages: tuple[int, ...] = ()
    page_kind: Literal["page", "slide"] = "page"
    # What could not be read.
    warnings: tuple[str, ...] = ()

    def page_at(self, line: int) -> str | None:
        return f"{self.page_kind} {bisect_right(self.pages, line)}" if self.pages else None


class DocumentVersion(Content):
    name: str
    version: str

    def cite(self, first_line: int, last_line: int) -> Citation:
        return Citation(self.name, first_line, last_line, self.version, self.page_at(first_line))


class Document(Value):
    """A document's current version."""

    name: str
    version: str
    characters: int
    updated_at: datetime
    shared: bool = False
    pinned: bool = False
    # The last day, in UTC, on which it is used.
    expires: date | None = None
    pages: int | None = None
    # Of the file that it was read from, so that the same file need not be read again.
    sha256: str | None = None
    warnings: tuple[str, ...] = ()


class AddedDocument(Document):
    status: Outcome


class Use(Value):
    """How a document is to be used. What is None stays as it was."""

    pinned: bool | None = None
    expires: date | Literal["never"] | None = None

    def applied_to(self, document: Document) -> Document:
        changes = {name: None if to == "never" else to for name, to in self if to is not None}
        return document.model_copy(update=changes)


class DocumentHit(Value):
    document: str
    # The rows of a table come under its header row, which is also `columns`.
    text: str
    heading: str
    first_line: int
    last_line: int
    version: str
    label: str
    score: float
    page: str | None = None
    columns: str = ""
    shared: bool = False

    @property
    def excerpt(self) -> Excerpt:
        citation = Citation(self.document, self.first_line, self.last_line, self.version, self.page)
        lines = self.text.partition("\n")[2] if self.columns else self.text
        return Excerpt(citation, self.heading, lines, self.columns)


def has_expired(expires: date | None, now: datetime) -> bool:
    return expires is not None and expires < now.date()


def clean_name(name: str) -> str:
    """One spelling of a name, since file systems differ in how they store accents."""
    if not name.strip():
        raise InvalidInput("A document needs a name, such as `notes.md`.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InvalidInput("A document's name must be one line of valid text; rename it.")
    name = unicodedata.normalize("NFC", name)
    if len(name.encode()) > MAX_NAME_BYTES:
        raise InvalidInput(f"A document's name holds at most {MAX_NAME_BYTES} bytes; shorten it.")
    return name


def clean_text(text: str) -> str:
    """The same text whatever its byte-order mark and line ends."""
    text = storable(text).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise too_much_text()
    if not text.strip():
        raise InvalidInput("It is empty, so there is nothing to search.")
    return text


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(
            f"It is too large: {size / 2**20:,.1f} MB, where the limit is "
            f"{MAX_FILE_BYTES // 2**20} MB. Split it into parts."
        )


def too_much_text() -> TooLarge:
    return TooLarge(
        f"It is too large: its text is over the limit of {MAX_TEXT_BYTES // 2**20} MB. "
        "Split it into parts."
    )
