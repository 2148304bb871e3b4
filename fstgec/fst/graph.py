"""The shape of I: the source, and the changes to it that come from outside."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from fstgec.candidates.candidate import Candidate


@dataclass(frozen=True)
class Graph:
    """Nodes in topological order, each at a position in the source. Node 0 is the start.

    From a node, `keep` leads over the next source word, and each of `branches` over one of `edits`,
    as a pair of its number and the next node. Keeping every word is always a path. It costs
    `offset`, and other paths add the costs of their edits. E may add to the graph if `is_open`.
    """

    positions: list[int] = field(default_factory=list)
    keep: list[int | None] = field(default_factory=list)
    branches: list[list[tuple[int, int]]] = field(default_factory=list)
    finals: set[int] = field(default_factory=set)
    edits: list[Candidate] = field(default_factory=list)
    offset: float = 0.0
    is_open: bool = True
    best: Sequence[int] = ()
    """The edits of the path that the outside system prefers."""

    @classmethod
    def chain(cls, length: int) -> Self:
        """Return the graph of a sentence with no changes from outside."""
        nodes = range(length + 1)
        return cls([*nodes], [*nodes[1:], None], [[] for _ in nodes], {length})

    def add_node(self, position: int) -> int:
        self.positions.append(position)
        self.keep.append(None)
        self.branches.append([])
        return len(self.keep) - 1

    def kept(self, node: int, words: int) -> int | None:
        """Return the node after so many kept words, if they can all be kept from here."""
        reached: int | None = node
        for _ in range(words):
            reached = None if reached is None else self.keep[reached]
        return reached
