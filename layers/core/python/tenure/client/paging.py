"""Reading a list to its end."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from tenure.api.bodies.common import Page

T = TypeVar("T")


def every(list_method: Callable[..., Page[T]], /, *arguments: Any, **options: Any) -> Iterator[T]:
    """Each item of each page, fetched as needed: `every(client.facts.list, "researcher")`."""
    page = list_method(*arguments, **options)
    yield from page.items
    while page.next is not None:
        page = list_method(*arguments, **{**options, "cursor": page.next})
        yield from page.items
