"""Minimum-risk training: weights under which the expected score of n-best lists is highest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

type Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Pool:
    """The hypotheses of one dev set, a row each, in runs that start at `starts`, one a sentence."""

    features: sparse.csr_array
    counts: Floats
    starts: NDArray[np.int64]
    metric: Callable[[Floats], float]
    weight: float

    def expected(self, weights: Floats, temperature: float) -> tuple[float, Floats]:
        """Return the metric of the expected counts, and its gradient."""
        sizes = np.diff(self.starts, append=len(self.counts))
        costs = self.features @ weights / temperature
        shares = np.exp(np.minimum.reduceat(costs, self.starts).repeat(sizes) - costs)
        shares /= np.add.reduceat(shares, self.starts).repeat(sizes)
        sums = shares @ self.counts
        score = self.metric(sums)
        slopes = [(self.metric(sums + 1e-3 * step) - score) / 1e-3 for step in np.eye(len(sums))]
        gains = self.counts @ slopes
        gains -= np.add.reduceat(shares * gains, self.starts).repeat(sizes)
        return score, -(self.features.T @ (shares * gains)) / temperature


def minimise_risk(
    pools: Sequence[Pool],
    start: Floats,
    prior: Floats,
    stiffness: Floats,
    bounds: Sequence[tuple[float, float]],
    temperature: float,
) -> Floats:
    """Return the best weights. Each loses `stiffness` points times its squared way from `prior`."""
    total = sum(pool.weight for pool in pools)

    def loss(weights: Floats, temperature: float) -> tuple[float, Floats]:
        value, gradient = stiffness @ (weights - prior) ** 2, 2 * stiffness * (weights - prior)
        for pool in pools:
            score, slope = pool.expected(weights, temperature)
            value -= pool.weight / total * score
            gradient -= pool.weight / total * slope
        return float(value), gradient

    def descend(weights: Floats, temperature: float) -> optimize.OptimizeResult:
        return optimize.minimize(loss, weights, (temperature,), "L-BFGS-B", True, bounds=bounds)

    # Hypotheses far behind give no slope, so one descent starts out on a smoother surface.
    starts = start, descend(start, 6 * temperature).x
    found = min((descend(each, temperature) for each in starts), key=lambda result: result.fun)
    return np.asarray(found.x)
