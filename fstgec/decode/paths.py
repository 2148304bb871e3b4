"""The best paths of a lattice whose costs are complete."""

from __future__ import annotations

import heapq
import math
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from fstgec.decode.lattice import Arc, Lattice


class Path(NamedTuple):
    """A path's cost, its edits in order, and each member's unweighted share."""

    cost: float
    edits: tuple[int, ...]
    scores: tuple[float, ...]


def costs_to_end(
    lattice: Lattice, surcharges: Sequence[float], without: Collection[int] = ()
) -> list[float]:
    """Return each node's cheapest way to the end, with a surcharge on each edit."""
    rest = [0.0] * len(lattice.arcs)
    for node in range(len(rest) - 2, -1, -1):
        best = math.inf
        for arc in lattice.arcs[node]:
            cost = arc.cost + rest[arc.target]
            for edit in arc.edits:
                cost += math.inf if edit in without else surcharges[edit]
            if cost < best:
                best = cost
        rest[node] = best
    return rest


def best_paths(lattice: Lattice, surcharges: Sequence[float]) -> Iterator[Path]:
    """Yield all paths, cheapest first. Each takes time linear in its length."""
    rest = costs_to_end(lattice, surcharges)
    order = count()
    queue: list[tuple[float, int, int, tuple[Arc, ...]]] = [(rest[0], 0, 0, ())]
    while queue:
        cost, _, node, start = heapq.heappop(queue)
        taken = list(start)
        while outgoing := lattice.arcs[node]:
            detours = [
                arc.cost + sum(surcharges[edit] for edit in arc.edits) + rest[arc.target]
                for arc in outgoing
            ]
            best = outgoing[detours.index(min(detours))]
            for arc, detour in zip(outgoing, detours, strict=True):
                if arc is not best and detour < math.inf:
                    total = cost + max(0.0, detour - rest[node])
                    heapq.heappush(queue, (total, next(order), arc.target, (*taken, arc)))
            taken.append(best)
            node = best.target
        edits = tuple(edit for arc in taken for edit in arc.edits)
        scores = zip(*(arc.scores for arc in taken), strict=True)
        yield Path(cost, edits, tuple(map(sum, scores)))


def best_path(lattice: Lattice, surcharges: Sequence[float]) -> Path:
    return next(best_paths(lattice, surcharges))


def lead(
    lattice: Lattice, surcharges: Sequence[float], path: Path, edits: Collection[int]
) -> float:
    """Return a path's lead over the best one that has none of these edits."""
    return costs_to_end(lattice, surcharges, without=edits)[0] - path.cost
