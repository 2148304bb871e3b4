"""What the decoder asks of a member of the ensemble."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

ROOT = -1
WHOLE = 10**9
"""The size of a vocabulary that is not cut short."""


class PrefixTree:
    """The beginnings of one sentence's hypotheses, in one member's pieces.

    Node `n` is the piece `pieces[n]` after node `parents[n]`, or at the start if that is `ROOT`.
    Parents come before their children. The decoder asks again whenever it has added nodes;
    `memo` is the scorer's, to keep its work on this tree in.
    """

    def __init__(self) -> None:
        self.pieces: list[int] = []
        self.parents: list[int] = []
        self.memo: Any = None
        self._nodes: dict[tuple[int, int], int] = {}

    def child(self, parent: int, piece: int) -> int:
        """Return the node of a piece after a node, adding it if it is new."""
        if (node := self._nodes.get((parent, piece))) is None:
            node = self._nodes[parent, piece] = len(self.pieces)
            self.pieces.append(piece)
            self.parents.append(parent)
        return node

    def path(self, node: int) -> list[int]:
        """Return the nodes from the start to this one."""
        nodes = []
        while node != ROOT:
            nodes.append(node)
            node = self.parents[node]
        return nodes[::-1]


def new_branches(tree: PrefixTree) -> Iterator[tuple[list[int], list[list[int]]]]:
    """Yield paths from the root, with the new children of each node on them. They cover all.

    The tree's memo becomes its list of scores, with room for those of the new nodes.
    """
    tree.memo = tree.memo or []
    children: dict[int, list[int]] = {}
    for node in range(len(tree.memo), len(tree.pieces)):
        children.setdefault(tree.parents[node], []).append(node)
        tree.memo.append(0.0)
    # The path to the last parent answers for all the parents on it.
    while children:
        path = [ROOT, *tree.path(max(children))]
        yield path, [children.pop(node, []) for node in path]


class Scorer(Protocol):
    """A model of text. It keeps no state between calls."""

    def encode(self, text: str) -> list[int]:
        """Return the pieces of a text. No text may turn into a special token."""
        ...

    def piece_name(self, piece: int) -> str:
        """Return a piece's name, for symbol tables."""
        ...

    def score(
        self, sources: Sequence[str], trees: Sequence[PrefixTree]
    ) -> Sequence[Sequence[float]]:
        """Return, for each tree, the natural log-probability of each node after its parents."""
        ...
