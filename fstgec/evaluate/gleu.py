"""GLEU as JFLEG's scorer computes it (Napoles et al. 2016)."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

ORDER = 4
_DRAWS = 500

type Ngrams = list[Counter[tuple[str, ...]]]


def _ngrams(sentence: str) -> Ngrams:
    words = sentence.split()
    return [
        Counter(zip(*(words[at:] for at in range(n)), strict=False)) for n in range(1, ORDER + 1)
    ]


class References:
    """One sentence's references, ready to count any number of hypotheses against."""

    def __init__(self, source: str, references: Sequence[str]) -> None:
        self._wanted = [_ngrams(reference) for reference in references]
        original = _ngrams(source)
        self._unwanted = [
            [
                Counter({gram: seen for gram, seen in grams.items() if gram not in kept})
                for grams, kept in zip(original, wanted, strict=True)
            ]
            for wanted in self._wanted
        ]

    def counts(self, hypothesis: str) -> list[list[int]]:
        """Per reference: its length, then the numerator and then the denominator of each order."""
        found = _ngrams(hypothesis)
        return [
            [
                wanted[0].total(),
                *(
                    max(0, (grams & good).total() - (bad & grams).total())
                    for grams, good, bad in zip(found, wanted, unwanted, strict=True)
                ),
                *(grams.total() for grams in found),
            ]
            for wanted, unwanted in zip(self._wanted, self._unwanted, strict=True)
        ]


def from_counts(sums: NDArray[np.float64]) -> float:
    """Return the score, in percent, of counts summed over a corpus."""
    if not sums.all():
        return 0.0
    matched, total = sums[1 : ORDER + 1], sums[ORDER + 1 :]
    return float(100 * np.exp(min(0, 1 - sums[0] / total[0]) + np.log(matched / total).mean()))


def gleu(
    sources: Sequence[str], hypotheses: Sequence[str], references: Sequence[Sequence[str]]
) -> float:
    """Score tokenised sentences. `references` holds one list of sentences per annotator."""
    counts = np.array(
        [
            References(source, wanted).counts(hypothesis)
            for source, hypothesis, *wanted in zip(sources, hypotheses, *references, strict=True)
        ],
        np.float64,
    )
    sentences = range(len(sources))
    scores = []
    for draw in range(_DRAWS if len(references) > 1 else 1):
        # These seeds, and Python 2's way to draw an integer, are part of the metric.
        uniform = random.Random(101 * draw).random
        chosen = [int(uniform() * len(references)) for _ in sentences]
        scores.append(from_counts(counts[sentences, chosen].sum(axis=0)))
    return float(np.mean(scores))
