"""HTML: what a reader sees, without scripts, styles and menus."""

import codecs
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser

from tenure.encoding import decode, detect, unix_line_ends
from tenure.knowledge.readers.numerals import numeral
from tenure.knowledge.readers.writing import Writer, raised
from tenure.knowledge.records import Content

_CHARSET = re.compile(rb"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "select", "iframe"}
_HEADINGS = {"title": 1, **{f"h{level}": level for level in range(1, 7)}}
_BLOCKS = {
    *("p", "div", "section", "article", "main", "header", "footer", "aside", "blockquote", "pre"),
    *("ul", "ol", "li", "dl", "dt", "dd", "figure", "figcaption", "form", "hr", "body"),
    *("details", "summary", "address", "caption", "table", "tr", "td", "th", *_HEADINGS),
}
_MAX_COLUMNS_SPANNED, _MAX_ROWS_SPANNED = 50, 1000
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


@dataclass
class _Cell:
    columns: int
    rows: int
    text: str = ""


@dataclass
class _List:
    # How it writes 1, or None if it has bullets.
    style: str | None
    following: int

    def label(self, value: str | None) -> str:
        number = _whole(value, self.following)
        self.following = number + 1
        return f"{numeral(number, self.style)}." if self.style else "-"


def _whole(given: str | None, otherwise: int) -> int:
    digits = (given or "").strip()[:9]
    return int(digits) if digits.isdecimal() else otherwise


def _span(given: str | None, most: int) -> int:
    return min(max(_whole(given, 1), 1), most)


def _grid(rows: list[list[_Cell]]) -> Iterator[list[str]]:
    """A cell that spans rows is said again in each, so that those after it keep their columns."""
    # By column: the text that comes down from above, and the last row that it reaches.
    above: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(rows):
        texts = {column: text for column, (text, last) in above.items() if number <= last}
        column = 0
        for cell in row:
            for text in (cell.text, *[""] * (cell.columns - 1)):
                while column in texts:
                    column += 1
                texts[column] = text
                if cell.rows > 1 and column < _MAX_COLUMNS_SPANNED:
                    above[column] = text, number + cell.rows - 1
        yield [texts.get(column, "") for column in range(max(texts, default=-1) + 1)]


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
        self._rows: list[list[_Cell]] = []
        self._cell: _Cell | None = None
        self._opens_superscript = False
        self._lists: list[_List] = []
        self._label = "-"

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in (self._unseen[:1] or _UNSEEN):
            self._unseen.append(tag)
        elif self._unseen or self._only_wraps(tag):
            pass
        elif tag == "sup":
            self._opens_superscript = True
        elif tag == "br":
            self._pieces.append("\n")
        elif tag == "table":
            self._end_block()
            self._table_depth += 1
        elif self._table_depth == 1 and tag in ("tr", "td", "th"):
            self._end_cell()
            if tag == "tr" or not self._rows:
                self._rows.append([])
            if tag != "tr":
                given = dict(attrs)
                self._cell = _Cell(
                    _span(given.get("colspan"), _MAX_COLUMNS_SPANNED),
                    _span(given.get("rowspan"), _MAX_ROWS_SPANNED),
                )
        elif tag in _BLOCKS:
            self._end_block()
            self._block = tag
            self._count(tag, dict(attrs))

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            if tag == self._unseen[-1]:
                self._unseen.pop()
        elif tag == "table" and self._table_depth:
            if self._table_depth == 1:
                self._end_table()
            self._table_depth -= 1
        elif tag == "sup":
            self._opens_superscript = False
        elif tag in _BLOCKS and not self._only_wraps(tag):
            self._end_block()
            if tag in ("ol", "ul") and self._lists:
                self._lists.pop()

    def handle_data(self, data: str) -> None:
        if self._unseen:
            return
        if self._opens_superscript and self._pieces:
            data = raised(data, after=self._pieces[-1])
        self._opens_superscript = False
        self._pieces.append(data if self._block == "pre" else re.sub(r"\s+", " ", data))

    def close(self) -> None:
        super().close()
        self._end_table()

    def _count(self, tag: str, given: Mapping[str, str | None]) -> None:
        if tag in ("ol", "ul"):
            is_counted = tag == "ol" and "reversed" not in given
            style = (given.get("type") or "1") if is_counted else None
            self._lists.append(_List(style, _whole(given.get("start"), 1)))
        elif tag == "li":
            self._label = self._lists[-1].label(given.get("value")) if self._lists else "-"

    def _only_wraps(self, tag: str) -> bool:
        """A heading or an item is still one when its words are in a paragraph of their own."""
        is_marked = self._block == "li" or self._block in _HEADINGS
        return tag in ("p", "div") and is_marked and not any(map(str.strip, self._pieces))

    def _take(self) -> str:
        text, self._pieces = "".join(self._pieces), []
        return text

    def _end_block(self) -> None:
        block, self._block = self._block, ""
        if self._cell:
            self._pieces.append("\n")
            return
        raw = self._take()
        text = "\n".join(" ".join(line.split()) for line in raw.strip().split("\n"))
        if not text:
            return
        if block == "pre":
            self.writer.paragraph(f"```\n{raw.strip(chr(10))}\n```")
        elif block not in _HEADINGS:
            self.writer.paragraph(f"{self._label} {text}" if block == "li" else text)
        elif text != self._title:
            self.writer.heading(_HEADINGS[block], text)
        self._title = text if block == "title" else ""

    def _end_cell(self) -> None:
        if cell := self._cell:
            cell.text, self._cell = self._take(), None
            self._rows[-1].append(cell)
        self._end_block()

    def _end_table(self) -> None:
        self._end_cell()
        rows, self._rows = self._rows, []
        texts = [cell.text for row in rows for cell in row]
        if all(len(text) <= _MAX_CELL_CHARS for text in texts):
            self.writer.table(_grid(rows))
            return
        for line in (line for text in texts for line in text.split("\n")):
            self.writer.paragraph(line.strip())
