"""DOCX, with tracked changes accepted.

It walks the XML, since python-docx's own lists leave out insertions, content controls and notes.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml

from tenure.knowledge.readers.office import open_archive
from tenure.knowledge.readers.writing import Writer, raised
from tenure.knowledge.records import Content

_PARAGRAPH, _TABLE, _ROW, _CELL, _TEXT = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:t"))
_VALUE = qn("w:val")
_CHARACTERS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_NOTE_MARKS = {qn("w:footnoteReference"): "", qn("w:endnoteReference"): "e"}
_UNREAD = {
    *map(qn, ("w:pPr", "w:del", "w:moveFrom")),
    # A second copy of a text box, for older versions of Word.
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_HEADING_STYLE = re.compile(r"heading (\d)", re.IGNORECASE)
_BODY_LEVEL = 9
_MAX_SPAN = 63


def read(data: bytes) -> Content:
    document = docx.Document(open_archive(data))
    styles = {style.get(qn("w:styleId")): style for style in document.styles.element}
    levels = {key: level for key, style in styles.items() if (level := _style_level(style))}
    writer = Writer()
    for block in _within(document.element.body, _PARAGRAPH, _TABLE):
        if block.tag == _TABLE:
            writer.table(_rows(block))
        else:
            _write_paragraph(writer, block, levels)
    if margins := list(dict.fromkeys(_margins(document))):
        writer.heading(1, "Notes, headers and footers")
        for text in margins:
            writer.paragraph(text)
    return writer.content()


def _write_paragraph(writer: Writer, paragraph: Any, levels: Mapping[str, int]) -> None:
    text, style = _text(paragraph), _setting(paragraph, "w:pPr", "w:pStyle") or ""
    is_item = _setting(paragraph, "w:pPr", "w:numPr", "w:numId") or style.startswith("List")
    if level := _outline_level(paragraph) or levels.get(style):
        writer.heading(level, text)
    elif text.strip():
        writer.paragraph(f"- {text}" if is_item else text)


def _style_level(style: Any) -> int | None:
    """A title is above the headings. Styles have English names in the file, in every language."""
    name = _setting(style, "w:name") or ""
    if numbered := _HEADING_STYLE.fullmatch(name):
        return int(numbered[1]) + 1
    return 1 if name.lower() == "title" else _outline_level(style)


def _outline_level(element: Any) -> int | None:
    level = int(_setting(element, "w:pPr", "w:outlineLvl") or _BODY_LEVEL)
    return level + 2 if level < _BODY_LEVEL else None


def _setting(element: Any, *path: str) -> str | None:
    for name in path:
        if (element := next(element.iterchildren(qn(name)), None)) is None:
            return None
    value: str | None = element.get(_VALUE)
    return value


def _within(element: Any, *tags: str) -> Iterator[Any]:
    """The outermost elements with these tags, through any wrappers."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNREAD:
            yield from _within(child, *tags)


def _text(element: Any) -> str:
    pieces = [""]
    before = None
    for child in _within(element, _TEXT, _PARAGRAPH, *_CHARACTERS, *_NOTE_MARKS):
        if child.tag == _PARAGRAPH:
            pieces.append(f"\n{_text(child)}\n")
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
    return _setting(element.getparent(), "w:rPr", "w:vertAlign") == "superscript"


def _rows(table: Any) -> Iterator[list[str]]:
    for row in _within(table, _ROW):
        cells = []
        for cell in _within(row, _CELL):
            span = min(int(_setting(cell, "w:tcPr", "w:gridSpan") or 1), _MAX_SPAN)
            cells += [_text(cell), *[""] * (span - 1)]
        yield cells


def _margins(document: Any) -> Iterator[str]:
    for relation in document.part.rels.values():
        kind = relation.reltype.rpartition("/")[2]
        if kind in ("header", "footer"):
            if text := _text(parse_xml(relation.target_part.blob)).strip():
                yield text
        elif kind in ("footnotes", "endnotes"):
            for note in parse_xml(relation.target_part.blob):
                if text := _text(note).strip():
                    yield f"[^{'e' * (kind == 'endnotes')}{note.get(qn('w:id'))}]: {text}"
