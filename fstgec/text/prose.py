"""The prose of a marked-up document, as a reader sees it, with its way back to the source."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field

from fstgec.errors import InputError

CODE, MATHS = "Foo", "x"
"""What the models read in the place of code or a macro, and of a formula."""
MAX_DEPTH = 50
"""How deep markup may nest."""


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"markup is nested past the limit of {MAX_DEPTH} levels")


@dataclass
class Block:
    """A paragraph, heading, item or cell. Character `n` stands for `starts[n]` to `ends[n]`.

    `may_open` is false of a block that need not be a sentence. `written` has the characters that
    are not the source's own, and `opaque` those of them that stand for what is not prose.
    """

    may_open: bool
    parts: list[str] = field(default_factory=list)
    starts: array[int] = field(default_factory=lambda: array("q"))
    ends: array[int] = field(default_factory=lambda: array("q"))
    written: set[int] = field(default_factory=set)
    opaque: set[int] = field(default_factory=set)

    @property
    def text(self) -> str:
        return "".join(self.parts)


class Prose:
    """What a reader of markup builds: blocks of prose, and the spans of comments."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.blocks: list[Block] = []
        self.comments: list[tuple[int, int]] = []
        self.block = Block(True)

    def begin(self, may_open: bool = True) -> None:
        """Start a new block."""
        self.block = Block(may_open)

    def copy(self, start: int, end: int) -> None:
        """Add source text, which may be corrected."""
        if start < end:
            self._add(self.source[start:end])
            self.block.starts.extend(range(start, end))
            self.block.ends.extend(range(start + 1, end + 1))

    def write(self, text: str, start: int, end: int, opaque: bool = False) -> None:
        """Add what a span reads as. It is never corrected."""
        if not text:
            return
        block = self.block
        self._add(text)
        places = range(len(block.starts), len(block.starts) + len(text))
        block.written.update(places)
        block.opaque.update(places if opaque else ())
        block.starts.extend([start] * len(text))
        block.ends.extend([end] * len(text))

    def _add(self, text: str) -> None:
        if not self.block.parts:
            self.blocks.append(self.block)
        self.block.parts.append(text)

    def skeleton(self) -> tuple[int, str]:
        """Return the number of blocks and all that is not prose, which no edit may change."""
        kept = bytearray(b"\1") * len(self.source)
        for block in self.blocks:
            for at in self._copied(block):
                kept[at] = 0
        markup = (each for each, keep in zip(self.source, kept, strict=True) if keep)
        count = sum(not block.text.isspace() for block in self.blocks)
        return count, "".join(each for each in markup if not each.isspace())

    def _copied(self, block: Block) -> Iterator[int]:
        return (start for at, start in enumerate(block.starts) if at not in block.written)
