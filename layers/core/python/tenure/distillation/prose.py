"""Reading a person's message: its sentences, the parts that only quote, and what it is about."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tenure.search.words import STOP_WORDS, fold, words

# Stands in for each character between quotation marks.
HIDDEN = "\ufffc"

_PASTED = re.compile(
    r"^[ \t]*(?P<fence>```|~~~).*?(?:^[ \t]*(?P=fence)[^\n]*|\Z)"
    r"|^[ \t]*>[^\n]*"
    # The paragraph after "The memo says:".
    r"|(?:(?<=says:)|(?<=said:)|(?<=wrote:)|(?<=reads:)|(?<=states:))\s*.*?(?=\n[ \t\r]*\n|\Z)",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
_IN_QUOTES = re.compile(
    r'(?<!\w)"[^"]{1,2000}"|“[^“”]{1,2000}”|«[^«»]{1,2000}»|「[^「」]{1,2000}」'
    r"|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,500}['’](?!\w)|`[^`\n]{1,500}`"
)
_NOT_AN_END = "".join(
    rf"(?<!\b{re.escape(short)})"
    for short in ("e.g", "i.e", "vs", "Mr", "Ms", "Mrs", "Dr", "St", "No", "approx", "incl")
)
# A line that goes on in lower case was only wrapped, unless it opens with a label or "we".
_BREAK = re.compile(
    rf"{_NOT_AN_END}(?<!^\d)(?<!^\d\d)(?<!\.)\.++(?=\s|\Z)|(?<![!?])[!?]++(?=\s|\Z)|[。！？]+"
    r"|\n(?![ \t]{0,8}(?!we\b|[a-z ]{1,20}:)[a-z])|(?<=\n)\n",
    re.MULTILINE,
)
_TOKEN = re.compile(r"\w+(?:[.,]\d+)*[+#%]*|[$€£¥<>=≤≥]")
_FILLER = frozenset(
    ("a", "an", "the", "we", "i", "our", "will", "ll", "ve", "have", "is", "are", "be", "that")
)
_DECIDED = re.compile(r"^.{0,60}?\b(?:decided|agreed)(?: (?:to|on|that)\b)?")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")


@lru_cache(maxsize=4)
def own_words(message: str) -> str:
    """The message at the same length, with pasted blocks blank and quotations hidden."""
    unpasted = _PASTED.sub(lambda found: "\n" * len(found[0]), message)
    return _IN_QUOTES.sub(lambda found: HIDDEN * len(found[0]), unpasted)


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends, without the space around it."""
    start = 0
    for end in (*(found.end() for found in _BREAK.finditer(text)), len(text)):
        piece = text[start:end]
        if piece.strip():
            yield end - len(piece.lstrip()), start + len(piece.rstrip())
        start = end


def is_question(text: str) -> bool:
    return text.rstrip(" \t\r\n!*_)").endswith(("?", "？"))


def terms(text: str) -> set[str]:
    """The telling words, roughly stemmed."""
    return {_ENDING.sub("", word) for word in words(text) if word not in STOP_WORDS}


def gist(text: str) -> tuple[str, ...]:
    """Equal for two spellings of one statement. Order, numbers and negations all count."""
    tokens = _TOKEN.findall(_DECIDED.sub("", fold(text)))
    return tuple(token for token in tokens if token not in _FILLER) or (text,)
