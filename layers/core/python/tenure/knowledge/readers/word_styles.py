"""A Word paragraph's settings, which are its own or come down from its styles."""

import re
from typing import Any

from docx.oxml.ns import qn

_HEADING_STYLE = re.compile(r"heading (\d)", re.IGNORECASE)
_BODY_LEVEL = 9
# It also ends a circle of styles that are based on each other.
_MOST_ANCESTORS = 20


def setting(element: Any, *path: str) -> str | None:
    found = child(element, *path)
    value: str | None = None if found is None else found.get(qn("w:val"))
    return value


def child(element: Any, *path: str) -> Any:
    for name in path:
        if (element := next(element.iterchildren(qn(name)), None)) is None:
            return None
    return element


class Styles:
    def __init__(self, styles: Any) -> None:
        self._by_id = {style.get(qn("w:styleId")): style for style in styles.findall(qn("w:style"))}

    def sources(self, paragraph: Any) -> list[Any]:
        """The paragraph, its style, and those that the style is based on. The first to say wins."""
        found, name = [paragraph], setting(paragraph, "w:pPr", "w:pStyle")
        while name and name in self._by_id and len(found) <= _MOST_ANCESTORS:
            found.append(self._by_id[name])
            name = setting(found[-1], "w:basedOn")
        return found

    def heading_level(self, paragraph: Any) -> int | None:
        """A title is above the headings. Styles have English names in the file, in any language."""
        for depth, source in enumerate(self.sources(paragraph)):
            name = setting(source, "w:name") or ""
            if numbered := _HEADING_STYLE.fullmatch(name):
                return int(numbered[1]) + 1
            if name.lower() == "title" and depth == 1:
                return 1
            if level := setting(source, "w:pPr", "w:outlineLvl"):
                return int(level) + 2 if int(level) < _BODY_LEVEL else None
        return None
