"""The probability of a word under each tag, for words that the treebank has and lacks."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from fstgec.candidates.lexicon import Lexicon, shape
from fstgec.decision import Floats

_CORPUS = 18.0
"""The logarithm of the size of the corpus that the lexicon counts."""
_UNLIKELY = 1e-3


class Emissions:
    """P(word | tag) by Bayes' rule, with P(word) from the lexicon's far larger corpus.

    P(tag | word) backs off to the word's induced class and its ending.
    """

    def __init__(self, words: Mapping[str, int], tags: Sequence[str], lexicon: Lexicon) -> None:
        self._lexicon, numbers = lexicon, {tag: number for number, tag in enumerate(tags)}
        self._seen: dict[tuple[str, ...], Floats] = defaultdict(lambda: np.zeros(len(tags)))
        for rule, count in words.items():
            tag, word = rule.split(" ", 1)
            self._seen["word", word][numbers[tag]] += count
            self._seen["all",][numbers[tag]] += count
            for key in (("types",), *self._likenesses(word)):
                self._seen[key][numbers[tag]] += min(1, count / 2)
        self._seen = {**self._seen}
        self._prior, self._types = (self._seen[k,] / self._seen[k,].sum() for k in ("all", "types"))
        self.scores = lru_cache(maxsize=1 << 13)(self._scores)

    def _likenesses(self, word: str) -> list[tuple[str, ...]]:
        look = shape(word) if word[:1].isalnum() else "mark"
        own = self._lexicon.entry(word).word_class or look
        return [("shape", look), ("ending", look, word[-2:]), ("class", own)]

    def _smoothed(self, key: tuple[str, ...], prior: Floats, weight: float) -> Floats:
        counts = self._seen.get(key, 0 * prior)
        return (counts + weight * prior) / (counts.sum() + weight)

    def unigram(self, word: str) -> float:
        return math.log1p(self._lexicon.entry(word).frequency) - _CORPUS

    def _scores(self, word: str) -> Floats:
        look, ending, own = self._likenesses(word)
        by_shape = self._smoothed(look, self._types, 1)
        alike = self._smoothed(ending, by_shape, 4) * self._smoothed(own, by_shape, 1) / by_shape
        shares = self._smoothed(("word", word), alike / alike.sum(), 0.7)
        return np.where(
            shares < _UNLIKELY, -np.inf, np.log(shares / self._prior) + self.unigram(word)
        )
