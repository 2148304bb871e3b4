"""Training a translation model from faulty to correct English."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from fstgec.decode.devices import choose_device
from fstgec.decode.hub import locate
from fstgec.files import make_folder
from fstgec.formats.pairs import Pair
from fstgec.text.spacing import detokenize
from fstgec.train import lora
from fstgec.train.loop import Batch, Schedule, fit

_IGNORED = -100


class _Model(nn.Module):
    def __init__(self, translator: Any) -> None:
        super().__init__()
        self.translator = translator

    def forward(self, **batch: Tensor) -> Tensor:
        return self.translator(**batch, use_cache=False).loss


class _Task:
    def __init__(self, model: _Model, tokenizer: Any) -> None:
        self.model, self._tokenizer = model, tokenizer

    def collate(self, pairs: Sequence[Pair]) -> Batch:
        # Both sides are spelt as the decoder's T spells them.
        sources, targets = (
            self._tokenizer([*map(detokenize, side)], padding=True, return_tensors="pt")
            for side in zip(*(pair.words() for pair in pairs), strict=True)
        )
        return {
            "input_ids": sources.input_ids,
            "attention_mask": sources.attention_mask,
            "labels": targets.input_ids.masked_fill(targets.attention_mask == 0, _IGNORED),
        }


def train_nmt(
    pairs: Sequence[Pair],
    folder: Path,
    model: str,
    rank: int,
    schedule: Schedule,
    device: str | None,
    report: Callable[[str], None],
    dev: Sequence[Pair] = (),
) -> None:
    """Write an adapter to a folder. `model` is an encoder-decoder, or an adapter to go on from."""
    make_folder(folder)
    place, base = choose_device(device), lora.base_of(model)
    torch.manual_seed(schedule.seed)
    translator = lora.adapted(AutoModelForSeq2SeqLM, model, rank, place)
    tokenizer = AutoTokenizer.from_pretrained(locate(base), split_special_tokens=True)
    fit(_Task(_Model(translator), tokenizer), pairs, schedule, folder, place, report, dev)
    lora.save(translator, base, folder)
