"""Scores of yes-or-no verdicts on sentences or tokens, in percent."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Verdicts(NamedTuple):
    """How many were rightly flagged, flagged, in need of it, and judged at all."""

    hits: int
    flagged: int
    faulty: int
    total: int

    @classmethod
    def of(cls, flags: ArrayLike, labels: ArrayLike) -> Verdicts:
        flagged, faulty = np.asarray(flags, bool), np.asarray(labels, bool)
        return cls(
            int((flagged & faulty).sum()), int(flagged.sum()), int(faulty.sum()), len(faulty)
        )

    @property
    def precision(self) -> float:
        return 100 * self.hits / max(1, self.flagged)

    @property
    def recall(self) -> float:
        return 100 * self.hits / max(1, self.faulty)

    @property
    def accuracy(self) -> float:
        return 100 - 100 * (self.flagged + self.faulty - 2 * self.hits) / max(1, self.total)

    def f_score(self, beta: float = 1.0) -> float:
        return 100 * (1 + beta**2) * self.hits / (self.flagged + beta**2 * self.faulty or 1)

    def __str__(self) -> str:
        return f"F1 {self.f_score():.2f}, accuracy {self.accuracy:.2f}"
