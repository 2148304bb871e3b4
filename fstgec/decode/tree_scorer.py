"""The fast scorer: every node of a prefix tree goes through the model once, and leaves never."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor

from fstgec.decode.attention import Branches, TreeAttention
from fstgec.decode.llama import Llama
from fstgec.decode.packing import ROW_STEP, tokens_per_pass
from fstgec.decode.scorer import ROOT, PrefixTree
from fstgec.decode.t5 import T5


class _Pool:
    """The keys, values and last hidden states of the tokens run for one batch of trees."""

    def __init__(self, model: Llama | T5, capacity: int) -> None:
        shape, device = (capacity, 2, model.key_heads, model.head_size), model.device
        self.memory = [
            torch.empty(shape, device=device, dtype=model.dtype) for _ in range(model.depth)
        ]
        self.hidden = torch.empty(capacity, model.width, device=device)
        self.normalisers = torch.empty(capacity, device=device)
        self.sources: Tensor | None = None
        self.size = 0

    def reserve(self, count: int) -> None:
        if self.size + count > len(self.hidden):
            capacity = 2 * (self.size + count)
            for tensor in (*self.memory, self.hidden, self.normalisers):
                tensor.resize_(capacity, *tensor.shape[1:])

    def start_with(self, other: _Pool) -> None:
        self.reserve(other.size)
        self.size = other.size
        for mine, theirs in zip(
            (*self.memory, self.hidden, self.normalisers),
            (*other.memory, other.hidden, other.normalisers),
            strict=True,
        ):
            mine[: self.size] = theirs[: self.size]


@dataclass(eq=False, slots=True)
class _Memo:
    """What has been run for one tree. `slots` lists its tokens' places in the pool.

    `run` has, for each node run, its index in `slots` and the set of indices it sees, as bits.
    """

    pool: _Pool
    slots: list[int]
    depths: list[int]
    run: dict[int, tuple[int, int]]
    source: range = range(0)
    scores: list[float] = field(default_factory=list)


type _Job = tuple[PrefixTree, list[int]]
"""A tree and the nodes of it to run, parents first."""


class TreeScorer:
    """A model that scores many trees in a few passes, without padding its matrix products.

    A language model reads `prompt` before each hypothesis, and a translator before each source.
    """

    def __init__(self, model: Llama | T5, folder: Path, prompt: str) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._marks = dict.fromkeys(model.ending, self._tokenizer.token_to_id("<unk>") or 0)
        self._model, self._device, self.ending = model, model.device, model.ending
        self._tokens_per_pass, self._text = tokens_per_pass(model.device), prompt
        with torch.inference_mode():
            self._prompt = _Pool(model, 0)
            if isinstance(model, Llama):
                tree, node = PrefixTree(), ROOT
                for piece in (model.start, *self.encode(prompt)):
                    node = tree.child(node, piece)
                tree.memo = _Memo(self._prompt, [], [], {ROOT: (-1, 0)})
                self._pass(self._prompt, [(tree, tree.path(node))])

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
            sharing = [tree for tree in trees if tree.memo.pool is pool]
            for jobs in self._passes(sharing):
                self._pass(pool, jobs)
            self._read(pool, sharing)
        return [tree.memo.scores for tree in trees]

    def _begin(self, fresh: Sequence[tuple[str, PrefixTree]]) -> None:
        model = self._model
        pool = _Pool(model, 2 * sum(len(tree.pieces) for _, tree in fresh))
        pool.start_with(self._prompt)
        for _, tree in fresh:
            run = {ROOT: (pool.size - 1, (1 << pool.size) - 1)} if pool.size else {}
            tree.memo = _Memo(pool, [*range(pool.size)], [*range(pool.size)], run)
        if isinstance(model, T5):
            rows = [[*self.encode(self._text + source), *model.ending] for source, _ in fresh]
            pool.sources, starts = model.encode(rows)
            for (_, tree), row, start in zip(fresh, rows, starts, strict=True):
                tree.memo.source = range(start, start + len(row))

    def _passes(self, trees: Sequence[PrefixTree]) -> Iterator[list[_Job]]:
        """Deal the new parents out to passes, like with like, so attention is little padded."""
        jobs = []
        for tree in trees:
            if nodes := sorted(set(tree.parents[len(tree.memo.scores) :]) - tree.memo.run.keys()):
                jobs.append((tree, nodes))
        batch: list[_Job] = []
        room = self._tokens_per_pass
        for tree, nodes in sorted(jobs, key=lambda job: (len(job[1]), len(job[0].memo.slots))):
            while nodes:
                batch.append((tree, nodes[:room]))
                nodes, room = nodes[room:], max(0, room - len(nodes))
                if not room:
                    yield batch
                    batch, room = [], self._tokens_per_pass
        if batch:
            yield batch

    def _pass(self, pool: _Pool, jobs: Sequence[_Job]) -> None:
        pieces: list[int] = []
        positions, branches = [], []
        for tree, nodes in jobs:
            memo: _Memo = tree.memo
            for node in nodes:
                # A translator's start depends on its source, so each tree runs its own.
                seen = 0 if node == ROOT else memo.run[tree.parents[node]][1]
                memo.run[node] = len(memo.slots), seen | 1 << len(memo.slots)
                memo.slots.append(pool.size + len(pieces))
                memo.depths.append(seen.bit_count())
                pieces.append(self._model.start if node == ROOT else tree.pieces[node])
            positions += memo.depths[-len(nodes) :]
            sees = [memo.run[node][1] for node in nodes]
            branches.append(Branches(memo.slots, memo.depths, sees, memo.source))
        filler = [0] * (-len(pieces) % ROW_STEP)
        pool.reserve(len(pieces) + len(filler))
        rows = slice(pool.size, pool.size + len(pieces) + len(filler))
        hidden = self._model.forward(
            torch.tensor(pieces + filler, device=self._device),
            torch.tensor(positions + filler, device=self._device),
            TreeAttention(branches, pool.memory, pool.sources, rows, self._model.heads),
        )
        pool.hidden[rows], pool.normalisers[rows] = hidden, self._model.output.normalisers(hidden)
        pool.size += len(pieces)

    def _read(self, pool: _Pool, trees: Sequence[PrefixTree]) -> None:
        """Score the new nodes from their parents' hidden states."""
        slots, pieces = [], []
        for tree in trees:
            memo: _Memo = tree.memo
            slots += [memo.slots[memo.run[node][0]] for node in tree.parents[len(memo.scores) :]]
            pieces += tree.pieces[len(memo.scores) :]
        at, wanted = torch.tensor([slots, pieces], dtype=torch.long, device=self._device)
        scores = (
            self._model.output.logits(pool.hidden[at], wanted) - pool.normalisers[at]
        ).tolist()
        start = 0
        for tree in trees:
            end = start + len(tree.pieces) - len(tree.memo.scores)
            tree.memo.scores += scores[start:end]
            start = end
