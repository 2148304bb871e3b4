"""Finding where the sides of rules match a sentence."""

from collections.abc import Iterator, Sequence

from fstgec.formats.grammars import END, START, Side, gap_label, terminal
from fstgec.smt.morphology import Morphology, Split

PHRASE, STEM = "X", "STEM"
"""The labels of gaps. A stem is always followed by its suffix: `[STEM,1] +noun.plural`."""
MAX_GAP = 3
"""The most words that a phrase gap covers."""

type Filler = tuple[int, int] | Split
"""What a gap covers: a span, or the stem of a word."""

# No word has a space, so these keys are no terminal's.
_KEYS = {PHRASE: " phrase", STEM: " stem"}


class Trie[T]:
    """Values by the side of a rule. The numbers of gaps play no part."""

    __slots__ = ("children", "values")

    def __init__(self) -> None:
        self.children: dict[str, Trie[T]] = {}
        self.values: list[T] = []

    def add(self, side: Side, value: T) -> None:
        node = self
        for symbol in side:
            key = _KEYS[label] if (label := gap_label(symbol)) else symbol
            if (child := node.children.get(key)) is None:
                child = node.children[key] = Trie()
            node = child
        node.values.append(value)

    def matches(
        self, words: Sequence[str], morphology: Morphology
    ) -> Iterator[tuple[int, int, Trie[T], tuple[Filler, ...]]]:
        """Yield each match's span, node and fillers. Place 0 is the start of the sentence."""
        symbols = [START, *map(terminal, words), END]
        splits = [(), *map(morphology.splits, words), ()]
        last, phrase, stem = len(symbols) - 1, _KEYS[PHRASE], _KEYS[STEM]
        stack: list[tuple[int, int, Trie[T], tuple[Filler, ...]]]
        stack = [(at, at, self, ()) for at in range(len(symbols))]
        while stack:
            start, at, node, fillers = found = stack.pop()
            if node.values:
                yield found
            if at > last or not (children := node.children):
                continue
            if child := children.get(symbols[at]):
                stack.append((start, at + 1, child, fillers))
            if splits[at] and (stems := children.get(stem)):
                for split in splits[at]:
                    if child := stems.children.get(split.suffix):
                        stack.append((start, at + 1, child, (*fillers, split)))
            if at and (child := children.get(phrase)):
                for end in range(at + 1, min(at + MAX_GAP, last) + 1):
                    stack.append((start, end, child, (*fillers, (at, end))))
