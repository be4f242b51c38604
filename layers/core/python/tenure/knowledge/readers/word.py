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
from tenure.knowledge.readers.word_styles import Styles, setting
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
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNREAD:
            yield from _within(child, *tags)


def _text(element: Any, labels: Mapping[Any, str]) -> str:
    pieces = [""]
    before = None
    for child in _within(element, _TEXT, _PARAGRAPH, *_CHARACTERS, *_NOTE_MARKS):
        if child.tag == _PARAGRAPH:
            pieces.append(f"\n{_labelled(child, labels)}\n")
        elif child.tag in _NOTE_MARKS:
            pieces.append(f"[^{_NOTE_MARKS[child.tag]}{child.get(qn('w:id'))}]")
        elif pieces[-1][-1:].isdecimal() and _is_raised(child) and not _is_raised(before):
            pieces.append(raised(_characters(child), after=pieces[-1]))
        else:
            pieces.append(_characters(child))
        before = child
    return "".join(pieces)


def _characters(element: Any) -> str:
    return _CHARACTERS.get(element.tag) or element.text or ""


def _is_raised(element: Any) -> bool:
    return setting(element.getparent(), "w:rPr", "w:vertAlign") == "superscript"


def _rows(table: Any, labels: Mapping[Any, str]) -> Iterator[list[str]]:
    for row in _within(table, _ROW):
        cells = []
        for cell in _within(row, _CELL):
            span = min(int(setting(cell, "w:tcPr", "w:gridSpan") or 1), _MAX_SPAN)
            cells += [_text(cell, labels), *[""] * (span - 1)]
        yield cells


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
