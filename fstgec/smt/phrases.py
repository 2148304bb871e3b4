"""What copy rules would say, kept as counts: which short phrases the training corpus leaves alone.

A change pays for breaking up a phrase that correctors keep, such as "forward to hearing", and
gains by making one that they write. Language models of other kinds of text know neither.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from fstgec.formats.grammars import END, START, terminal
from fstgec.smt.clean import Corpus, Words
from fstgec.text.diff import Span, differences

FEATURES = ("unigrams", "bigrams", "trigrams", "intact")
_ORDER = 3
_MIN_COUNT = 2
_PRIOR_CHANGES = 0.5
"""A phrase's rate of change starts as if this many changes had been seen at the usual rate."""
_USUAL_RATE = 0.1
"""The share of words that correctors change, roughly. A longer phrase's is a multiple."""

type Phrases = Mapping[str, tuple[int, int, int]]
"""How often a phrase stands in the corrections, stands in the sources, and is changed there."""


def count_phrases(corpus: Corpus) -> Phrases:
    written: Counter[str] = Counter()
    seen: Counter[str] = Counter()
    changed: Counter[str] = Counter()
    for source, target in [*corpus.changed, *((words, words) for words in corpus.unchanged)]:
        old, new = _padded(source), _padded(target)
        seen.update(phrase for _, _, phrase in _touching(old, 0, len(old)))
        written.update(phrase for _, _, phrase in _touching(new, 0, len(new)))
        runs = differences(source, target)
        broken = {each for start, end, _ in runs for each in _touching(old, start + 1, end + 1)}
        changed.update(phrase for _, _, phrase in broken)
    return {
        phrase: (written[phrase], seen[phrase], changed[phrase])
        for phrase in sorted(written | seen)
        if max(written[phrase], seen[phrase]) >= _MIN_COUNT
    }


class PhraseReading:
    """The features of changes to one sentence. Each change is judged among the source's words."""

    def __init__(self, phrases: Phrases, words: Words) -> None:
        self._phrases, self._symbols = phrases, _padded(words)
        self._removal = cache(self._remove)

    def change(self, span: Span) -> list[float]:
        """Return the values of `FEATURES`."""
        start, end, symbols = span.start + 1, span.end + 1, self._symbols
        values = self._removal(start, end).copy()
        before = symbols[max(0, start - _ORDER + 1) : start]
        window = [*before, *map(terminal, span.words), *symbols[end : end + _ORDER - 1]]
        for _, size, phrase in _touching(window, len(before), len(before) + len(span.words)):
            if counts := self._phrases.get(phrase):
                values[size - 1] -= math.log1p(counts[0])
        return values

    def _remove(self, start: int, end: int) -> list[float]:
        values = [0.0] * len(FEATURES)
        for _, size, phrase in _touching(self._symbols, start, end):
            if counts := self._phrases.get(phrase):
                written, seen, changed = counts
                values[size - 1] += math.log1p(written)
                expected = seen * size * _USUAL_RATE
                values[-1] += math.log((expected + _PRIOR_CHANGES) / (changed + _PRIOR_CHANGES))
        return values


def _padded(words: Words) -> list[str]:
    return [START, *map(terminal, words), END]


def _touching(symbols: Sequence[str], start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """Yield the place, size and text of the phrases that overlap a span, or cross an empty one."""
    for size in range(1, _ORDER + 1):
        for at in range(max(0, start - size + 1), min(end, len(symbols) - size + 1)):
            yield at, size, " ".join(symbols[at : at + size])
