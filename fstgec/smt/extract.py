"""The Hiero rules of one aligned pair.

Only rules that change something are listed. Each is a *core*, which holds the change, with some
kept context around it. A gap at the edge of both sides is left out, as glue does the same work.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from fstgec.formats.grammars import END, START, Side, terminal
from fstgec.smt.align import Link
from fstgec.smt.clean import Words
from fstgec.smt.morphology import Morphology
from fstgec.smt.patterns import MAX_GAP, PHRASE, STEM

MAX_SYMBOLS = 5
"""The most words and gaps on a source side."""
MAX_GAPS = 2
_MAX_SPAN = 7
_PHRASE, _STEM = f"[{PHRASE},0]", f"[{STEM},0]"
"""Gaps of the context, which `_numbered` gives their numbers."""

type Sides = tuple[Side, Side]


class Box(NamedTuple):
    """Source words `start` to `end`, and target words `left` to `right`."""

    start: int
    end: int
    left: int
    right: int


class Core(NamedTuple):
    """A change as the sides of a rule, and where it was seen. It has `size` words and gaps.

    `free` is the span of the source around it in which nothing else changes.
    """

    sides: Sides
    box: Box
    free: tuple[int, int]
    size: int
    gaps: int


class Context(NamedTuple):
    symbols: Side = ()
    size: int = 0
    gaps: int = 0


class _Hole(NamedTuple):
    """A part of a phrase pair that may become a gap, with the suffix on each side if a stem."""

    box: Box
    suffixes: tuple[Side, Side] = ((), ())


def cores(
    source: Words, target: Words, links: Sequence[Link], morphology: Morphology
) -> list[Core]:
    """Return the phrase pairs that start and end with a change, with up to two parts as gaps."""
    changed = [
        box
        for box in _blocks(links, len(source), len(target))
        if source[box.start : box.end] != target[box.left : box.right]
    ]
    found = []
    for index, first in enumerate(changed):
        for following, last in enumerate(changed[index : index + 3], index + 1):
            free = (
                changed[index - 1].end if index else -1,
                changed[following].start if following < len(changed) else len(source) + 1,
            )
            box = Box(first.start, last.end, first.left, last.right)
            old, new = source[box.start : box.end], target[box.left : box.right]
            if max(len(old), len(new)) <= _MAX_SPAN and old != new:
                inside = [(i, j) for i, j in links if box.start <= i < box.end]
                holes = _holes(source, target, inside, morphology)
                for gaps in range(MAX_GAPS + 1):
                    for chosen in combinations(holes, gaps):
                        if core := _subtract(source, target, box, free, chosen):
                            found.append(core)
    return found


def in_context(core: Core, source: Words, morphology: Morphology, wide: bool) -> Iterator[Sides]:
    """Yield a core alone and with a neighbour; if `wide`, also with two, or one beyond a gap."""
    (low, high), (start, end, _, _) = core.free, core.box
    before = _contexts(source[:start][::-1], START, start - low, morphology)
    after = _contexts(source[end:], END, high - end, morphology)
    old, new = core.sides
    room = min(MAX_SYMBOLS - core.size, 2 if wide else 1)
    for left in before:
        for right in after:
            if left.size + right.size <= room and left.gaps + right.gaps + core.gaps <= MAX_GAPS:
                sides = left.symbols + old + right.symbols, left.symbols + new + right.symbols
                if sides[0] and not (core.gaps and _has_adjacent_phrases(sides[0])):
                    yield _numbered(sides) if left.gaps or right.gaps else sides


def _blocks(links: Sequence[Link], length: int, target_length: int) -> Iterator[Box]:
    """Cut a pair into the smallest boxes that no link leaves. Unlinked runs are boxes too."""
    boxes: list[Box] = []
    for i, j in links:
        box = Box(i, i + 1, j, j + 1)
        while boxes and (boxes[-1].end > box.start or boxes[-1].right > box.left):
            start, _, left, right = boxes.pop()
            box = Box(start, box.end, min(left, box.left), max(right, box.right))
        boxes.append(box)
    ends = Box(0, 0, 0, 0), Box(length, length, target_length, target_length)
    for box, following in pairwise([ends[0], *boxes, ends[1]]):
        yield Box(box.end, following.start, box.right, following.left)
        yield following


def _holes(source: Words, target: Words, links: list[Link], morphology: Morphology) -> list[_Hole]:
    """Return each run of kept words, and each word that changes only its suffix."""
    kept: list[Box] = []
    holes = []
    for i, j in links:
        if source[i] != target[j]:
            changes = morphology.changes(source[i], target[j])
            holes += [_Hole(Box(i, i + 1, j, j + 1), ((old,), (new,))) for old, new in changes]
        elif kept and (kept[-1].end, kept[-1].right) == (i, j):
            kept[-1] = kept[-1]._replace(end=i + 1, right=j + 1)
        else:
            kept.append(Box(i, i + 1, j, j + 1))
    return sorted(holes + [_Hole(box) for box in kept if box.end - box.start <= MAX_GAP])


def _subtract(
    source: Words, target: Words, box: Box, free: tuple[int, int], holes: Sequence[_Hole]
) -> Core | None:
    for (one, _), (other, _) in pairwise(holes):
        if one.end > other.start or (one.left < other.right and other.left < one.right):
            return None
    old: list[Side] = [(terminal(word),) for word in source[box.start : box.end]]
    new: list[Side] = [(terminal(word),) for word in target[box.left : box.right]]
    for number, ((start, end, left, right), suffixes) in enumerate(holes, 1):
        gap = f"[{STEM if suffixes[0] else PHRASE},{number}]"
        old[start - box.start : end - box.start] = [(gap, *suffixes[0])] + [()] * (end - start - 1)
        new[left - box.left : right - box.left] = [(gap, *suffixes[1])] + [()] * (end - start - 1)
    sides, size = (sum(old, ()), sum(new, ())), sum(map(bool, old))
    only_gap = len(holes) == len(sides[0]) == 1
    if size > MAX_SYMBOLS or only_gap or _has_adjacent_phrases(sides[0]):
        return None
    return Core(sides, box, free, size, len(holes))


def _contexts(words: Words, edge: str, kept: int, morphology: Morphology) -> list[Context]:
    """Return the contexts on one side of a core. `words` lead away; the first `kept` stay."""
    if not kept:
        return [Context()]
    readings = [
        [Context((terminal(word),), 1)]
        + [Context((_STEM, split.suffix), 1, 1) for split in morphology.splits(word)]
        for word in words[: MAX_GAP + 1]
    ]
    readings = [*readings, [Context((edge,), 1)]][:kept]
    pairs = [(near, far) for second in readings[1:2] for near in readings[0] for far in second]
    beyond = dict.fromkeys(each[0] for each in readings[1 : min(len(words), MAX_GAP + 1)])
    pairs += [(Context((_PHRASE,), 1, 1), far) for far in beyond]
    return [Context(), *readings[0]] + [
        Context(
            far.symbols + near.symbols if edge == START else near.symbols + far.symbols,
            2,
            near.gaps + far.gaps,
        )
        for near, far in pairs
    ]


def _has_adjacent_phrases(side: Side) -> bool:
    gap = f"[{PHRASE},"
    return any(one.startswith(gap) and other.startswith(gap) for one, other in pairwise(side))


def _numbered(sides: Sides) -> Sides:
    """Number the gaps from left to right on the source side. Those of the context keep order."""
    old, new = map(list, sides)
    number = 0
    free = [*new]
    for at, symbol in enumerate(old):
        if symbol[0] == "[" and symbol[-1] == "]":
            number += 1
            place = free.index(symbol)
            old[at] = new[place] = _GAPS[symbol[1], number]
            free[place] = ""
    return tuple(old), tuple(new)


_GAPS = {
    (label[0], number): f"[{label},{number}]"
    for label in (PHRASE, STEM)
    for number in range(1, MAX_GAPS + 1)
}
