"""Tables in a document's text: a line for each row, with `|` between cells."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from tenure.text import one_line

_MAX_HEADER_CHARS = 1000
_ROWS_SAMPLED = 50
_MAX_TITLE_ROWS = 10
_RULE = re.compile(r"[ |:]*+-[- |:]*")


class Tables:
    """Where a text's tables are, so that rows can be shown under their header."""

    def __init__(self, text: str) -> None:
        self._firsts: list[int] = []
        self._lasts: list[int] = []
        self._headers: list[str] = []
        above = ""
        for number, line in enumerate(text.split("\n") if "|" in text else (), 1):
            if "|" not in line:
                pass
            elif self._lasts and self._lasts[-1] == number - 1:
                self._lasts[-1] = number
            elif "|" in above and (above.startswith("|") or _RULE.fullmatch(line)):
                self._firsts.append(number - 1)
                self._lasts.append(number)
                self._headers.append(one_line(above, _MAX_HEADER_CHARS))
            above = line

    def header_above(self, line: int) -> str:
        """Empty unless the line is one of a table's later rows."""
        place = bisect_left(self._firsts, line) - 1
        return self._headers[place] if place >= 0 and line <= self._lasts[place] else ""


def table_lines(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Without empty rows. A title above the header stays apart, so the header comes first."""
    filled = filter(None, map(_cells, rows))
    sample = list(islice(filled, _ROWS_SAMPLED))
    titles = _title_rows(sample)
    for cells in sample[:titles]:
        yield " ".join(filter(None, cells))
    if titles:
        yield ""
    margin = min((_indent(cells) for cells in sample[titles:]), default=0)
    for cells in chain(sample[titles:], filled):
        yield f"| {' | '.join(cells[min(margin, _indent(cells)) :])} |"


def _cells(row: Sequence[str]) -> list[str]:
    cells = [" ".join(cell.split()).replace("|", r"\|") for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _indent(cells: Sequence[str]) -> int:
    return next(place for place, cell in enumerate(cells) if cell)


def _title_rows(sample: Sequence[Sequence[str]]) -> int:
    """How many rows come before the first that fills most of the table's width."""
    widths = [sum(map(bool, cells)) for cells in sample]
    usual = sorted(widths)[len(widths) * 3 // 4] if widths else 0
    leading = enumerate(widths[: _MAX_TITLE_ROWS + 1])
    return next((place for place, width in leading if 2 * width > usual), 0)
