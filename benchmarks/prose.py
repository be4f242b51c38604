"""Made-up text for benchmarks."""

import random
from itertools import accumulate

# Words are drawn by Zipf's law, so that a question has both common and rare ones.
_VOCABULARY = [f"term{number}" for number in range(3_000)]
_FREQUENCY = list(accumulate(1 / rank for rank in range(1, len(_VOCABULARY) + 1)))


def prose(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(_VOCABULARY, cum_weights=_FREQUENCY, k=words))
