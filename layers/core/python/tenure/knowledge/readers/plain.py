"""Markdown and text, kept line for line, so that a citation's lines are the file's."""

from tenure.encoding import decode
from tenure.knowledge.records import Content


def read(data: bytes) -> Content:
    return Content(text=decode(data, "It"))
