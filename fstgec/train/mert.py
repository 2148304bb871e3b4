"""Minimum error rate training (Och 2003): exact line searches over n-best lists."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fstgec.train.devsets import DevSet, Floats

_SWEEPS = 3
_RESTARTS = 4
_REACH = 1.5
"""The longest step. N-best lists say little about weights far from those that made them."""
_SMOOTHING = 0.05
"""A step is judged by the mean score of this share of its line's pieces (Cer et al. 2008)."""


class Lists(NamedTuple):
    """A dev set's features and metric counts, by sentence and hypothesis. Lower cost wins."""

    features: Floats
    counts: Floats
    from_counts: Callable[[Floats], float]

    def score(self, weights: Floats) -> float:
        chosen = (self.features @ weights).argmin(axis=1)
        return self.from_counts(self.counts[np.arange(len(chosen)), chosen].sum(axis=0))


class Pool:
    """The hypotheses of a dev set, gathered over the rounds."""

    def __init__(self, dev: DevSet, names: Sequence[str]) -> None:
        self.dev, self._names = dev, names
        self._found: list[dict[tuple[float, ...], Sequence[float]]] = [{} for _ in dev.sources]

    def add(self, line: int, hypothesis: str, features: Mapping[str, float]) -> None:
        values = tuple(round(features.get(name, 0.0), 4) for name in self._names)
        if values not in self._found[line]:
            self._found[line][values] = self.dev.counts(line, hypothesis)

    def lists(self) -> Lists:
        """Short lists are filled up with their first hypothesis, which changes no winner."""
        size = max(map(len, self._found))
        rows = [[*found.items()] for found in self._found]
        rows = [row + row[:1] * (size - len(row)) for row in rows]
        features, counts = (
            np.array([[entry[part] for entry in row] for row in rows], np.float64)
            for part in (0, 1)
        )
        return Lists(features - features[:, :1], counts, self.dev.from_counts)


def optimise(sets: Sequence[Lists], weights: Floats, axes: Floats, seed: int = 0) -> Floats:
    """Return weights that raise the mean score, moving only along the rows of `axes`.

    Several runs are averaged, as any one of them fits some of the noise (Cettolo et al. 2011).
    """
    random = np.random.default_rng(seed)
    runs = []
    for _ in range(_RESTARTS):
        point = weights
        for _ in range(_SWEEPS):
            mixes = random.normal(size=(len(axes), len(axes)))
            mixes *= random.random(mixes.shape) < 3 / len(axes)
            for direction in random.permutation(np.vstack([axes, mixes @ axes / 2])):
                point = point + line_search(sets, point, direction) * direction
        runs.append(point)
    return np.mean(runs, axis=0)


def line_search(
    sets: Sequence[Lists], weights: Floats, direction: Floats, smoothing: float = _SMOOTHING
) -> float:
    """Return the step along a direction with the best mean score; 0 if none is better."""
    steps, gains = [], []
    for lists in sets:
        first, at, lines, old, new = _envelope(lists.features @ weights, lists.features @ direction)
        start = lists.counts[np.arange(len(first)), first].sum(axis=0)
        changes = lists.counts[lines, new] - lists.counts[lines, old]
        matters = changes.any(axis=1)
        sums = np.vstack([start, changes[matters]]).cumsum(axis=0)
        steps.append(at[matters])
        gains.append(np.diff([*map(lists.from_counts, sums)]))
    # Sentences that change at the same step make one border.
    borders, piece = np.unique(np.concatenate(steps).round(9), return_inverse=True)
    scores = np.append(0, np.bincount(piece, np.concatenate(gains), len(borders)).cumsum())
    if half := int(smoothing * len(scores) / 2):
        window = np.full(2 * half + 1, 1 / (2 * half + 1))
        scores = np.convolve(np.pad(scores, half, mode="edge"), window, mode="valid")
    best = scores.argmax()
    if scores[best] <= scores[np.searchsorted(borders, 0)] + 1e-9:
        return 0.0
    return float(np.concatenate([[-_REACH], borders, [_REACH]])[best : best + 2].mean())


type _Indices = NDArray[np.intp]


def _envelope(
    costs: Floats, slopes: Floats
) -> tuple[_Indices, Floats, _Indices, _Indices, _Indices]:
    """Follow the lowest of the lines `cost + step * slope`, for all sentences at once.

    Return the winners at the first step; then, in order of step, each change of winner as its
    step, its sentence, and the hypotheses before and after.
    """
    first = winners = (costs - _REACH * slopes).argmin(axis=1)
    lines = np.arange(len(costs))
    changes = []
    while len(lines):
        rows = np.arange(len(lines))
        closing = slopes[rows, winners, None] - slopes
        crossings = np.divide(
            costs - costs[rows, winners, None],
            closing,
            out=np.full_like(costs, np.inf),
            where=closing > 1e-9,
        )
        following = crossings.argmin(axis=1)
        at = crossings[rows, following]
        goes_on = at < _REACH
        changes.append([each[goes_on] for each in (at, lines, winners, following)])
        lines, winners = lines[goes_on], following[goes_on]
        costs, slopes = costs[goes_on], slopes[goes_on]
    at, lines, old, new = (np.concatenate(column) for column in zip(*changes, strict=True))
    order = at.argsort(kind="stable")
    return first, at[order], lines[order], old[order], new[order]
