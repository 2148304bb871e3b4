"""The edits that turn one sequence of words into another."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

MAX_MOVE = 3
"""A word that reappears within this many places has moved, which is one edit."""
_MAX_CELLS = 400
"""A rewritten passage larger than this stays one edit."""


class Span(NamedTuple):
    """Words `start` to `end` become `words`."""

    start: int
    end: int
    words: tuple[str, ...]


def differences(source: Sequence[str], target: Sequence[str]) -> list[Span]:
    """Return the longest runs of change, with at least one kept word between any two."""
    head, tail, most = 0, 0, min(len(source), len(target))
    while head < most and source[head] == target[head]:
        head += 1
    while tail < most - head and source[-1 - tail] == target[-1 - tail]:
        tail += 1
    old, new = source[head : len(source) - tail], target[head : len(target) - tail]
    if set(old).isdisjoint(new):
        return [Span(head, head + len(old), (*new,))] if old or new else []
    return [
        Span(head + start, head + end, (*new[left:right],))
        for does, start, end, left, right in SequenceMatcher(None, old, new, False).get_opcodes()
        if does != "equal"
    ]


def word_edits(source: Sequence[str], target: Sequence[str]) -> list[Span]:
    """Return the smallest edits: of one word, an inserted phrase, a merge, a split or a move."""
    edits: list[Span] = []
    for run in differences(source, target):
        for edit in split_run(source, run):
            if edits and (moved := _as_move(source, edits[-1], edit)):
                edits[-1] = moved
            else:
                edits.append(edit)
    return edits


def phrase_edits(source: Sequence[str], target: Sequence[str]) -> list[Span]:
    """Return edits that each make sense alone: small ones that touch are joined.

    A change of punctuation, or of one word's form, does not depend on its neighbour.
    """

    def stands_alone(edit: Span) -> bool:
        old = source[edit.start : edit.end]
        if len(old) == len(edit.words) == 1 and likeness(old[0], edit.words[0]) > 0.6:
            return True
        return not any(map(str.isalnum, "".join((*old, *edit.words))))

    edits: list[Span] = []
    for edit in word_edits(source, target):
        if edits and (last := edits[-1]).end == edit.start:
            if not stands_alone(last) and not stands_alone(edit):
                edit = Span(last.start, edit.end, edits.pop().words + edit.words)
        edits.append(edit)
    return edits


def split_run(source: Sequence[str], run: Span) -> list[Span]:
    """Return one run of change as small edits, pairing the words that look alike."""
    old, new = source[run.start : run.end], run.words
    if not old or len(old) * len(new) > _MAX_CELLS or (len(old) == 1 and len(new) < 2):
        return [run]
    best: dict[tuple[int, int], tuple[float, int, int]] = {(0, 0): (0.0, 0, 0)}
    for row in range(len(old) + 1):
        for column in range(len(new) + 1):
            if row or column:
                best[row, column] = min(
                    (best[row - down, column - right][0] + cost, down, right)
                    for cost, down, right in _steps(old, new, row, column)
                )
    edits: list[Span] = []
    row, column = len(old), len(new)
    while row or column:
        _, down, right = best[row, column]
        edit = Span(run.start + row - down, run.start + row, new[column - right : column])
        if not down and edits and edits[-1].start == edits[-1].end == edit.start:
            edits[-1] = edit._replace(words=edit.words + edits[-1].words)
        elif edit.words != (*source[edit.start : edit.end],):
            edits.append(edit)
        row, column = row - down, column - right
    return edits[::-1]


@lru_cache(maxsize=1 << 14)
def likeness(one: str, other: str) -> float:
    """Return 1 for words that differ only in case, and 0 for words with nothing in common."""
    return SequenceMatcher(None, one.lower(), other.lower()).ratio()


def _steps(
    old: Sequence[str], new: Sequence[str], row: int, column: int
) -> Iterator[tuple[float, int, int]]:
    if row:
        yield 1.0, 1, 0
    if column:
        yield 1.0, 0, 1
    if row and column:
        left, right = old[row - 1], new[column - 1]
        if left[:1].isalnum() == right[:1].isalnum():
            yield 1.6 * (1 - likeness(left, right)), 1, 1
        else:
            yield 1.9, 1, 1
        if row > 1 and (old[row - 2] + left).lower() == right.lower():
            yield 0.1, 2, 1
        if column > 1 and (new[column - 2] + right).lower().replace("'", "") == left.lower():
            yield 0.1, 1, 2


def _as_move(source: Sequence[str], first: Span, second: Span) -> Span | None:
    between = tuple(source[first.end : second.start])
    words = (*first.words, *between, *second.words)
    old = source[first.start : second.end]
    is_move = 0 < len(between) <= MAX_MOVE and bool(first.words) != bool(second.words)
    if is_move and len(words) == len(old) and sorted(words) == sorted(old):
        return Span(first.start, second.end, words)
    return None
