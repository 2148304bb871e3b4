"""Native text as an array of word numbers."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fstgec.errors import InputError
from fstgec.files import read_lines
from fstgec.progress import progress
from fstgec.text.spacing import plain
from fstgec.text.tokens import split_words


@dataclass(frozen=True)
class Corpus:
    """`ids` index `words`. Word 0 is the line end, which follows every sentence."""

    words: list[str]
    ids: NDArray[np.int32]

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.ids, minlength=len(self.words))


def read_corpus(paths: Sequence[Path], hold_out: int = 0) -> Corpus:
    """Tokenise files of one sentence a line, leaving out the last `hold_out` lines of each."""
    numbers: defaultdict[str, int] = defaultdict(count(1).__next__, {"\n": 0})
    ids = array("i")
    for path in paths:
        lines = read_lines(path)
        for line in progress(lines[: max(0, len(lines) - hold_out)], f"Reading {path.name}"):
            if words := split_words(line):
                ids.extend([numbers[plain(word)] for word in words])
                ids.append(0)
    if not ids:
        raise InputError(f"no text to train on in {', '.join(map(str, paths))}")
    return Corpus(list(numbers), np.frombuffer(ids, dtype=np.int32))
