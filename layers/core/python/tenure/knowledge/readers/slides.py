"""PPTX: each slide's title, text, tables, charts and speaker's notes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import pptx
from pptx.shapes.group import GroupShape

from tenure.errors import InvalidInput
from tenure.knowledge.readers.office import open_archive
from tenure.knowledge.readers.writing import Writer, listed
from tenure.knowledge.records import Content


def read(data: bytes) -> Content:
    writer, wordless = Writer(), []
    slides = list(pptx.Presentation(open_archive(data)).slides)
    for number, slide in enumerate(slides, 1):
        writer.turn_page()
        title = slide.shapes.title
        words = title.text.strip() if title is not None and title.has_text_frame else ""
        writer.heading(1, words or f"Slide {number}")
        before = writer.lines
        for shape in _shapes(slide.shapes):
            if shape != title:
                _write_shape(writer, shape)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            writer.paragraph(f"Speaker's notes: {notes.text}")
        if not words and writer.lines == before:
            wordless.append(number)
    if len(wordless) == len(slides):
        raise InvalidInput("Its slides hold no text; words in pictures are not read.")
    warnings = [f"No text was found on {listed(wordless, 'slide')}."] if wordless else []
    return writer.content("slide", warnings)


def _shapes(shapes: Iterable[Any]) -> Iterator[Any]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        else:
            yield shape


def _write_shape(writer: Writer, shape: Any) -> None:
    if shape.has_text_frame:
        writer.paragraph(shape.text_frame.text)
    elif getattr(shape, "has_table", False):
        writer.table([cell.text for cell in row.cells] for row in shape.table.rows)
    elif getattr(shape, "has_chart", False):
        # python-pptx cannot read every kind of chart, and the rest of the deck still counts.
        with suppress(ValueError, NotImplementedError, AttributeError):
            _write_chart(writer, shape.chart)


def _write_chart(writer: Writer, chart: Any) -> None:
    if chart.has_title:
        writer.paragraph(chart.chart_title.text_frame.text)
    for plot in chart.plots:
        rows = [
            [series.name, *("" if value is None else f"{value:.15g}" for value in series.values)]
            for series in plot.series
        ]
        writer.table([["Series", *plot.categories], *rows])
