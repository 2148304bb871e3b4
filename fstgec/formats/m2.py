"""M2 files: tokenised sentences with each annotator's edits."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from fstgec.errors import InputError
from fstgec.files import read_lines


@dataclass(frozen=True, slots=True)
class GoldEdit:
    """Tokens `start` to `end` should become any one of `corrections`."""

    start: int
    end: int
    corrections: tuple[tuple[str, ...], ...]
    type: str = ""


@dataclass(frozen=True, slots=True)
class Block:
    """A sentence and its edits, by annotator."""

    source: tuple[str, ...]
    edits: dict[str, list[GoldEdit]] = field(default_factory=dict)

    @property
    def annotations(self) -> list[list[GoldEdit]]:
        """Each annotator's edits. A sentence without `A` lines has one annotator and no edits."""
        return list(self.edits.values()) or [[]]

    def corrected(self) -> tuple[str, ...]:
        """Return the first annotator's sentence."""
        words: list[str] = []
        at = 0
        for edit in sorted(self.annotations[0], key=lambda edit: (edit.start, edit.end)):
            if edit.start >= at:
                words += self.source[at : edit.start] + edit.corrections[0]
                at = edit.end
        return (*words, *self.source[at:])


def read_m2(path: Path) -> list[Block]:
    return parse_m2(read_lines(path), str(path))


def parse_m2(lines: Iterable[str], name: str) -> list[Block]:
    blocks: list[Block] = []
    for number, line in enumerate(lines, 1):
        if line == "S" or line.startswith("S "):
            blocks.append(Block(tuple(line.split()[1:])))
        elif line.startswith("A ") and blocks:
            _add_edit(blocks[-1], line, f"{name}: line {number}")
        elif line.strip():
            raise InputError(f"{name}: line {number} is not M2: expected `S …`, then `A …` lines")
    return blocks


def _add_edit(block: Block, line: str, place: str) -> None:
    try:
        span, kind, rest = line[2:].split("|||", 2)
        correction, _, _, annotator = rest.rsplit("|||", 3)
        start, end = map(int, span.split())
    except ValueError:
        raise InputError(f"{place}: expected `A start end` and five more ||| fields") from None
    edits = block.edits.setdefault(annotator.strip(), [])
    if kind == "noop" or start == end == -1:
        return
    if not 0 <= start <= end <= len(block.source):
        raise InputError(f"{place}: span {start} {end} is outside the sentence")
    options = (option.split() for option in correction.split("||"))
    corrections = tuple(() if words == ["-NONE-"] else tuple(words) for words in options)
    edits.append(GoldEdit(start, end, corrections, kind))
