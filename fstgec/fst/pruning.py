"""Cutting another system's lattice down to a small deterministic acceptor that has the source."""

import math
from collections.abc import Sequence

import pynini
from pynini import Arc, Fst

from fstgec.errors import InputError
from fstgec.fst.machines import FREE, new_fst
from fstgec.fst.symbols import EPSILON, Arcs, Symbols, read_arcs, read_finals, unescape
from fstgec.text.spacing import plain, touch
from fstgec.text.tokens import MAX_WORD, token_form

MAX_PATH = 600
"""The most words that a lattice's best path may have."""
_BOUNDARIES = frozenset({"<s>", "</s>", "!ENTER", "!EXIT", "!NULL", "!SENT_START", "!SENT_END"})
_MAX_RUNS = 1500
"""Words written without a space between them multiply their alternatives in T."""


def check(lattice: Fst) -> None:
    """Raise if this cannot serve as a sentence's alternatives."""
    if not isinstance(lattice, Fst):
        raise InputError(f"a lattice is a pynini.Fst, not {type(lattice).__name__}")
    if lattice.output_symbols() is None and any(map(lattice.num_arcs, lattice.states())):
        raise InputError("the lattice has no output symbol table to give its words")
    if lattice.copy().connect().properties(pynini.CYCLIC, True) == pynini.CYCLIC:
        raise InputError("the lattice is cyclic, so it has endless paths")


def pruned(
    lattice: Fst, source: Sequence[str], symbols: Symbols, budget: int, missing: float
) -> Fst:
    """Return about `budget` of the best arcs, with the source, in plain words and sorted.

    The best path costs 0. The source costs `missing` if the lattice lacks it.
    """
    chain = [symbols.word(plain(word)) for word in source]
    arcs = _relabelled(lattice, source, symbols)
    ways = _Ways(arcs)
    own = _cost_of(chain, arcs) - ways.rest[0] if arcs[0] else 0.0
    while True:
        fst = ways.best_part(budget)
        state = fst.add_state()
        fst.add_arc(0, Arc(EPSILON, EPSILON, own if own < math.inf else missing, state))
        for label in chain:
            fst.add_arc(state, Arc(label, label, FREE, state := fst.add_state()))
        limit = 4 * fst.num_states()
        fst = pynini.determinize(fst.set_final(state).rmepsilon(), nstate=limit if budget else -1)
        # Determinising can multiply states. If it was cut short, start from fewer arcs.
        is_whole = _cost_of(chain, _closed(fst.topsort())) < math.inf and fst.num_states() < limit
        if not budget or (is_whole and _runs(read_arcs(fst), symbols) < _MAX_RUNS + budget):
            return fst.minimize().topsort()
        budget //= 2


def _closed(fst: Fst) -> Arcs:
    """Return a sorted acceptor's arcs, with an ε arc from each final state to a last state."""
    arcs = read_arcs(fst) or [[]]
    for state, cost in read_finals(fst).items():
        arcs[state].append((EPSILON, EPSILON, cost, len(arcs)))
    return [*arcs, []]


def _relabelled(lattice: Fst, source: Sequence[str], symbols: Symbols) -> Arcs:
    table, fst = lattice.output_symbols(), lattice.copy()
    if fst.arc_type() != "standard":
        fst = pynini.arcmap(fst, map_type="to_std")
    labels = {EPSILON: EPSILON}
    arcs = _closed(fst.connect().topsort())
    for label in {arc[1] for outgoing in arcs for arc in outgoing} - {EPSILON}:
        if not table.member(label):
            raise InputError(f"the lattice's symbol table has no word for the label {label}")
        word = " ".join(unescape(table.find(label)).split())
        if len(word) <= MAX_WORD or token_form(word) in source:
            word = plain(token_form(word))
        is_silent = not word or (word in _BOUNDARIES and word not in source)
        labels[label] = EPSILON if is_silent else symbols.word(word)
    if any(not arc[2] > -math.inf for outgoing in arcs for arc in outgoing):
        raise InputError("the lattice has a cost that is not a number, or is minus infinity")
    return [[(0, labels[word], cost, to) for _, word, cost, to in outgoing] for outgoing in arcs]


def _cost_of(labels: Sequence[int], arcs: Arcs) -> float:
    """Return the cost of the best path that spells these labels."""
    reached: list[dict[int, float]] = [{} for _ in arcs]
    reached[0][0] = 0.0
    for before, outgoing in zip(reached, arcs, strict=True):
        for at, so_far in before.items():
            wanted = labels[at] if at < len(labels) else EPSILON
            for _, label, cost, target in outgoing:
                if label in (EPSILON, wanted):
                    after, place = reached[target], at + (label != EPSILON)
                    after[place] = min(after.get(place, math.inf), so_far + cost)
    return reached[-1].get(len(labels), math.inf)


def _runs(arcs: Arcs, symbols: Symbols) -> int:
    """Count the ways to write a run of words that has no space inside."""
    words, total = symbols.words, 0
    arriving: list[dict[int, int]] = [{} for _ in arcs]
    for before, outgoing in zip(arriving, arcs, strict=True):
        for _, label, _, target in outgoing:
            ways = sum(n for last, n in before.items() if touch(words[last], words[label]))
            arriving[target][label] = arriving[target].get(label, 0) + ways + 1
            total += ways
    return total


class _Ways:
    """The best way from the start to each state, and from each state to the end."""

    def __init__(self, arcs: Arcs) -> None:
        self._arcs = arcs
        self.rest, self._onward = [math.inf] * len(arcs), [0] * len(arcs)
        self.rest[-1] = 0.0
        for state in range(len(arcs) - 2, -1, -1):
            for number, (_, _, cost, target) in enumerate(arcs[state]):
                if cost + self.rest[target] < self.rest[state]:
                    self.rest[state], self._onward[state] = cost + self.rest[target], number
        so_far, self._back = [0.0] + [math.inf] * len(arcs), [(0, 0)] * len(arcs)
        ranked = []
        for state, outgoing in enumerate(arcs):
            for number, (_, _, cost, target) in enumerate(outgoing):
                if so_far[state] + cost < so_far[target]:
                    so_far[target], self._back[target] = so_far[state] + cost, (state, number)
                if (through := so_far[state] + cost + self.rest[target]) < math.inf:
                    ranked.append((through, state, number))
        self._ranked = [(state, number) for _, state, number in sorted(ranked)]

    def best_part(self, budget: int) -> Fst:
        """Return the arcs on the best paths, each with its best way there and onward."""
        fst, arcs = new_fst(2).set_final(1), self._arcs
        states, kept, words = {0: 0, len(arcs) - 1: 1}, set(), 0
        for first in [(0, self._onward[0]), *self._ranked] if self._ranked else []:
            waiting, before = [first], words
            while waiting:
                if (pair := waiting.pop()) in kept:
                    continue
                kept.add(pair)
                state, (_, label, cost, target) = pair[0], arcs[pair[0]][pair[1]]
                for end, more in (
                    (state, self._back[state]),
                    (target, (target, self._onward[target])),
                ):
                    if end not in states:
                        states[end] = fst.add_state()
                        waiting.append(more)
                # Relative to the best way on, costs are small enough for single precision.
                cost += self.rest[target] - self.rest[state]
                fst.add_arc(states[state], Arc(label, label, cost, states[target]))
                words += label != EPSILON
                if words - before > MAX_PATH:
                    raise InputError(f"the lattice has a path past the limit of {MAX_PATH} words")
            if words >= budget or len(kept) >= 4 * budget:
                break
        return fst
