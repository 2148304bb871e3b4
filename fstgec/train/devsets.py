"""Development sets: sentences, and a metric made of counts per sentence."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fstgec.errors import InputError
from fstgec.evaluate import gleu
from fstgec.evaluate.maxmatch import BETA_SQUARED, Counts, corpus_counts, sentence_counts
from fstgec.files import read_lines, read_parallel
from fstgec.formats.m2 import read_m2

type Floats = NDArray[np.float64]


class DevSet(Protocol):
    """`counts` gives a hypothesis's statistics, and `from_counts` the score of their sum."""

    name: str
    metric: str
    sources: list[str]

    def counts(self, line: int, hypothesis: str) -> Sequence[float]: ...

    def from_counts(self, sums: Floats) -> float: ...

    def score(self, hypotheses: Sequence[str]) -> float:
        """Return the official score, which `from_counts` approximates."""
        ...


class MaxMatchSet:
    """An M2 file, scored by F0.5."""

    metric = "F0.5"

    def __init__(self, path: Path) -> None:
        blocks = read_m2(path)
        self.name, self.sources = path.name, [" ".join(block.source) for block in blocks]
        self.by_annotator = cache(lambda line, text: sentence_counts(blocks[line], text.split()))

    def counts(self, line: int, hypothesis: str) -> Counts:
        # The annotator who would be best for a running total near a typical score.
        return max(self.by_annotator(line, hypothesis), key=lambda c: 3 * c.correct - c.denominator)

    def from_counts(self, sums: Floats) -> float:
        correct, proposed, gold = sums
        return float(100 * (1 + BETA_SQUARED) * correct / max(proposed + BETA_SQUARED * gold, 1e-9))

    def total(self, hypotheses: Sequence[str]) -> Counts:
        return corpus_counts(self.by_annotator(*pair) for pair in enumerate(hypotheses))

    def score(self, hypotheses: Sequence[str]) -> float:
        return self.total(hypotheses).f_score


class GleuSet:
    """NAME.src with NAME.ref0, NAME.ref1, … beside it, scored by GLEU."""

    metric = "GLEU"

    def __init__(self, path: Path) -> None:
        paths = sorted(p for p in path.parent.iterdir() if p.name.startswith(f"{path.stem}.ref"))
        if not paths:
            raise InputError(
                f"{path}: a dev set is an .m2 file, or sentences with their corrections beside "
                f"them in {path.stem}.ref0, {path.stem}.ref1, …"
            )
        self.name = path.name
        self.sources, *self._references = read_parallel([path, *paths])
        lines = zip(self.sources, *self._references, strict=True)
        wanted = [gleu.References(source, references) for source, *references in lines]
        self._counts = cache(lambda line, text: np.mean(wanted[line].counts(text), 0).tolist())

    def counts(self, line: int, hypothesis: str) -> Sequence[float]:
        return list(self._counts(line, hypothesis))

    def from_counts(self, sums: Floats) -> float:
        return gleu.from_counts(sums)

    def score(self, hypotheses: Sequence[str]) -> float:
        return gleu.gleu(self.sources, hypotheses, self._references)


def read_dev_set(path: Path) -> DevSet:
    if not read_lines(path):
        raise InputError(f"{path}: the dev set is empty")
    return MaxMatchSet(path) if ".m2" in path.suffixes else GleuSet(path)
