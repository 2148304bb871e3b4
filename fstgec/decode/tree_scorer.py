"""The fast scorer: every node of a prefix tree goes through the model once, and leaves never."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from fstgec.decode.llama import Llama
from fstgec.decode.scorer import ROOT, PrefixTree

_ROW_STEP = 16
"""Token counts are rounded up to this, as oneDNN compiles and keeps a kernel for each shape."""


class _Pool:
    """The keys, values and last hidden states of the tokens run for one batch of trees."""

    def __init__(
        self, model: Llama, capacity: int, device: torch.device, dtype: torch.dtype
    ) -> None:
        shape = capacity, 2, model.key_heads, model.head_size
        self.memory = [torch.empty(shape, device=device, dtype=dtype) for _ in model.layers]
        self.hidden = torch.empty(capacity, model.width, device=device)
        self.normalisers = torch.empty(capacity, device=device)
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
    run: dict[int, tuple[int, int]]
    scores: list[float] = field(default_factory=list)


type _Job = tuple[PrefixTree, list[int]]
"""A tree and the nodes of it to run, parents first."""


class TreeScorer:
    """A Llama model that scores many trees in a few passes, without padding its matrix products."""

    def __init__(self, folder: Path, prompt: str, device: torch.device, dtype: torch.dtype) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._model, self._device, self._dtype = Llama(folder, device, dtype), device, dtype
        self._tokens_per_pass = 512 if device.type == "cpu" else 8192
        tree, node = PrefixTree(), ROOT
        for piece in (self._model.start, *self.encode(prompt)):
            node = tree.child(node, piece)
        with torch.inference_mode():
            self._prompt = _Pool(self._model, 0, device, dtype)
            tree.memo = _Memo(self._prompt, [], {ROOT: (-1, 0)})
            self._pass(self._prompt, [(tree, tree.path(node))])

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def piece_name(self, piece: int) -> str:
        return str(self._tokenizer.id_to_token(piece))

    @torch.inference_mode()
    def score(self, sources: Sequence[str], trees: Sequence[PrefixTree]) -> list[list[float]]:
        if fresh := [tree for tree in trees if tree.memo is None]:
            capacity = 2 * sum(len(tree.pieces) for tree in fresh)
            pool = _Pool(self._model, capacity, self._device, self._dtype)
            pool.start_with(self._prompt)
            for tree in fresh:
                root = pool.size - 1, (1 << pool.size) - 1
                tree.memo = _Memo(pool, list(range(pool.size)), {ROOT: root})
        for pool in dict.fromkeys(tree.memo.pool for tree in trees):
            sharing = [tree for tree in trees if tree.memo.pool is pool]
            for jobs in self._passes(sharing):
                self._pass(pool, jobs)
            self._read(pool, sharing)
        return [tree.memo.scores for tree in trees]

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
        positions, sees = [], []
        for tree, nodes in jobs:
            memo: _Memo = tree.memo
            for node in nodes:
                seen = memo.run[tree.parents[node]][1]
                memo.run[node] = len(memo.slots), seen | 1 << len(memo.slots)
                memo.slots.append(pool.size + len(pieces))
                pieces.append(tree.pieces[node])
                positions.append(seen.bit_count())
                sees.append(memo.run[node][1])
        filler = [0] * (-len(pieces) % _ROW_STEP)
        pool.reserve(len(pieces) + len(filler))
        rows = slice(pool.size, pool.size + len(pieces) + len(filler))
        attention = _TreeAttention(pool, rows, jobs, sees, self._model)
        hidden = self._model.forward(
            torch.tensor(pieces + filler, device=self._device),
            torch.tensor(positions + filler, device=self._device),
            attention,
        )
        pool.hidden[rows], pool.normalisers[rows] = hidden, self._model.normalisers(hidden)
        pool.size += len(pieces)

    def _read(self, pool: _Pool, trees: Sequence[PrefixTree]) -> None:
        """Score the new nodes from their parents' hidden states."""
        slots, pieces = [], []
        for tree in trees:
            memo: _Memo = tree.memo
            slots += [memo.slots[memo.run[node][0]] for node in tree.parents[len(memo.scores) :]]
            pieces += tree.pieces[len(memo.scores) :]
        at, wanted = torch.tensor([slots, pieces], dtype=torch.long, device=self._device)
        scores = (self._model.logits(pool.hidden[at], wanted) - pool.normalisers[at]).tolist()
        start = 0
        for tree in trees:
            end = start + len(tree.pieces) - len(tree.memo.scores)
            tree.memo.scores += scores[start:end]
            start = end


class _TreeAttention:
    """Attention for one pass: each token sees its ancestors, in this pass or in the pool."""

    def __init__(
        self, pool: _Pool, rows: slice, jobs: Sequence[_Job], sees: Sequence[int], model: Llama
    ) -> None:
        self._pool, self._rows = pool, rows
        height = max(len(nodes) for _, nodes in jobs)
        width = -(-max(len(tree.memo.slots) for tree, _ in jobs) // _ROW_STEP) * _ROW_STEP
        slots = np.zeros((len(jobs), width), np.int64)
        for row, (tree, _) in zip(slots, jobs, strict=True):
            row[: len(tree.memo.slots)] = tree.memo.slots
        counts = np.array([len(nodes) for _, nodes in jobs])
        cells = np.flatnonzero(np.arange(height) < counts[:, None])
        tokens = np.zeros(len(jobs) * height, np.int64)
        tokens[cells] = np.arange(len(cells))
        bits = np.frombuffer(
            b"".join(seen.to_bytes(width // 8, "little") for seen in sees), np.uint8
        )
        visible = np.unpackbits(bits, bitorder="little").reshape(-1, width)[tokens]
        device, dtype = pool.hidden.device, pool.memory[0].dtype
        mask = torch.from_numpy(visible).to(device).view(len(jobs), 1, height, width)
        # Query heads that share a key head are stacked, as more rows of one head.
        group = model.heads // model.key_heads
        mask = mask.to(dtype).log().repeat_interleave(group, 2)
        self._mask = mask.expand(-1, model.key_heads, -1, -1).flatten(0, 1)
        # The pool is read as rows of one head's size, ordered [key or value, tree, head, slot].
        parts = np.arange(2 * model.key_heads).reshape(2, 1, -1, 1)
        self._slots = torch.from_numpy(slots[:, None] * parts.size + parts).to(device).flatten()
        head = np.arange(model.heads).reshape(1, model.key_heads, 1, group)
        gather = (tokens.reshape(len(jobs), 1, height, 1) * model.heads + head).flatten()
        places = np.arange(gather.size).reshape(len(jobs), model.key_heads, height, group)
        back = places.transpose(0, 2, 1, 3).reshape(-1, model.heads)
        spread = back[np.pad(cells, (0, rows.stop - rows.start - len(cells)))].flatten()
        self._gather, self._back = (torch.from_numpy(at).to(device) for at in (gather, spread))

    def __call__(self, layer: int, queries: Tensor, memory: Tensor) -> Tensor:
        size, stored = queries.shape[-1], self._pool.memory[layer]
        stored[self._rows] = memory
        heads = len(self._mask)
        keys, values = stored.view(-1, size).index_select(0, self._slots).view(2, heads, -1, size)
        stacked = queries.reshape(-1, size).index_select(0, self._gather).view(heads, -1, size)
        # On many small problems two batched products beat the fused attention kernel threefold.
        shares = torch.baddbmm(self._mask, stacked, keys.mT, alpha=size**-0.5).softmax(-1)
        return (
            torch.bmm(shares, values)
            .view(-1, size)
            .index_select(0, self._back)
            .view(len(queries), -1)
        )
