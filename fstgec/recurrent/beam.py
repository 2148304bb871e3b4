"""The beam search of the recurrent models, over a batch of sources at once."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from fstgec.recurrent.network import EncoderDecoder, Memory, State
from fstgec.recurrent.vocabulary import END, PAD, START, Sources

type Rule = Callable[[Tensor, Tensor, Memory], Tensor]
"""Changes the slots' log-probabilities, given the words so far and the sources."""


class Output(NamedTuple):
    """A hypothesis's words, and for each the place in the source that it most attended to."""

    score: float
    words: list[int]
    places: list[int]


@torch.inference_mode()
def beam_search(
    model: EncoderDecoder, sources: Sources, width: int, rule: Rule | None = None
) -> list[list[Output]]:
    """Return each source's hypotheses that came to an end, best first."""
    count, length = sources.ids.shape
    memory = Memory(*(each.repeat_interleave(width, 0) for each in model.encode(sources)))
    state, rows = model.start(memory), torch.arange(count, device=sources.ids.device)[:, None]
    totals = memory.mask.new_full((count, width), -math.inf)
    totals[:, 0] = 0
    words = places = sources.ids.new_full((count * width, 1), START)
    ended = words[:, 0] == END
    for _ in range(3 * length + 4):
        state = model.step(memory, state, model.embedding(words[:, -1]))
        scores = model.distribution(memory.slots, state.output, state.attention).log()
        scores[:, [PAD, START]] = -math.inf
        if rule:
            scores = rule(scores, words[:, 1:], memory)
        scores[ended] = -math.inf
        scores[ended, END] = 0
        totals, best = (totals.view(-1, 1) + scores).view(count, -1).topk(width)
        parents, slots = (rows * width + best // scores.shape[1]).flatten(), best % scores.shape[1]
        state = State(*(each[parents] for each in state))
        words = torch.cat([words[parents], memory.words.gather(1, slots.view(-1, 1))], 1)
        places = torch.cat([places[parents], state.attention.argmax(1, keepdim=True) - 1], 1)
        if ((ended := words[:, -1] == END) | totals.flatten().isinf()).all():
            break
    found: list[list[Output]] = [[] for _ in range(count)]
    columns = totals.flatten().tolist(), words[:, 1:].tolist(), places[:, 1:].tolist()
    for row, (total, written, attended) in enumerate(zip(*columns, strict=True)):
        if total > -math.inf and END in written:
            end = written.index(END)
            found[row // width].append(Output(total, written[:end], attended[:end]))
    return found
