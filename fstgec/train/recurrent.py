"""What the training of the recurrent models shares: vocabularies, vectors and batches."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from fstgec.decode.devices import choose_device
from fstgec.errors import InputError
from fstgec.files import make_folder, read_lines
from fstgec.formats.pairs import Pair
from fstgec.recurrent.network import EncoderDecoder
from fstgec.recurrent.vocabulary import Vocabulary, Words, padded
from fstgec.text.spacing import plain
from fstgec.train.loop import Batch, Schedule, Task, fit

EMBEDDING = 128
"""The size of a word's vector, unless trained vectors are given."""

type Vectors = Mapping[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Run:
    """Where and how one model is trained."""

    folder: Path
    schedule: Schedule
    device: str | None
    report: Callable[[str], None]

    def __post_init__(self) -> None:
        make_folder(self.folder)
        choose_device(self.device)
        torch.manual_seed(self.schedule.seed)

    def fit(self, task: Task, pairs: Sequence[Pair], dev: Sequence[Pair] = ()) -> None:
        # Tiny gradients would otherwise slow a CPU down several times.
        torch.set_flush_denormal(True)
        try:
            device = choose_device(self.device)
            fit(task, pairs, self.schedule, self.folder, device, self.report, dev)
        finally:
            torch.set_flush_denormal(False)


@dataclass(frozen=True)
class Translation:
    """An encoder-decoder, with what gives the words that it should write for a pair."""

    model: EncoderDecoder
    vocabulary: Vocabulary
    target: Callable[[Words, Words, Vocabulary], list[int]]

    def collate(self, pairs: Sequence[Pair]) -> Batch:
        sides = [pair.words() for pair in pairs]
        targets = padded([self.target(*each, self.vocabulary) for each in sides])
        return self.vocabulary.sources([each[0] for each in sides])._asdict() | {"targets": targets}


def frequent(sentences: Iterable[Words], most: int) -> list[str]:
    """Return the commonest words that occur twice. The others teach a model what `<UNK>` is."""
    counts = Counter(plain(word) for words in sentences for word in words)
    return [word for word, count in counts.most_common(most) if count > 1]


def read_vectors(path: Path | None) -> Vectors:
    """Read word2vec's text format. Vectors come back centred, and all of one length."""
    if path is None:
        return {}
    rows = [line.rstrip().split(" ") for line in read_lines(path)]
    rows = [row for row in rows if len(row) > 2]
    try:
        matrix = np.array([row[1:] for row in rows], np.float32).reshape(len(rows), -1)
    except ValueError:
        raise InputError(f"{path}: not word vectors in word2vec's text format") from None
    matrix -= matrix.mean(0)
    matrix *= 0.6 / (matrix.std(1, keepdims=True) + 1e-9)
    return {row[0]: vector for row, vector in zip(rows, matrix, strict=True)}


def size_of(vectors: Vectors) -> int:
    return next(map(len, vectors.values()), EMBEDDING)


def start_from(vectors: Vectors, embedding: nn.Embedding, vocabulary: Vocabulary) -> None:
    if known := [word for word in vocabulary.words if word in vectors]:
        rows = torch.from_numpy(np.stack([vectors[word] for word in known]))
        embedding.weight.data[vocabulary.ids(known)] = rows
