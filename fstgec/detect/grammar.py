"""A probabilistic context-free grammar, as the counts of a treebank's annotated rules.

A symbol is a label, then `^` and what it is split by. One that starts with `@` is the rest of a
phrase after a child, and remembers only that child's label.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fstgec.candidates.case import uncapitalised
from fstgec.candidates.lexicon import Lexicon
from fstgec.formats.trees import Tree
from fstgec.text.spacing import plain
from fstgec.text.tokens import token_form

ROOT = "ROOT"
_SPLITS = {
    "DT": {"one": "a an each every another", "this": "this that", "many": "these those both"},
    "PRP": {"one": "he she", "it": "it", "many": "i we they", "you": "you"},
    "IN": {"of": "of", "to": "to", "that": "that", "if": "if because although while whether"},
    "RB": {"not": "not n't"},
    "VB": {
        "be": "be is are am been being 's 're 'm",
        "was": "was",
        "were": "were",
        "have": "have has had having 've",
        "do": "do does did",
    },
}
_SPLIT_OF = {
    (tag, word): name
    for tag, groups in _SPLITS.items()
    for name, words in groups.items()
    for word in words.split()
}
_NUMBERS = {
    **dict.fromkeys(("NN", "NNP", "PRP^one", "PRP^it", "DT^this"), "one"),
    **dict.fromkeys(("NNS", "NNPS", "PRP^many", "PRP^you", "DT^many", "CC"), "many"),
    "POS": "owner",
}
_FORMS = {"VBD^was": "VBZ", "VBD^were": "VBP", "MD": "VBD"}
"""Verbs are told apart by the subjects that they take."""


class Counts(NamedTuple):
    """A rule is its symbols joined by spaces. A chain of unary rules counts as one."""

    binary: Counter[str]
    unary: Counter[str]
    words: Counter[str]


def label_of(symbol: str) -> str:
    return symbol.partition("^")[0]


def as_read(words: Sequence[str], lexicon: Lexicon) -> list[str]:
    """Return words as the grammar knows them: with straight quotes, and no capital for starting."""
    return [plain(token_form(word)) for word in uncapitalised(words, lexicon)]


def count_rules(trees: Iterable[Tree], lexicon: Lexicon) -> Counts:
    counts = Counts(Counter(), Counter(), Counter())
    for tree in trees:
        _count(_annotated(tree, "", iter(as_read(tree.words(), lexicon))), counts)
    return counts


def _annotated(tree: Tree, parent: str, words: Iterator[str]) -> Tree:
    """Split symbols by parent, number and verb form: plain rules cannot see a disagreement."""
    label = tree.label
    if tree.word:
        word = next(words)
        split = _SPLIT_OF.get(("VB" if label.startswith("VB") else label, word.lower()))
        return Tree(f"{label}^{split}" if split else label, (), word)
    children = tuple(_annotated(child, label, words) for child in tree.children)
    symbols, marks = [child.label for child in children], []
    inherited = [
        s.rpartition("^")[2] for s in symbols if label_of(s) == ("NP" if label == "NP" else "VP")
    ]
    if label == "NP":
        own = [_NUMBERS[s] for s in symbols if s in _NUMBERS]
        marks = [
            parent if parent in ("S", "NP") else "",
            "many" if "CC" in symbols else (own[::-1] + inherited + [""])[0],
        ]
    elif label in ("VP", "S"):
        verbs = [_FORMS.get(s, label_of(s)) for s in symbols if s.startswith(("VB", "MD", "TO"))]
        marks = ["top" * (parent == ROOT), (verbs + inherited + [""])[0]]
    elif label in ("PP", "SBAR", "ADVP", "ADJP"):
        marks = [parent if parent in ("NP", "VP", "S") else ""]
    return Tree("^".join([label, *marks]), children)


def _count(tree: Tree, counts: Counts) -> None:
    chain = [tree.label]
    while len(tree.children) == 1:
        chain.append((tree := tree.children[0]).label)
    if chain[1:]:
        counts.unary[" ".join(chain)] += 1
    if tree.word:
        counts.words[f"{tree.label} {tree.word}"] += 1
    symbol = tree.label
    for at, child in enumerate(tree.children):
        _count(child, counts)
        if (left := len(tree.children) - at) > 1:
            before = label_of(child.label) if child.children else child.label
            rest = f"@{tree.label}|{before}" if left > 2 else tree.children[-1].label
            counts.binary[f"{symbol} {child.label} {rest}"] += 1
            symbol = rest
