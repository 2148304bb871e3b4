"""Flat lattices: what the decoder reads, and what it returns with the neural costs added."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Arc(NamedTuple):
    """A stretch of a sentence, from one white space to another.

    `edits` are the numbers of the edits it makes. `pieces` has its subwords for each member of
    the ensemble, and after the search `scores` has each member's unweighted cost of them.
    `outlook` estimates what its edits add to a member's cost of the words that follow.
    """

    target: int
    cost: float
    edits: tuple[int, ...] = ()
    pieces: tuple[tuple[int, ...], ...] = ()
    outlook: float = 0.0
    scores: tuple[float, ...] = ()


class Lattice(NamedTuple):
    """The arcs out of each node, in topological order. Paths run from the first node to the last.

    One path has no edits. `positions` says how many words of `source` lie before each node.
    """

    arcs: Sequence[Sequence[Arc]]
    positions: Sequence[int] = ()
    source: str = ""
