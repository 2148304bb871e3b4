"""Flat lattices: what the decoder reads, and what it returns with the neural costs added."""

from __future__ import annotations

from collections import Counter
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


def without_tail(lattice: Lattice, window: int) -> Lattice:
    """Drop the pieces that all paths end with, from `window` words past the last edit."""
    arcs, positions = [*lattice.arcs], lattice.positions
    edited = (positions[arc.target] for outgoing in arcs for arc in outgoing if arc.edits)
    first = max(edited, default=0) + window
    # Paths have not met while the n-gram model keeps two nodes at one position apart.
    first = max([first, *(at + 1 for at, nodes in Counter(positions).items() if nodes > 1)])
    for node, position in enumerate(positions):
        if position >= first:
            arcs[node] = [arc._replace(pieces=((),) * len(arc.pieces)) for arc in arcs[node]]
    return lattice._replace(arcs=arcs)
