"""WORD and CHAR of Schmaltz et al. (2016): encoder-decoders that write a sentence with tags."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from fstgec.recurrent.beam import beam_search
from fstgec.recurrent.network import EncoderDecoder, Memory
from fstgec.recurrent.vocabulary import (
    DEL,
    DEL_END,
    END,
    INS,
    INS_END,
    PAD,
    RESERVED,
    UNK,
    Vocabulary,
    Words,
    like_lengths,
)
from fstgec.text.diff import differences

_BEAM, _FURTHEST = 3, 15.0


def tagged(source: Words, target: Words, vocabulary: Vocabulary) -> list[int]:
    """Return the source with `<del>…</del>` and `<ins>…</ins>` where the target differs."""
    ids, written, at = vocabulary.ids(source), [], 0
    for start, end, words in differences(source, target):
        written += ids[at:start]
        written += [DEL, *ids[start:end], DEL_END] if end > start else []
        written += [INS, *vocabulary.ids(words), INS_END] if words else []
        at = end
    return [*written, *ids[at:], END]


@dataclass(frozen=True)
class TagWriter:
    """`bias` is added to the score of each tag, as the model writes too few.

    Adding it before the softmax would make copying dear, and fill the beam with what lags behind.
    """

    model: EncoderDecoder
    vocabulary: Vocabulary
    bias: float = 0.0

    @torch.inference_mode()
    def features(self, sentences: Sequence[Words]) -> NDArray[np.float64]:
        """Return the lead of the best edited output over the source, and the odds of any edit."""
        found, model = np.zeros((len(sentences), 2)), self.model
        for batch in like_lengths(sentences):
            sources = self.vocabulary.sources([sentences[at] for at in batch], self.device)
            memory, copy = model.encode(sources), sources.ids[:, 1:]
            scores = model.forced(memory, copy[:, :-1]).log()
            own = scores.gather(2, memory.slots[:, 1:, None])[..., 0].where(copy != PAD, 0).sum(1)
            outputs = beam_search(model, sources, _BEAM, self._rule)
            for at, kept, hypotheses in zip(batch, own.tolist(), outputs, strict=True):
                edited = (each.score for each in hypotheses if {DEL, INS} & {*each.words})
                lead, doubt = next(edited, -math.inf) - kept, min(max(-kept, 1e-6), _FURTHEST)
                found[at] = min(max(lead, -_FURTHEST), _FURTHEST), math.log(math.expm1(doubt))
        return found

    def write(self, words: Words) -> list[str]:
        """Return the best output. A word outside the vocabulary is `<UNK>`."""
        sources = self.vocabulary.sources([words], self.device)
        (outputs,) = beam_search(self.model, sources, _BEAM, self._rule)
        best = outputs[0].words if outputs else self.vocabulary.ids(words)
        return [self.vocabulary.names[word] for word in best]

    @property
    def device(self) -> torch.device:
        return self.model.embedding.weight.device

    def _rule(self, scores: Tensor, words: Tensor, memory: Memory) -> Tensor:
        """Allow only outputs that spell the source outside `<ins>`, with tags that pair up."""
        words = functional.pad(words, (1, 0), value=DEL_END)
        inserting = (words == INS).cumsum(1) > (words == INS_END).cumsum(1)
        deleting = (words == DEL).sum(1) >= (words == DEL_END).sum(1)
        is_word = (words >= len(RESERVED)) | (words == UNK)
        copied = (is_word & ~inserting).sum(1, keepdim=True)
        following, last = memory.slots.gather(1, (copied + 1) % memory.slots.shape[1]), words[:, -1]
        inside, has_more = inserting[:, -1], following[:, 0] != END
        allowed = ((memory.words >= len(RESERVED)) | (memory.words == UNK)) & inside[:, None]
        allowed.scatter_(1, following, (has_more | ~(deleting | inside))[:, None])
        allowed[:, DEL] = ~inside & ~deleting & has_more & (last != INS_END)
        allowed[:, DEL_END] = deleting & (last != DEL)
        allowed[:, INS] = ~inside & ~deleting & (last != INS_END)
        allowed[:, INS_END] = inside & (last != INS)
        scores[:, DEL : INS_END + 1] += self.bias
        return scores.masked_fill(~allowed, -math.inf)
