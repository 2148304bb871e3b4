"""Behera and Bhattacharyya's cleaning of the training corpus."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fstgec.text.sentences import MAX_TOKENS

type Words = tuple[str, ...]

_LINK = re.compile(r"\w+://.*|www\..+|HYPERLINK")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Corpus(NamedTuple):
    """Rules come from `changed` alone. `unchanged` shows where they should not apply."""

    changed: list[tuple[Words, Words]]
    unchanged: list[Words]


def clean(pairs: Iterable[tuple[Sequence[str], Sequence[str]]]) -> Corpus:
    """Strip links, brackets and citations, and set the unchanged pairs apart.

    A pair is dropped if it is a repeat, has an empty or overlong side, or has noise on one side
    that the other lacks, since stripping that would make up an edit.
    """
    kept: dict[tuple[Words, Words], None] = {}
    for source, target in pairs:
        if max(len(source), len(target)) <= MAX_TOKENS:
            (old, cuts), (new, other_cuts) = _strip(source), _strip(target)
            if old and new and cuts == other_cuts:
                kept[old, new] = None
    return Corpus(
        [(old, new) for old, new in kept if old != new], [old for old, new in kept if old == new]
    )


def _strip(words: Sequence[str]) -> tuple[Words, int]:
    """Return the words outside links and brackets, and how many of those there were."""
    kept: list[str] = []
    opened: list[int] = []
    cuts = 0
    for word in words:
        if opened and word == _CLOSERS[kept[opened[-1]]]:
            del kept[opened.pop() :]
            cuts += 1
        elif _LINK.fullmatch(word):
            cuts += 1
        else:
            if word in _CLOSERS:
                opened.append(len(kept))
            kept.append(word)
    return tuple(kept), cuts
