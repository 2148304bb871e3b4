"""Kim's convolutional sentence classifier, the baseline of Schmaltz et al. (2016)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from fstgec.recurrent.vocabulary import PAD, Vocabulary, Words, like_lengths

_WIDTHS, _FILTERS = (3, 4, 5), 100


class Classifier(nn.Module):
    def __init__(self, vocabulary: Vocabulary, size: int) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.embedding = nn.Embedding(len(vocabulary.names), size, PAD)
        self.embedding.weight.data *= 0.3
        self.filters = nn.ModuleList(nn.Conv1d(size, _FILTERS, width) for width in _WIDTHS)
        self.dropout, self.decide = nn.Dropout(0.3), nn.Linear(_FILTERS * len(_WIDTHS), 1)

    def logits(self, ids: Tensor) -> Tensor:
        read = functional.pad(self.embedding(ids).mT, (0, max(_WIDTHS) - 1))
        is_real = (ids != PAD)[:, None]
        found = [
            (each(read)[..., : ids.shape[1]].relu() * is_real).amax(-1) for each in self.filters
        ]
        return self.decide(self.dropout(torch.cat(found, -1)))[:, 0].float()

    def forward(self, ids: Tensor, labels: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(self.logits(ids), labels)

    @torch.inference_mode()
    def features(self, sentences: Sequence[Words]) -> NDArray[np.float64]:
        found, device = np.zeros((len(sentences), 1)), self.embedding.weight.device
        for batch in like_lengths(sentences):
            sources = self.vocabulary.sources([sentences[at] for at in batch], device)
            found[batch, 0] = self.logits(sources.ids).tolist()
        return found
