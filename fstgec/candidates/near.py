"""Finding the words within a few slips of a typed one, without measuring the distance to all."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from rapidfuzz.distance import OSA


class NearWords:
    """Sets of words of one length are the bits of an integer, so one operation sifts them all."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words: defaultdict[int, list[str]] = defaultdict(list)
        for word in words:
            self._words[len(word)].append(word)
        self._joined = cache(lambda length: _letters("".join(self._words[length])))
        self._having = cache(self._having_at)

    def within(self, typed: str, reach: int) -> Iterator[tuple[int, str]]:
        """Yield each word at most `reach` slips away, with that number."""
        for length in range(len(typed) - reach, len(typed) + reach + 1):
            if words := self._words.get(length):
                for found in re.finditer(
                    "1", f"{self._sifted(typed, reach, length):0{len(words)}b}"
                ):
                    if (steps := OSA.distance(typed, word := words[found.start()])) <= reach:
                        yield steps, word

    def _sifted(self, typed: str, reach: int, length: int) -> int:
        """Return the words that have nearly all of the typed letters, nearly in their places."""
        longer = length - len(typed)
        drift = (reach - abs(longer) + 1) // 2
        # The words that so far lack at most 0, 1, … of the letters.
        lacking = [(1 << len(self._words[length])) - 1] * (reach - max(0, longer) + 1)
        for at, letter in enumerate(_letters(typed)):
            has = 0
            first, last = at + min(0, longer) - drift, at + max(0, longer) + drift
            for place in range(max(0, first), min(length, last + 1)):
                has |= self._having(length, place, letter)
            lacking = [
                own & has | fewer for fewer, own in zip([0, *lacking], lacking, strict=False)
            ]
        return lacking[-1]

    def _having_at(self, length: int, place: int, letter: int) -> int:
        digits = b"0" * letter + b"1" + b"0" * (255 - letter)
        return int(self._joined(length)[place::length].translate(digits), 2)


def _letters(text: str) -> bytes:
    return text.encode("ascii", "replace")
