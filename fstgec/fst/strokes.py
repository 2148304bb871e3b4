"""A transducer as a reader wants it: an arrow for each edit, the chosen path, and not too many."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from pynini import Fst, SymbolTable

from fstgec.candidates.candidate import CUSTOM, OUTSIDE
from fstgec.fst.symbols import EPSILON, read_arcs, read_finals, unescape
from fstgec.text.spacing import plain

END = -1
"""The target of the stroke that stands for a final state's cost."""
_MARKER = re.compile(r"<(m?)corr(?::(.+))?>")
_LONGEST = 40


class Stroke(NamedTuple):
    """An arc, or the chain of arcs that makes one edit or spells one word in pieces."""

    origin: int
    target: int
    read: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    cost: float = 0.0
    kind: str = ""


def marked_kind(name: str) -> str:
    """Return the kind of edit that a symbol marks, or nothing if it is a word."""
    if not (marker := _MARKER.fullmatch(name)):
        return ""
    return OUTSIDE if marker[1] else marker[2] or CUSTOM


def strokes_of(fst: Fst, replaced: Sequence[tuple[str, ...]] = ()) -> list[Stroke]:
    """Return the strokes that can be reached from the start, nearest first.

    `replaced` has the words that each `<edit:N>` stands for.
    """
    if fst.start() < 0:
        return []
    arcs, finals = read_arcs(fst), read_finals(fst)
    names = _namer(fst.input_symbols(), replaced), _namer(fst.output_symbols(), ())

    def stroke(origin: int, arc: tuple[int, int, float, int]) -> Stroke:
        (read, first), (written, second) = names[0](arc[0]), names[1](arc[1])
        return Stroke(origin, arc[3], read, written, arc[2], second or first)

    def whole(so_far: Stroke) -> Stroke:
        if so_far.read and so_far.read == so_far.written:
            return so_far
        last = so_far
        for _ in range(_LONGEST):
            if last.target in finals or len(arcs[last.target]) != 1:
                break
            more = stroke(last.target, arcs[last.target][0])
            if (so_far.kind and (more.read or (more.kind and so_far.kind != OUTSIDE))) or (
                more.read and not last.read
            ):
                break
            read, written = so_far.read + more.read, so_far.written + more.written
            kind, last = more.kind or so_far.kind, more
            so_far = Stroke(
                so_far.origin, more.target, read, written, so_far.cost + more.cost, kind
            )
        return so_far

    found, waiting, seen = [], [fst.start()], {fst.start()}
    for state in waiting:
        for each in (whole(stroke(state, arc)) for arc in arcs[state]):
            found.append(each)
            if each.target not in seen:
                seen.add(each.target)
                waiting.append(each.target)
        if state in finals:
            found.append(Stroke(state, END, cost=finals[state]))
    return found


def _namer(
    table: SymbolTable | None, replaced: Sequence[tuple[str, ...]]
) -> Callable[[int], tuple[tuple[str, ...], str]]:
    """Return what gives a label's word, if it is one, and the kind that it marks."""

    def name(label: int) -> tuple[tuple[str, ...], str]:
        if label == EPSILON:
            return (), ""
        if table is None or not table.member(label):
            return (chr(label) if table is None and 32 < label < 127 else f"#{label}",), ""
        symbol = table.find(label)
        if edit := re.fullmatch(r"<edit:(\d+)>", symbol):
            return replaced[int(edit[1])] if int(edit[1]) < len(replaced) else (), OUTSIDE
        if kind := marked_kind(symbol):
            return (), kind
        return (plain(unescape(symbol)),), ""

    return name


def state_order(strokes: Sequence[Stroke]) -> list[int] | None:
    """Return the states in topological order, or None if there is a cycle."""
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for each in strokes:
        sorter.add(each.target, each.origin)
    try:
        return [*sorter.static_order()]
    except CycleError:
        return None


def path_of(strokes: Sequence[Stroke], words: Sequence[str], tape: str = "written") -> list[Stroke]:
    """Return the path with these words on a tape: the cheapest, or with cycles the shortest."""
    leaving, is_cyclic = _leaving(strokes), state_order(strokes) is None
    start = strokes[0].origin if strokes else 0, 0
    best: dict[tuple[int, int], tuple[float, tuple[Stroke, ...]]] = {start: (0.0, ())}
    waiting = deque([start])
    while waiting:
        state, at = place = waiting.popleft()
        for each in leaving[state]:
            spelt = getattr(each, tape)
            after, cost = (each.target, at + len(spelt)), best[place][0] + each.cost
            if tuple(words[at : after[1]]) == spelt:
                if after not in best or (cost < best[after][0] and not is_cyclic):
                    best[after] = cost, (*best[place][1], each)
                    waiting.append(after)
    return [*best.get((END, len(words)), (0.0, ()))[1]]


def cheapest(
    strokes: Sequence[Stroke], order: Sequence[int], chosen: Sequence[Stroke], more: int
) -> tuple[list[Stroke], Sequence[Stroke]]:
    """Return a path with about `more` other strokes of the cheapest paths, and that path.

    Without a chosen path it is the cheapest.
    """
    leaving = _leaving(strokes)
    before: dict[int, tuple[float, Stroke | None]] = {order[0]: (0.0, None)}
    after: dict[int, tuple[float, Stroke | None]] = {END: (0.0, None)}
    never = math.inf, None
    for each in (each for state in order for each in leaving[state]):
        cost = before.get(each.origin, never)[0] + each.cost
        if cost < before.get(each.target, never)[0]:
            before[each.target] = cost, each
    for each in (each for state in reversed(order) for each in leaving[state]):
        cost = after.get(each.target, never)[0] + each.cost
        if cost < after.get(each.origin, never)[0]:
            after[each.origin] = cost, each

    def through(stroke: Stroke, reached: set[int]) -> list[Stroke]:
        found = deque([stroke])
        while found[0].origin not in reached and (last := before.get(found[0].origin, never)[1]):
            found.appendleft(last)
        while found[-1].target not in reached and (last := after.get(found[-1].target, never)[1]):
            found.append(last)
        return [*found]

    def total(each: Stroke) -> float:
        return before.get(each.origin, never)[0] + each.cost + after.get(each.target, never)[0]

    ranked = sorted(strokes, key=total)
    if not chosen and total(ranked[0]) < math.inf:
        chosen = through(ranked[0], set())
    kept, reached = {*chosen}, {state for each in chosen for state in each[:2]}
    for stroke in ranked:
        if len(kept) >= len(chosen) + more:
            break
        kept.update(added := through(stroke, reached))
        reached.update(state for each in added for state in each[:2])
    return [each for each in strokes if each in kept], chosen


def _leaving(strokes: Sequence[Stroke]) -> dict[int, list[Stroke]]:
    leaving = defaultdict(list)
    for each in strokes:
        leaving[each.origin].append(each)
    return leaving
