"""From a sentence's or a token's features to a probability and a verdict."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Decision:
    """A logistic curve. A probability of `threshold` or more is flagged."""

    weights: tuple[float, ...]
    offset: float
    threshold: float

    def probabilities(self, features: Floats) -> Floats:
        return (1 + np.tanh((features @ np.array(self.weights) + self.offset) / 2)) / 2
