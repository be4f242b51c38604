"""XLSX: each sheet as a table of the values that it was saved with."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import chain, dropwhile
from typing import Any

import openpyxl

from tenure.errors import TooLarge
from tenure.knowledge.readers import number_formats
from tenure.knowledge.readers.office import open_archive
from tenure.knowledge.readers.writing import Writer
from tenure.knowledge.records import Content

# Empty cells before a filled one count, since a tiny file can name billions of them.
_MAX_CELLS = 20_000_000

# They are about styles and extensions, which are not read.
warnings.filterwarnings("ignore", module="openpyxl")


def read(data: bytes) -> Content:
    archive = open_archive(data, streamed="/worksheets/")
    writer, cells = Writer(), 0

    def rows_of(sheet: Any) -> Iterator[list[str]]:
        nonlocal cells
        sheet.reset_dimensions()  # Other programs state them wrongly.
        for row in sheet.iter_rows():
            if (cells := cells + len(row) + 1) > _MAX_CELLS:
                raise TooLarge(f"It is too large: it spans over {_MAX_CELLS:,} cells. Split it.")
            yield [_shown(cell) for cell in row]

    with closing(openpyxl.load_workbook(archive, read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            rows = dropwhile(lambda row: not any(row), rows_of(sheet))
            if first := next(rows, None):
                writer.heading(1, sheet.title)
                writer.table(chain([first], rows))
    return writer.content()


def _shown(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case int() | float():
            return number_formats.shown(value, cell.number_format)
        case _:
            return str(value)
