"""The fast scorer: every node of a prefix tree goes through the model once, and leaves never."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from fstgec.decode.attention import NONE, Chains, TreeAttention, new_memory
from fstgec.decode.llama import Llama
from fstgec.decode.packing import filler, tokens_per_pass
from fstgec.decode.scorer import ROOT, PrefixTree
from fstgec.decode.t5 import T5


class _Pool:
    """The tokens of one batch of trees, each in a slot, and what the model made of them.

    A translator's token also has the last slot of its source in `sources`.
    """

    def __init__(self, model: Llama | T5, capacity: int) -> None:
        self._model = model
        self.pieces: list[int] = []
        self.parents: list[int] = []
        self.depths: list[int] = []
        self.ends: list[int] = []
        self.memory, self.hidden, self.normalisers = self._room(capacity)
        self.sources: tuple[Tensor, np.ndarray, int] | None = None
        self.done = 0

    def _room(self, capacity: int) -> tuple[Tensor, Tensor, Tensor]:
        model = self._model
        shape = model.depth, capacity, 2, model.key_heads, model.head_size
        return (
            new_memory(shape, model.device, model.dtype),
            torch.empty(capacity, model.width, device=model.device),
            torch.empty(capacity, device=model.device),
        )

    def add(self, piece: int, parent: int, end: int) -> int:
        self.pieces.append(piece)
        self.parents.append(parent)
        self.depths.append(0 if parent == NONE else self.depths[parent] + 1)
        self.ends.append(end)
        return len(self.pieces) - 1

    def start_with(self, other: _Pool) -> None:
        for token in zip(other.pieces, other.parents, other.ends, strict=True):
            self.add(*token)
        self._copy(other.memory, other.hidden, other.normalisers, other.done)

    def _copy(self, memory: Tensor, hidden: Tensor, normalisers: Tensor, done: int) -> None:
        self.memory[:, :done], self.hidden[:done] = memory[:, :done], hidden[:done]
        self.normalisers[:done], self.done = normalisers[:done], done

    def run(self) -> None:
        """Run the new tokens. Parents come first, so a pass may end anywhere."""
        model = self._model
        for _ in range(filler(len(self.pieces) - self.done, model.dtype)):
            self.add(0, NONE, 0)
        if len(self.pieces) > len(self.hidden):
            old = self.memory, self.hidden, self.normalisers
            self.memory, self.hidden, self.normalisers = self._room(2 * len(self.pieces))
            self._copy(*old, self.done)
            del old
        parents, step = np.array(self.parents), tokens_per_pass(model.device)
        for start in range(self.done, len(parents), step):
            rows = slice(start, min(start + step, len(parents)))
            depths, source = self.depths[rows], None
            own = Chains(self.memory, parents, np.arange(start, rows.stop), max(depths) + 1)
            if self.sources:
                memory, before, longest = self.sources
                source = Chains(memory, before, np.array(self.ends[rows]), longest)
            pieces, positions = torch.tensor([self.pieces[rows], depths], device=model.device)
            hidden = model.forward(pieces, positions, TreeAttention(rows, own, source))
            self.hidden[rows], self.normalisers[rows] = hidden, model.output.normalisers(hidden)
        self.done = len(parents)


@dataclass(eq=False, slots=True)
class _Memo:
    """One tree's pool, the slot of each node that has been run, and where its source ends."""

    pool: _Pool
    slots: dict[int, int]
    end: int = 0
    scores: list[float] = field(default_factory=list)


class TreeScorer:
    """A model that scores many trees in a few passes, without padding.

    A language model reads `prompt` before each hypothesis, and a translator before each source.
    """

    def __init__(self, model: Llama | T5, folder: Path, prompt: str) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._marks = dict.fromkeys(model.ending, self._tokenizer.token_to_id("<unk>") or 0)
        self._model, self.ending, self._text = model, model.ending, prompt
        self._last = NONE
        with torch.inference_mode():
            self._prompt = _Pool(model, 0)
            if isinstance(model, Llama):
                for piece in (model.start, *self.encode(prompt)):
                    self._last = self._prompt.add(piece, self._last, 0)
                self._prompt.run()

    def encode(self, text: str) -> list[int]:
        pieces = self._tokenizer.encode(text, add_special_tokens=False).ids
        # SentencePiece has `</s>` among its ordinary pieces, so text can spell it.
        return [self._marks.get(piece, piece) for piece in pieces]

    def piece_name(self, piece: int) -> str:
        return str(self._tokenizer.id_to_token(piece))

    @torch.inference_mode()
    def score(self, sources: Sequence[str], trees: Sequence[PrefixTree]) -> list[list[float]]:
        if fresh := [pair for pair in zip(sources, trees, strict=True) if pair[1].memo is None]:
            self._begin(fresh)
        for pool in dict.fromkeys(tree.memo.pool for tree in trees):
            self._extend(pool, [tree for tree in trees if tree.memo.pool is pool])
        return [tree.memo.scores for tree in trees]

    def _begin(self, fresh: Sequence[tuple[str, PrefixTree]]) -> None:
        model = self._model
        # Memory that is never written costs nothing on a CPU.
        times = 8 if model.device.type == "cpu" else 3
        pool = _Pool(model, self._prompt.done + times * sum(len(tree.pieces) for _, tree in fresh))
        if isinstance(model, Llama):
            pool.start_with(self._prompt)
            for _, tree in fresh:
                tree.memo = _Memo(pool, {ROOT: self._last})
            return
        rows = [[*self.encode(self._text + source), *model.ending] for source, _ in fresh]
        memory, starts = model.encode(rows)
        before = np.arange(memory.shape[1]) - 1
        before[starts] = NONE
        pool.sources = memory, before, max(map(len, rows))
        for (_, tree), row, start in zip(fresh, rows, starts, strict=True):
            # A translator's start depends on its source, so each tree runs its own.
            end = start + len(row) - 1
            tree.memo = _Memo(pool, {ROOT: pool.add(model.start, NONE, end)}, end)

    def _extend(self, pool: _Pool, trees: Sequence[PrefixTree]) -> None:
        """Run the new nodes' parents, and score those nodes from their hidden states."""
        slots, pieces = [], []
        for tree in trees:
            memo: _Memo = tree.memo
            parents = tree.parents[len(memo.scores) :]
            for node in sorted(set(parents) - memo.slots.keys()):
                above = memo.slots[tree.parents[node]]
                memo.slots[node] = pool.add(tree.pieces[node], above, memo.end)
            slots += [memo.slots[node] for node in parents]
            pieces += tree.pieces[len(memo.scores) :]
        pool.run()
        at, wanted = torch.tensor([slots, pieces], dtype=torch.long, device=self._model.device)
        scores = self._model.output.scores(pool.hidden[at], pool.normalisers[at], wanted).tolist()
        start = 0
        for tree in trees:
            end = start + len(tree.pieces) - len(tree.memo.scores)
            tree.memo.scores += scores[start:end]
            start = end
