"""RNNsearch as a member of the ensemble."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import torch

from fstgec.decode.scorer import PrefixTree, new_branches
from fstgec.recurrent.rnnsearch import RnnSearch
from fstgec.recurrent.vocabulary import END, UNK, like_lengths, padded
from fstgec.text.diff import likeness
from fstgec.text.tokens import split_words

RESPELT = 0.7
"""A word this like an unknown one is its respelling, which the model leaves to others."""


class RnnScorer:
    """Its pieces are words."""

    ending = (END,)

    def __init__(self, folder: Path, device: str | None) -> None:
        self._search = RnnSearch(folder, device)
        self._vocabulary = self._search.vocabulary

    def encode(self, text: str) -> list[int]:
        return self._vocabulary.ids(split_words(text))

    def piece_name(self, piece: int) -> str:
        return self._vocabulary.names[piece]

    @torch.inference_mode()
    def score(self, sources: Sequence[str], trees: Sequence[PrefixTree]) -> list[list[float]]:
        model, device = self._search.model, self._search.device
        branches = []
        for source, tree in zip(map(split_words, sources), trees, strict=True):
            pieces = self._as_trained(source, tree.pieces)
            branches += [(source, tree, pieces, *branch) for branch in new_branches(tree)]
        for batch in like_lengths([branch[0] for branch in branches]):
            chosen = [branches[at] for at in batch]
            memory = model.encode(self._vocabulary.sources([each[0] for each in chosen], device))
            slots = model.slots_of(memory, padded([each[2] for each in chosen], device))
            paths = padded([[*each[3][1:], 0] for each in chosen], device)
            shares = model.forced(memory, memory.words.gather(1, slots.gather(1, paths)))
            asked = [
                (row, step, node)
                for row, (*_, children) in enumerate(chosen)
                for step, nodes in enumerate(children)
                for node in nodes
            ]
            rows, steps, nodes = torch.tensor(asked, device=device).T
            scores = (shares[rows, steps, slots[rows, nodes]] + 1e-9).log().tolist()
            for (row, _, node), score in zip(asked, scores, strict=True):
                chosen[row][1].memo[node] = score
        return [tree.memo for tree in trees]

    def _as_trained(self, source: Sequence[str], pieces: Sequence[int]) -> list[int]:
        ids, names = self._vocabulary.ids(source), self._vocabulary.names
        unknown = [word for word, number in zip(source, ids, strict=True) if number == UNK]
        new = {*pieces} - {*ids}
        respelt = {n for n in new if any(likeness(word, names[n]) > RESPELT for word in unknown)}
        return [UNK if piece in respelt else piece for piece in pieces]
