"""MaxMatch (Dahlmeier and Ng 2012), with β = 0.5 and at most two unchanged words in an edit.

Phrase edges are never listed. The search carries how many words the open phrase has kept, so
its time is linear in the size of the alignment graph, however repetitive the hypothesis.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fstgec.errors import InputError
from fstgec.evaluate.alignment import MAX_CELLS, Cell, Steps, cheapest_steps
from fstgec.formats.m2 import Block, GoldEdit

BETA_SQUARED = 0.25
_MAX_UNCHANGED = 2
_CLOSED = -1


class Counts(NamedTuple):
    """Numbers of edits, and the scores they give, in percent."""

    correct: int = 0
    proposed: int = 0
    gold: int = 0

    def plus(self, other: Counts) -> Counts:
        return Counts(*map(sum, zip(self, other, strict=True)))

    @property
    def precision(self) -> float:
        return 100 * self.correct / self.proposed if self.proposed else 100.0

    @property
    def recall(self) -> float:
        return 100 * self.correct / self.gold if self.gold else 100.0

    @property
    def denominator(self) -> float:
        return self.proposed + BETA_SQUARED * self.gold

    @property
    def f_score(self) -> float:
        if not self.denominator:
            return 100.0
        return 100 * ((1 + BETA_SQUARED) * self.correct / self.denominator)


def maxmatch(gold: Sequence[Block], hypotheses: Sequence[str]) -> Counts:
    """Score tokenised sentences against an M2 file's blocks."""
    return corpus_counts(
        sentence_counts(block, hypothesis.split())
        for block, hypothesis in zip(gold, hypotheses, strict=True)
    )


def corpus_counts(sentences: Iterable[Sequence[Counts]]) -> Counts:
    """Sum the counts, taking for each sentence the annotator best for the running total."""
    total = Counts()
    for annotators in sentences:
        total = max(
            map(total.plus, annotators),
            key=lambda counts: (counts.f_score, counts.correct, -counts.denominator),
        )
    return total


def sentence_counts(block: Block, hypothesis: Sequence[str]) -> list[Counts]:
    """Return a sentence's counts against each annotator."""
    words = tuple(hypothesis)
    if words == block.source:
        return [Counts(0, 0, len(edits)) for edits in block.annotations]
    if len(words) * len(block.source) > MAX_CELLS:
        raise InputError(
            f"a sentence of {len(block.source):,} tokens and a hypothesis of {len(words):,} are "
            f"too long to align: their product may be at most {MAX_CELLS:,}"
        )
    steps = cheapest_steps(block.source, words)
    return [
        Counts(*_best_path(steps, _gold_edges(steps, block.source, words, edits)), len(edits))
        for edits in block.annotations
    ]


def _gold_edges(
    steps: Steps, source: tuple[str, ...], words: tuple[str, ...], edits: list[GoldEdit]
) -> dict[Cell, list[tuple[Cell, int]]]:
    """Return the runs of steps that make a gold edit, with that edit's number."""
    edges: defaultdict[Cell, list[tuple[Cell, int]]] = defaultdict(list)
    for number, edit in enumerate(edits):
        for correction in set(edit.corrections) - {source[edit.start : edit.end]}:
            for at in range(len(words) - len(correction) + 1):
                start, end = (edit.start, at), (edit.end, at + len(correction))
                if start in steps and words[at : end[1]] == correction:
                    edges[start] += [(end, number)] if _joined(steps, start, end) else []
    return edges


def _joined(steps: Steps, start: Cell, end: Cell) -> bool:
    """Does a run of steps lead from `start` to `end` without keeping too many words?"""
    seen, stack = set(), [(start, 0)]
    while stack:
        cell, unchanged = stack.pop()
        if cell == end:
            return True
        for target, kept in steps[cell]:
            state = (target, unchanged + kept)
            inside = target[0] <= end[0] and target[1] <= end[1]
            if inside and state[1] <= _MAX_UNCHANGED and state not in seen:
                seen.add(state)
                stack.append(state)
    return False


def _best_path(steps: Steps, gold: dict[Cell, list[tuple[Cell, int]]]) -> tuple[int, int]:
    """Return the matches and edits of the path with most matches, fewest steps, fewest edits."""
    # A state is the open phrase's unchanged words, and a bit for each gold insertion made at this
    # place in the source, so that none matches twice.
    best: defaultdict[Cell, dict[tuple[int, int], tuple[int, int, int]]] = defaultdict(dict)
    best[0, 0][_CLOSED, 0] = (0, 0, 0)

    def reach(cell: Cell, phrase: int, used: int, cost: tuple[int, int, int]) -> None:
        states = best[cell]
        if (phrase, used) not in states or cost < states[phrase, used]:
            states[phrase, used] = cost

    for cell, outgoing in steps.items():
        states = best.pop(cell)
        for (phrase, used), (misses, length, edits) in states.items():
            for target, number in gold.get(cell, ()):
                if not used >> number & 1:
                    now_used = used | 1 << number if target[0] == cell[0] else 0
                    reach(target, _CLOSED, now_used, (misses - 1, length, edits + 1))
            for target, kept in outgoing:
                still_used = used if target[0] == cell[0] else 0
                if kept:
                    goes_on = _CLOSED < phrase < _MAX_UNCHANGED
                    reach(
                        target, phrase + 1 if goes_on else _CLOSED, 0, (misses, length + 1, edits)
                    )
                    continue
                if phrase != _CLOSED:
                    reach(target, phrase, still_used, (misses, length + 1, edits))
                if phrase:
                    reach(target, 0, still_used, (misses, length + 1, edits + 1))
    misses, _, edits = min(states.values())
    return -misses, edits
