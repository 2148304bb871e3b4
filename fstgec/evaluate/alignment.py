"""The graph of all cheapest alignments of two token sequences."""

from collections.abc import Sequence

import numpy as np

type Cell = tuple[int, int]
"""How many tokens of the source and of the hypothesis have been read."""
type Steps = dict[Cell, list[tuple[Cell, bool]]]
"""The steps out of each cell, in topological order. The flag is true if a token is kept."""

MAX_CELLS = 2_000_000


def cheapest_steps(source: Sequence[str], hypothesis: Sequence[str]) -> Steps:
    """Unite the cheapest alignments under a substitution cost of 1 with those under one of 2."""
    numbers = {word: number for number, word in enumerate({*source, *hypothesis})}
    rows = np.array([numbers[word] for word in source], np.int32)
    columns = np.array([numbers[word] for word in hypothesis], np.int32)
    differs = (rows[:, None] != columns).astype(np.int32)
    # Four tables at once: both costs, from the start and from the end.
    backwards = differs[::-1, ::-1]
    diagonal = np.stack([differs, 2 * differs, backwards, 2 * backwards], axis=1)
    ramp = np.arange(len(columns) + 1, dtype=np.int32)
    # Each cost is stored less its column, which turns insertions into a running minimum.
    table = np.zeros((len(rows) + 1, 4, len(ramp)), np.int32)
    for row, (above, here) in enumerate(zip(table, table[1:], strict=False)):
        np.add(above, 1, out=here)
        np.minimum(here[:, 1:], above[:, :-1] + diagonal[row] - 1, out=here[:, 1:])
        np.minimum.accumulate(here, axis=1, out=here)
    table += ramp
    before = table[:, :2] - table[-1, :2, -1:]
    after = table[::-1, 2:, ::-1]
    on_path = (before + after == 0).any(axis=1)
    steps: Steps = {(row, column): [] for row, column in np.argwhere(on_path).tolist()}
    for down, right, slack in (
        (1, 1, before[:-1, :, :-1] + diagonal[:, :2] + after[1:, :, 1:]),
        (1, 0, before[:-1] + 1 + after[1:]),
        (0, 1, before[:, :, :-1] + 1 + after[:, :, 1:]),
    ):
        for row, column in np.argwhere((slack == 0).any(axis=1)).tolist():
            kept = down == right and source[row] == hypothesis[column]
            steps[row, column].append(((row + down, column + right), kept))
    return steps
