"""Training the edit tagger."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from fstgec.candidates.lexicon import SHIPPED, Lexicon
from fstgec.candidates.tags import GAP, OPERATIONS, OTHER, WORD, tags_of
from fstgec.decode.adapters import read_config
from fstgec.decode.devices import choose_device
from fstgec.decode.hub import locate
from fstgec.decode.tag_head import HEAD, VERSION, TagHead, WordEncoder, read_head
from fstgec.errors import ModelError
from fstgec.files import make_folder
from fstgec.formats.pairs import Pair
from fstgec.text.spacing import plain
from fstgec.train import lora
from fstgec.train.loop import Batch, Schedule, fit

_SAMPLE = 80_000
"""A phrase becomes a tag if it occurs twice in this many pairs."""


class _Model(nn.Module):
    def __init__(self, encoder: Any, head: TagHead) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, pieces: Tensor, mask: Tensor, places: Tensor, **slots: Tensor) -> Tensor:
        hidden = self.encoder(input_ids=pieces, attention_mask=mask).last_hidden_state
        hidden = hidden.flatten(0, 1)[places]
        logits = self.head.detect(hidden).float()
        wanted, loss = torch.zeros_like(logits), torch.zeros((), device=logits.device)
        for slot, (rows, tags) in ((WORD, slots["words"]), (GAP, slots["gaps"])):
            wanted[rows, slot] = 1
            loss += functional.nll_loss(self.head.choose(hidden[rows], slot), tags, reduction="sum")
        loss += functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
        return loss / len(hidden)


class _Task:
    def __init__(self, model: _Model, words: WordEncoder, lexicon: Lexicon) -> None:
        self.model, self._words, self._lexicon = model, words, lexicon
        self._numbers = {tag: number for number, tag in enumerate(model.head.tags)}
        self._padding = model.encoder.config.pad_token_id

    def collate(self, pairs: Sequence[Pair]) -> Batch:
        rows: list[list[int]] = []
        places: list[tuple[int, int]] = []
        slots: tuple[list[tuple[int, int]], ...] = [], []
        for pair in pairs:
            source, target = pair.words()
            for at, slot, tag in tags_of(source, target, self._lexicon):
                slots[slot].append((len(places) + at, self._numbers.get(tag, self._numbers[OTHER])))
            pieces, firsts = self._words([*map(plain, source)])
            places += [(len(rows), first) for first in firsts]
            rows.append(pieces)
        width = max(map(len, rows))
        padded = torch.tensor([row + [self._padding] * (width - len(row)) for row in rows])
        words, gaps = (torch.tensor(each, dtype=torch.long).view(-1, 2).T for each in slots)
        return {
            "pieces": padded,
            "mask": padded != self._padding,
            "places": torch.tensor([row * width + first for row, first in places]),
            "words": words,
            "gaps": gaps,
        }


def train_tagger(
    pairs: Sequence[Pair],
    folder: Path,
    model: str,
    rank: int,
    schedule: Schedule,
    device: str | None,
    report: Callable[[str], None],
    dev: Sequence[Pair] = (),
) -> None:
    """Write a tagger to a folder. `model` is a RoBERTa model, or a tagger to go on from."""
    make_folder(folder)
    place, lexicon, base = choose_device(device), Lexicon.read(SHIPPED), lora.base_of(model)
    if json.loads((locate(base) / "config.json").read_bytes()).get("model_type") != "roberta":
        raise ModelError(f"{model}: a tagger is built on a RoBERTa model")
    torch.manual_seed(schedule.seed)
    encoder = lora.adapted(AutoModel, model, rank, place, add_pooling_layer=False)
    known, start = read_head(Path(model)) if read_config(Path(model)) else ([*OPERATIONS], {})
    sample = Random(0).sample(pairs, min(len(pairs), _SAMPLE))
    counts = Counter(tag for pair in sample for _, _, tag in tags_of(*pair.words(), lexicon))
    tags = [*dict.fromkeys([*known, *(tag for tag, count in counts.most_common() if count > 1)])]
    words = WordEncoder(locate(base))
    head = TagHead(tags, len(OPERATIONS), words, encoder.get_input_embeddings().weight.detach())
    biases = torch.tensor([counts[tag] + 1.0 for tag in tags]).log().repeat(2, 1)
    if start:
        biases[:, : len(known)] = start["biases"]
    head.load_state_dict(start | {"biases": biases}, strict=False)
    fit(_Task(_Model(encoder, head), words, lexicon), pairs, schedule, folder, place, report, dev)
    about = {"version": str(VERSION), "tags": json.dumps(tags)}
    lora.save_tensors(head.state_dict(), folder / HEAD, about)
    lora.save(encoder, base, folder)
