"""Training pairs: a faulty sentence and its correction."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fstgec.errors import InputError
from fstgec.files import read_lines, read_parallel
from fstgec.formats.aesw import read_aesw
from fstgec.formats.m2 import read_m2
from fstgec.text.tokens import read_tokens, split_words


class Pair(NamedTuple):
    """Two lines. They are split into words when asked, as a corpus may have millions."""

    source: str
    target: str
    tokenized: bool

    def words(self) -> tuple[list[str], list[str]]:
        if self.tokenized:
            source, target = ([token.word for token in read_tokens(side)] for side in self[:2])
            return source, target
        return split_words(self.source), split_words(self.target)


def read_pairs(paths: Sequence[Path], tokenized: bool = False) -> list[Pair]:
    """Read M2, AESW's XML, NAME.src with NAME.tgt beside it, and lines of `faulty<TAB>correct`."""
    pairs = [pair for path in paths for pair in _read(path, tokenized) if pair.source.strip()]
    if not pairs:
        raise InputError(f"no sentence pairs in {', '.join(map(str, paths))}")
    return pairs


def _read(path: Path, tokenized: bool) -> list[Pair]:
    if ".m2" in path.suffixes:
        blocks = read_m2(path)
        return [Pair(" ".join(each.source), " ".join(each.corrected()), True) for each in blocks]
    if ".xml" in path.suffixes:
        return [Pair(old, new, False) for old, new in read_aesw(path)]
    if ".src" in path.suffixes:
        other = path.with_name(".tgt".join(path.name.rsplit(".src", 1)))
        return [
            Pair(left, right, tokenized)
            for left, right in zip(*read_parallel([path, other]), strict=True)
        ]
    pairs = []
    for number, line in enumerate(read_lines(path), 1):
        if len(sides := line.split("\t")) == 2:
            pairs.append(Pair(sides[0], sides[1], tokenized))
        elif line.strip():
            raise InputError(
                f"{path}: line {number}: expected `faulty<TAB>correct`; "
                "other training files are NAME.m2, NAME.xml, or NAME.src with NAME.tgt beside it"
            )
    return pairs
