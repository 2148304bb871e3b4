"""I, E, P and L, each built for one sentence. Costs are in nats."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

import pynini
from pynini import Arc, Fst

from fstgec.candidates.candidate import Candidate
from fstgec.fst.symbols import EPSILON, Arcs, Symbols
from fstgec.ngram import END, NgramModel

FREE = pynini.Weight.one("tropical")
_ANYTHING, _INSERTED, _DELETED = range(3)


def new_fst(states: int = 1) -> Fst:
    fst = Fst()
    fst.add_states(states)
    return fst.set_start(0)


def add_path(
    fst: Fst, start: int, end: int, labels: Sequence[tuple[int, int]], cost: float = 0.0
) -> None:
    """Join two states by a chain of arcs, with the cost on the first."""
    weight = cost or FREE
    for left, right in labels[:-1]:
        state = fst.add_state()
        fst.add_arc(start, Arc(left, right, weight, state))
        start, weight = state, FREE
    fst.add_arc(start, Arc(*labels[-1], weight, end))


def input_acceptor(words: Sequence[str], symbols: Symbols) -> Fst:
    """Return I, which accepts just this sentence."""
    fst = new_fst(len(words) + 1)
    for at, label in enumerate(map(symbols.word, words)):
        fst.add_arc(at, Arc(label, label, FREE, at + 1))
    return fst.set_final(len(words))


def edit_labels(
    old: Sequence[str], new: Sequence[str], marker: tuple[int, int], symbols: Symbols
) -> list[tuple[int, int]]:
    """Return the arcs of one edit. The first never looks like a kept word, and the marker is last.

    That is how a path still says which edits it took when P has erased the markers.
    """
    left, right = [*map(symbols.word, old)], [*map(symbols.word, new)]
    if left[:1] == right[:1]:
        right.insert(0, EPSILON)
    return [*zip_longest(left, right, fillvalue=EPSILON), marker]


def edit_transducer(words: Sequence[str], candidates: Iterable[Candidate], symbols: Symbols) -> Fst:
    """Return E, which keeps each word, or takes a candidate and writes its kind's marker.

    Insertions and deletions never follow one another: that would spell a substitution that no
    grammar offers, or pile up without end.
    """
    starting = defaultdict(list)
    for candidate in candidates:
        starting[candidate.start].append(candidate)
    fst = new_fst(len(words) + 1)
    states = {(at, _ANYTHING): at for at in range(len(words) + 1)}

    def state(at: int, last: int) -> int:
        if (at, last) not in states:
            states[at, last] = fst.add_state()
        return states[at, last]

    for at in range(len(words) + 1):
        for last in (_ANYTHING, _INSERTED, _DELETED):
            if (here := states.get((at, last))) is None:
                continue
            if at == len(words):
                fst.set_final(here)
            else:
                label = symbols.word(words[at])
                fst.add_arc(here, Arc(label, label, FREE, at + 1))
            for start, end, new, kind, _, cost, _ in starting.get(at, ()):
                does = _INSERTED if start == end else _ANYTHING if new else _DELETED
                if _ANYTHING in (last, does):
                    marker = EPSILON, symbols.marker(kind)
                    labels = edit_labels(words[start:end], new, marker, symbols)
                    add_path(fst, here, state(end, does), labels, cost)
    return fst.arcsort("ilabel")


def penalty_transducer(penalty: Callable[[str], float], symbols: Symbols) -> Fst:
    """Return P, which copies every word so far numbered and erases each marker at its cost."""
    fst = new_fst()
    for label, word in enumerate(symbols.words):
        if word:
            fst.add_arc(0, Arc(label, label, FREE, 0))
    for kind, label in symbols.markers.items():
        fst.add_arc(0, Arc(label, EPSILON, penalty(kind), 0))
    return fst.set_final(0).arcsort("ilabel")


def ngram_acceptor(edited: Arcs, model: NgramModel, weight: float, symbols: Symbols) -> Fst:
    """Return L over the histories that `edited`, in topological order, can write.

    Back-off as an ε arc would let a path dodge a listed n-gram. Here each state is one of KenLM's
    and each arc has KenLM's own cost, so L is exact.
    """
    fst = new_fst()
    histories, numbers = [model.start], {model.start: 0}
    moves: dict[tuple[int, int], int] = {}
    reached: list[set[int]] = [set() for _ in edited]
    reached[0].add(0)
    for arcs, before in zip(edited, reached, strict=True):
        for _, label, _, target in arcs:
            if label == EPSILON:
                reached[target] |= before
                continue
            name = model.escape(symbols.words[label])
            for number in before:
                if (after := moves.get((number, label))) is None:
                    history, cost = model.step(histories[number], name)
                    if (after := numbers.get(history)) is None:
                        after = numbers[history] = fst.add_state()
                        histories.append(history)
                    moves[number, label] = after
                    fst.add_arc(number, Arc(label, label, weight * cost, after))
                reached[target].add(after)
    for number, history in enumerate(histories):
        fst.set_final(number, weight * model.step(history, END)[1])
    return fst.arcsort("ilabel")
