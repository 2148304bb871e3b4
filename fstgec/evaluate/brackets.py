"""Labelled bracket scores of parse trees. Punctuation and ROOT do not count."""

from collections import Counter
from collections.abc import Iterable

from fstgec.formats.trees import Tree

type _Bracket = tuple[str, int, int]


def bracket_f1(golds: Iterable[Tree], parses: Iterable[Tree]) -> float:
    hits = total = 0
    for gold, parse in zip(golds, parses, strict=True):
        wanted, found = Counter[_Bracket](), Counter[_Bracket]()
        _collect(gold, 0, wanted)
        _collect(parse, 0, found)
        hits, total = hits + (wanted & found).total(), total + wanted.total() + found.total()
    return 200 * hits / max(1, total)


def _collect(tree: Tree, start: int, brackets: Counter[_Bracket]) -> int:
    """Count a tree's brackets, and return where it ends."""
    end = start + any(map(str.isalnum, tree.word))
    for child in tree.children:
        end = _collect(child, end, brackets)
    if tree.children and end > start and tree.label != "ROOT":
        brackets[tree.label, start, end] += 1
    return end
