"""The attention encoder-decoder behind WORD, CHAR, RNNsearch and its speller.

To the papers' model it adds two things, without which a few thousand sentences do not even teach
it to copy: attention knows where it last looked, and a gate lets it copy the word it looks at.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fstgec.recurrent.vocabulary import PAD, START, UNK, Sources

_DROPOUT = 0.2


@dataclass(frozen=True)
class Shape:
    """The first `generated` of the `words` can be written without being in the source."""

    words: int
    generated: int
    embedding: int
    hidden: int
    characters: bool = False


class Memory(NamedTuple):
    """Encoded sources. A distribution has a slot for each generated word and each source word.

    `slots` has the slot that each source word adds to, and `words` the word of each slot.
    """

    states: Tensor
    mask: Tensor
    slots: Tensor
    words: Tensor


class State(NamedTuple):
    hidden: Tensor
    cell: Tensor
    output: Tensor
    attention: Tensor


class Spelling(nn.Module):
    """A word's vector from its bytes: convolutions, a maximum over time and a highway."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(256, 16, PAD)
        self.filters = nn.ModuleList(nn.Conv1d(16, 16 * width, width) for width in range(2, 7))
        self.narrow, self.highway = nn.Linear(320, size), nn.Linear(size, 2 * size)
        # A maximum is nearly always positive, so without this all words would start out alike.
        for name, each in self.filters.named_parameters():
            each.data = each.data * 2.5 if name.endswith("weight") else each.data - 1.5

    def forward(self, spellings: Tensor) -> Tensor:
        letters = self.letters(spellings).mT
        word = self.narrow(torch.cat([each(letters).amax(-1) for each in self.filters], -1).tanh())
        changed, gate = self.highway(word).chunk(2, -1)
        return 3 * word.lerp(changed.relu(), (gate - 2).sigmoid())


class EncoderDecoder(nn.Module):
    """A bidirectional LSTM encoder, and an LSTM decoder with attention and input feeding."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, size, hidden = shape, shape.embedding, shape.hidden
        self.embedding = nn.Embedding(shape.words, size)
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.spelling = Spelling(size) if shape.characters else None
        self.encoders = nn.ModuleList(nn.LSTM(size, hidden // 2, batch_first=True) for _ in "→←")
        self.decoder = nn.LSTMCell(size + hidden, hidden)
        self.query, self.mix = nn.Linear(hidden, hidden + 3), nn.Linear(2 * hidden, hidden)
        self.generate = nn.Linear(hidden, shape.generated + 1)
        self.dropout = nn.Dropout(_DROPOUT)

    def encode(self, sources: Sources) -> Memory:
        ids, generated = sources.ids, self.shape.generated
        if self.spelling:
            read = functional.embedding(sources.types, self.spelling(sources.spellings))
        else:
            read = self.embedding(ids)
        read, places = self.dropout(read), torch.arange(ids.shape[1], device=ids.device)
        # Each sentence is reversed within its own length, so that padding comes last both ways.
        back = (((ids != PAD).sum(1, keepdim=True) - 1 - places) % len(places))[..., None]
        forwards, _ = self.encoders[0](read)
        backwards, _ = self.encoders[1](read.take_along_dim(back, 1))
        states = self.dropout(torch.cat([forwards, backwards.take_along_dim(back, 1)], -1))
        first = (ids[:, :, None] == ids[:, None]).int().argmax(-1)
        own = torch.arange(generated, device=ids.device).expand(len(ids), -1)
        slots = ids.where(ids < generated, generated + first)
        return Memory(states, (ids != PAD).float().log(), slots, torch.cat([own, ids], 1))

    def start(self, memory: Memory) -> State:
        zeros, attention = torch.zeros_like(memory.states[:, 0]), torch.zeros_like(memory.mask)
        attention[:, 0] = 1
        return State(memory.states[:, 0], zeros, zeros, attention)

    def step(self, memory: Memory, state: State, previous: Tensor) -> State:
        """Return the state after reading one more word, given as its embedding."""
        hidden, cell = self.decoder(torch.cat([previous, state.output], -1), state[:2])
        query, moves = self.query(hidden).split(self.shape.hidden, -1)
        # Where attention was two words back, one word back and here.
        before = functional.pad(state.attention, (2, 0)).unfold(1, 3, 1)
        scores = (memory.states * query[:, None]).sum(-1) + (before * moves[:, None]).sum(-1) * 4
        attention = (scores.float() + 6 * before[..., 1] + memory.mask).softmax(-1)
        context = (attention[..., None] * memory.states).sum(1)
        return State(hidden, cell, self.mix(torch.cat([hidden, context], -1)).tanh(), attention)

    def distribution(self, slots: Tensor, output: Tensor, attention: Tensor) -> Tensor:
        """Return the probability of each slot."""
        logits = self.generate(self.dropout(output)).float()
        copies = logits[..., -1:].sigmoid()
        own = functional.pad((1 - copies) * logits[..., :-1].softmax(-1), (0, slots.shape[-1]))
        return own.scatter_add(-1, slots.expand_as(attention), copies * attention)

    def forced(self, memory: Memory, previous: Tensor) -> Tensor:
        """Return the distribution after START and after each of these words."""
        state, states = self.start(memory), []
        for word in self.dropout(
            self.embedding(functional.pad(previous, (1, 0), value=START))
        ).unbind(1):
            states.append((state := self.step(memory, state, word))[2:])
        outputs, attention = (torch.stack(each, 1) for each in zip(*states, strict=True))
        return self.distribution(memory.slots[:, None], outputs, attention)

    def slots_of(self, memory: Memory, words: Tensor) -> Tensor:
        """Return the slot of each of a row's words. One that cannot be written is UNK."""
        generated = self.shape.generated
        found, first = (words[:, :, None] == memory.words[:, None, generated:]).max(-1)
        return words.where(words < generated, (generated + first).where(found, UNK))

    def forward(self, ids: Tensor, types: Tensor, spellings: Tensor, targets: Tensor) -> Tensor:
        memory = self.encode(Sources(ids, types, spellings))
        slots = self.slots_of(memory, targets)
        shares = self.forced(memory, memory.words.gather(1, slots)[:, :-1]).gather(
            2, slots[..., None]
        )
        return -(shares[targets != PAD] + 1e-9).log().mean()
