"""HTML: what a reader sees, without scripts, styles and menus."""

import codecs
import re
from contextlib import suppress
from html.parser import HTMLParser

from tenure.encoding import decode, detect, unix_line_ends
from tenure.knowledge.readers.writing import Writer
from tenure.knowledge.records import Content

_CHARSET = re.compile(rb"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "select", "iframe"}
_HEADINGS = {"title": 1, **{f"h{level}": level for level in range(1, 7)}}
_BLOCKS = {
    *("p", "div", "section", "article", "main", "header", "footer", "aside", "blockquote", "pre"),
    *("ul", "ol", "li", "dl", "dt", "dd", "figure", "figcaption", "form", "hr", "body"),
    *("details", "summary", "address", "caption", "table", "tr", "td", "th", *_HEADINGS),
}
_MAX_SPAN = 50
# A longer cell means that the table lays out the page, and holds no data.
_MAX_CELL_CHARS = 2000


def read(data: bytes) -> Content:
    page = _Page()
    page.feed(_decode(data))
    page.close()
    return page.writer.content()


def _decode(data: bytes) -> str:
    """Pages are often saved again in Unicode under their old declaration, so that comes second."""
    declared = _CHARSET.search(data[:2048])
    if declared and not detect(data, "It").startswith("utf"):
        with suppress(LookupError, UnicodeError):
            codec = codecs.lookup(declared[1].decode()).name
            if not codec.startswith("utf"):
                # Browsers read Latin-1 as Windows-1252.
                return unix_line_ends(data.decode("cp1252" if codec == "iso8859-1" else codec))
    return decode(data, "It")


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.writer = Writer()
        self._pieces: list[str] = []
        # The tag of the block being read, and of the unseen element being passed over.
        self._block = ""
        self._unseen: list[str] = []
        self._title = ""
        self._table_depth = 0
        self._rows: list[list[str]] = []
        self._span = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in (self._unseen[:1] or _UNSEEN):
            self._unseen.append(tag)
        elif self._unseen:
            pass
        elif tag == "br":
            self._pieces.append("\n")
        elif tag == "table":
            self._end_block()
            self._table_depth += 1
        elif self._table_depth == 1 and tag in ("tr", "td", "th"):
            self._end_cell()
            if tag == "tr" or not self._rows:
                self._rows.append([])
            span = (dict(attrs).get("colspan") or "")[:2]
            self._span = 0 if tag == "tr" else min(int(span) if span.isdecimal() else 1, _MAX_SPAN)
        elif tag in _BLOCKS:
            self._end_block()
            self._block = tag

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            if tag == self._unseen[-1]:
                self._unseen.pop()
        elif tag == "table" and self._table_depth:
            if self._table_depth == 1:
                self._end_table()
            self._table_depth -= 1
        elif tag in _BLOCKS:
            self._end_block()

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._pieces.append(data if self._block == "pre" else re.sub(r"\s+", " ", data))

    def close(self) -> None:
        super().close()
        self._end_table()

    def _take(self) -> str:
        text, self._pieces = "".join(self._pieces), []
        return text

    def _end_block(self) -> None:
        block, self._block = self._block, ""
        if self._span:
            self._pieces.append("\n")
            return
        raw = self._take()
        text = "\n".join(" ".join(line.split()) for line in raw.strip().split("\n"))
        if not text:
            return
        if block == "pre":
            self.writer.paragraph(f"```\n{raw.strip(chr(10))}\n```")
        elif block not in _HEADINGS:
            self.writer.paragraph(f"- {text}" if block == "li" else text)
        elif text != self._title:
            self.writer.heading(_HEADINGS[block], text)
        self._title = text if block == "title" else ""

    def _end_cell(self) -> None:
        if self._span:
            self._rows[-1] += [self._take(), *[""] * (self._span - 1)]
            self._span = 0
        self._end_block()

    def _end_table(self) -> None:
        self._end_cell()
        rows, self._rows = self._rows, []
        if all(len(cell) <= _MAX_CELL_CHARS for row in rows for cell in row):
            self.writer.table(rows)
            return
        for line in (line for row in rows for cell in row for line in cell.split("\n")):
            self.writer.paragraph(line.strip())
