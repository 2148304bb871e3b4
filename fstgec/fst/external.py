"""Another system's lattice as edits of the source, each of one word."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pynini import Fst

from fstgec.candidates.candidate import OUTSIDE, Candidate, Prices
from fstgec.fst.graph import Graph
from fstgec.fst.pruning import pruned
from fstgec.fst.symbols import Arcs, Symbols, read_arcs, read_finals
from fstgec.ngram import NgramModel
from fstgec.text.spacing import plain
from fstgec.text.tokens import token_form

type _Step = tuple[bool, str | None, float, int]
"""Whether a source word is read, the word written in its place (None to keep it, empty for
nothing), the lattice's cost, and the next node."""


def lattice_graph(
    lattice: Fst,
    source: Sequence[str],
    prices: Prices,
    ngram: NgramModel,
    density: float,
    missing: float,
) -> Graph:
    """Return the best `density` arcs a word of a checked lattice, as a graph that has the source."""
    symbols = Symbols()
    fst = pruned(lattice, source, symbols, round(density * (len(source) + 8)), missing)
    labels = [symbols.word(plain(word)) for word in source]
    arcs, finals = read_arcs(fst), read_finals(fst)
    positions = _positions(arcs, finals, labels)
    # A state is a node for each source word that may be deleted before its next arc.
    places: dict[tuple[int, int], list[tuple[bool, str | None, float, tuple[int, int]]]] = {}
    ends: dict[tuple[int, int], float] = {}

    def reach(state: int, position: int) -> tuple[int, int]:
        for at in range(positions[state], position):
            if (state, at + 1) not in places:
                places[state, at + 1] = []
                places[state, at].append((True, "", 0.0, (state, at + 1)))
        return state, position

    places |= {(state, position): [] for state, position in enumerate(positions)}
    for state, outgoing in enumerate(arcs):
        if state in finals:
            ends[reach(state, len(source))] = finals[state]
        for _, label, cost, target in outgoing:
            reads = positions[target] > positions[state]
            is_kept = reads and labels[positions[target] - 1] == label
            step = (
                reads,
                None if is_kept else symbols.words[label],
                cost,
                (target, positions[target]),
            )
            places[reach(state, positions[target] - reads)].append(step)
    nodes = {place: node for node, place in enumerate(sorted(places))}
    steps = [[(*step[:3], nodes[step[3]]) for step in places[place]] for place in nodes]
    graph = Graph(finals={nodes[place] for place in ends})
    for _, position in nodes:
        graph.add_node(position)
    last = {nodes[place]: cost for place, cost in ends.items()}
    return _priced(graph, steps, last, source, prices, ngram)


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
    prices: Prices,
    ngram: NgramModel,
) -> Graph:
    """Fill a graph in, with the costs moved onto the edits. Each path's total stays as it was."""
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
            features = (
                (OUTSIDE, cost + potentials[target] - potentials[node]),
                (f"{OUTSIDE}-length", len(new) - reads),
                ("rarity", ngram.rarity(new) - ngram.rarity(source[at : at + reads])),
            )
            graph.branches[node].append((len(graph.edits), target))
            graph.edits.append(
                Candidate(at, at + reads, new, OUTSIDE, features, prices.weigh(features))
            )
    best, step = [], onward[0]
    while step:
        best += [] if step[0] is None else [step[0]]
        step = onward[step[1]]
    return replace(graph, offset=prices.weigh(((OUTSIDE, potentials[0] - rest[0]),)), best=best)
