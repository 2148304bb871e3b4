"""Another system's lattice as edits of the source, each of one word."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pynini import Fst

from fstgec.candidates.candidate import OUTSIDE
from fstgec.candidates.screen import Screen
from fstgec.fst.graph import Graph
from fstgec.fst.pruning import pruned
from fstgec.fst.symbols import Arcs, Symbols, read_arcs, read_finals
from fstgec.text.diff import Span
from fstgec.text.spacing import plain
from fstgec.text.tokens import token_form

type _Step = tuple[bool, str | None, float, int]
"""Whether a source word is read, the word written in its place (None to keep it, empty for
nothing), the lattice's cost, and the next node."""


def lattice_graph(
    lattice: Fst,
    source: Sequence[str],
    screen: Screen,
    density: float,
    missing: float,
) -> Graph:
    """Return a checked lattice's best `density` arcs a word, as a graph that has the source."""
    symbols = Symbols()
    fst = pruned(lattice, source, symbols, round(density * (len(source) + 8)), missing)
    labels = [symbols.word(plain(word)) for word in source]
    arcs, finals = read_arcs(fst), read_finals(fst)
    positions = _positions(arcs, finals, labels)
    # A state is a node for each source word that may be deleted before or after it.
    places: dict[tuple[int, int], list[tuple[bool, str | None, float, tuple[int, int]]]] = {}
    ends: dict[tuple[int, int], float] = {}

    def delete(state: int, start: int, end: int) -> None:
        for at in range(start, end):
            places.setdefault((state, at + 1), [])
            if (step := (True, "", 0.0, (state, at + 1))) not in places.setdefault((state, at), []):
                places[state, at].append(step)

    places |= {(state, position): [] for state, position in enumerate(positions)}
    for state, outgoing in enumerate(arcs):
        start = positions[state]
        if state in finals:
            delete(state, start, len(source))
            ends[state, len(source)] = finals[state]
        for _, label, cost, target in outgoing:
            end = positions[target]
            is_kept, reads = label in labels[start:end], end > start
            at = labels.index(label, start, end) if is_kept else start
            delete(state, start, at)
            delete(target, at + reads, end)
            word = None if is_kept else symbols.words[label]
            places[state, at].append((reads, word, cost, (target, at + reads)))
    nodes = {place: node for node, place in enumerate(sorted(places))}
    steps = [[(*step[:3], nodes[step[3]]) for step in places[place]] for place in nodes]
    graph = Graph(finals={nodes[place] for place in ends})
    for _, position in nodes:
        graph.add_node(position)
    last = {nodes[place]: cost for place, cost in ends.items()}
    return _priced(graph, steps, last, source, screen)


def _positions(arcs: Arcs, finals: dict[int, float], source: Sequence[int]) -> list[int]:
    """Return where in the source each state lies, on its path of least edit distance."""
    words, ramp = np.array(source), np.arange(len(source) + 1.0)
    behind = np.full((len(arcs), len(ramp)), math.inf)
    ahead = behind.copy()
    for state in reversed(range(len(arcs))):
        row = ramp[::-1].copy() if state in finals else ahead[state]
        for _, label, _, target in arcs[state]:
            row = np.minimum(row, ahead[target] + 1)
            row[:-1] = np.minimum(row[:-1], ahead[target, 1:] + (words != label))
        ahead[state] = np.minimum.accumulate((row + ramp)[::-1])[::-1] - ramp
    # The source's own states are fixed, and so bound those that lead to them.
    latest, state = [len(source)] * len(arcs), 0
    fixed = {0: 0}
    for at, label in enumerate(source, 1):
        state = next(arc[3] for arc in arcs[state] if arc[1] == label)
        fixed[state] = at
    for state in reversed(range(len(arcs))):
        latest[state] = fixed.get(state, min([latest[state], *(latest[a[3]] for a in arcs[state])]))
    positions, earliest = [], [0] * len(arcs)
    behind[0, 0] = 0
    for state, outgoing in enumerate(arcs):
        low = earliest[state]
        totals = (behind[state] + ahead[state])[low : latest[state] + 1]
        positions.append(at := fixed.get(state, low + int(totals.argmin()) if len(totals) else low))
        row = np.minimum.accumulate(behind[state] - ramp) + ramp
        for _, label, _, target in outgoing:
            earliest[target] = max(earliest[target], at)
            behind[target] = np.minimum(behind[target], row + 1)
            behind[target, 1:] = np.minimum(behind[target, 1:], row[:-1] + (words != label))
    return positions


def _priced(
    graph: Graph,
    steps: Sequence[Sequence[_Step]],
    finals: dict[int, float],
    source: Sequence[str],
    screen: Screen,
) -> Graph:
    """Fill a graph in, with the costs moved onto the edits. Each path's total stays as it was."""
    candidate = screen.outside(source, OUTSIDE)
    potentials, rest = [0.0] * len(steps), [0.0] * len(steps)
    onward: list[tuple[int | None, int] | None] = [None] * len(steps)
    for node in reversed(range(len(steps))):
        free = [cost + potentials[to] for _, word, cost, to in steps[node] if word is None]
        free += [finals[node]] if node in finals else []
        potentials[node] = min(free or (cost + potentials[to] for _, _, cost, to in steps[node]))
        rest[node], at = finals.get(node, math.inf), graph.positions[node]
        for reads, word, cost, target in steps[node]:
            number = None if word is None else len(graph.edits)
            if cost + rest[target] < rest[node]:
                rest[node], onward[node] = cost + rest[target], (number, target)
            if word is None:
                graph.keep[node] = target
                continue
            new = (token_form(word) if len(word) < 3 else word,) if word else ()
            share = OUTSIDE, cost + potentials[target] - potentials[node]
            graph.branches[node].append((len(graph.edits), target))
            graph.edits.append(candidate(Span(at, at + reads, new), (share,)))
    best, step = [], onward[0]
    while step:
        best += [] if step[0] is None else [step[0]]
        step = onward[step[1]]
    offset = screen.prices.weigh(((OUTSIDE, potentials[0] - rest[0]),))
    return replace(graph, offset=offset, best=best)
