"""DOCX, with tracked changes accepted.

It walks the XML, since python-docx's own lists leave out insertions, content controls and notes.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml

from tenure.knowledge.readers.office import open_archive
from tenure.knowledge.readers.word_numbers import BULLET, Numbers
from tenure.knowledge.readers.word_styles import Styles, child, setting
from tenure.knowledge.readers.writing import Writer, raised
from tenure.knowledge.records import Content

_PARAGRAPH, _TABLE, _ROW, _CELL, _TEXT = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:t"))
_CHARACTERS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_NOTE_MARKS = {qn("w:footnoteReference"): "", qn("w:endnoteReference"): "e"}
_UNREAD = {
    *map(qn, ("w:pPr", "w:del", "w:moveFrom")),
    # A second copy of a text box, for older versions of Word.
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_MAX_SPAN = 63


def read(data: bytes) -> Content:
    document = docx.Document(open_archive(data))
    body, styles = document.element.body, Styles(document.styles.element)
    numbers = Numbers(next((part for _, part in _parts(document, "numbering")), None), styles)
    labels = {each: label for each in _paragraphs(body) if (label := numbers.count(each))}
    writer = Writer()
    for block in _within(body, _PARAGRAPH, _TABLE):
        if block.tag == _TABLE:
            writer.table(_rows(block, labels))
        elif level := styles.heading_level(block):
            writer.heading(level, _labelled(block, labels))
        else:
            writer.paragraph(_labelled(block, labels))
    if margins := list(dict.fromkeys(_margins(document))):
        writer.heading(1, "Notes, headers and footers")
        for text in margins:
            writer.paragraph(text)
    return writer.content()


def _paragraphs(element: Any) -> Iterator[Any]:
    """In order, with those of tables and text boxes."""
    for paragraph in _within(element, _PARAGRAPH):
        yield paragraph
        yield from _paragraphs(paragraph)


def _labelled(paragraph: Any, labels: Mapping[Any, str]) -> str:
    """A number is kept even with no words, since it is often alone in a table's first column."""
    text, label = _text(paragraph, labels), labels.get(paragraph)
    return f"{label} {text}" if label and (text.strip() or label != BULLET) else text


def _within(element: Any, *tags: str) -> Iterator[Any]:
    """The outermost elements with these tags, through any wrappers."""
    for inner in element:
        if inner.tag in tags:
            yield inner
        elif inner.tag not in _UNREAD:
            yield from _within(inner, *tags)


def _text(element: Any, labels: Mapping[Any, str]) -> str:
    pieces = [""]
    before = None
    for inner in _within(element, _TEXT, _PARAGRAPH, *_CHARACTERS, *_NOTE_MARKS):
        if inner.tag == _PARAGRAPH:
            pieces.append(f"\n{_labelled(inner, labels)}\n")
        elif inner.tag in _NOTE_MARKS:
            pieces.append(f"[^{_NOTE_MARKS[inner.tag]}{inner.get(qn('w:id'))}]")
        elif pieces[-1][-1:].isdecimal() and _is_raised(inner) and not _is_raised(before):
            pieces.append(raised(_characters(inner), after=pieces[-1]))
        else:
            pieces.append(_characters(inner))
        before = inner
    return "".join(pieces)


def _characters(element: Any) -> str:
    return _CHARACTERS.get(element.tag) or element.text or ""


def _is_raised(element: Any) -> bool:
    return setting(element.getparent(), "w:rPr", "w:vertAlign") == "superscript"


def _rows(table: Any, labels: Mapping[Any, str]) -> Iterator[list[str]]:
    """A cell that spans rows is said again in each, so that a row can be read alone."""
    above: dict[int, str] = {}
    for row in _within(table, _ROW):
        cells = [""] * min(int(setting(row, "w:trPr", "w:gridBefore") or 0), _MAX_SPAN)
        for cell in _within(row, _CELL):
            span = min(int(setting(cell, "w:tcPr", "w:gridSpan") or 1), _MAX_SPAN)
            text = above.get(len(cells), "") if _runs_on(cell) else _text(cell, labels)
            cells += [text, *[""] * (span - 1)]
        above = dict(enumerate(cells))
        yield cells


def _runs_on(cell: Any) -> bool:
    is_merged = child(cell, "w:tcPr", "w:vMerge") is not None
    return is_merged and setting(cell, "w:tcPr", "w:vMerge") != "restart"


def _parts(document: Any, *kinds: str) -> Iterator[tuple[str, Any]]:
    for relation in document.part.rels.values():
        if (kind := relation.reltype.rpartition("/")[2]) in kinds:
            yield kind, parse_xml(relation.target_part.blob)


def _margins(document: Any) -> Iterator[str]:
    for kind, part in _parts(document, "header", "footer", "footnotes", "endnotes"):
        if kind in ("header", "footer"):
            if text := _text(part, {}).strip():
                yield text
        else:
            for note in part:
                if text := _text(note, {}).strip():
                    yield f"[^{'e' * (kind == 'endnotes')}{note.get(qn('w:id'))}]: {text}"
