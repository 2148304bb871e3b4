"""The peer that searches our lattices: beam search in transformers' `generate`, constrained."""

import time
from collections.abc import Sequence
from functools import cache
from itertools import batched

import torch
from transformers import AutoModelForCausalLM

from fstgec.decode.devices import choose_dtype, floats
from fstgec.decode.hub import locate
from fstgec.decode.lattice import Lattice

BEAM = 12


class Constraint:
    """A lattice as the pieces allowed after each prefix."""

    def __init__(self, lattice: Lattice, end: int) -> None:
        self.arcs, self.end = lattice.arcs, end
        self.rests = cache(self._rests)

    def _leaving(self, node: int) -> set[tuple[tuple[int, ...], int]]:
        return {(arc.pieces[0] or (self.end,), arc.target) for arc in self.arcs[node]}

    def _rests(self, prefix: tuple[int, ...]) -> set[tuple[tuple[int, ...], int]]:
        if not prefix:
            return self._leaving(0)
        rests = set()
        for pieces, target in self.rests(prefix[:-1]):
            if pieces[0] == prefix[-1]:
                rests |= {(pieces[1:], target)} if pieces[1:] else self._leaving(target)
        return rests

    def allowed(self, prefix: Sequence[int]) -> list[int]:
        return [*{pieces[0] for pieces, _ in self.rests(tuple(prefix))}] or [self.end]


def generate_seconds(lattices: Sequence[Lattice], name: str, device: torch.device) -> float:
    """Return the time that the search takes, in batches of like length."""
    dtype, size = floats(choose_dtype("auto", device)), 8 if device.type == "cpu" else 64
    model = AutoModelForCausalLM.from_pretrained(locate(name), dtype=dtype).to(device)
    start, end = model.config.bos_token_id, model.config.eos_token_id
    ordered = sorted(lattices, key=lambda lattice: lattice.positions[-1])
    began = time.perf_counter()
    for batch in batched([Constraint(each, end) for each in ordered], size):
        pieces = torch.full((len(batch), 1), start, device=device)
        model.generate(
            pieces,
            attention_mask=torch.ones_like(pieces),
            num_beams=BEAM,
            max_new_tokens=400,
            early_stopping=True,
            pad_token_id=end,
            prefix_allowed_tokens_fn=lambda row, so_far, batch=batch: batch[row].allowed(
                so_far[1:].tolist()
            ),
        )
    return time.perf_counter() - began
