"""I, E, P and L, each built for one sentence. Costs are in nats."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

import pynini
from pynini import Arc, Fst

from fstgec.candidates.candidate import Candidate
from fstgec.fst.graph import Graph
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


def input_transducer(words: Sequence[str], graph: Graph, symbols: Symbols) -> Fst:
    """Return I, which writes the sentence, or a change from outside and `<mcorr>`.

    Such a change reads the edit's number, so that a path still says which it took.
    """
    fst = new_fst(len(graph.keep))
    labels, numbers = [*map(symbols.word, words)], [*map(symbols.edit, range(len(graph.edits)))]
    for node, (at, kept) in enumerate(zip(graph.positions, graph.keep, strict=True)):
        if kept is not None:
            fst.add_arc(node, Arc(labels[at], labels[at], FREE, kept))
        for number, target in graph.branches[node]:
            edit = graph.edits[number]
            written = zip_longest([numbers[number]], _marked(edit, symbols), fillvalue=EPSILON)
            add_path(fst, node, target, [*written], edit.cost)
    for node in graph.finals:
        fst.set_final(node, graph.offset or FREE)
    return fst


def _marked(edit: Candidate, symbols: Symbols) -> list[int]:
    return [*map(symbols.word, edit.words), symbols.marker(edit.kind)]


def copier(symbols: Symbols, markers: bool = False) -> Fst:
    """Return the transducer that copies every word so far numbered, and perhaps every marker."""
    fst = new_fst()
    for label, word in enumerate(symbols.words):
        if word or (markers and label in symbols.markers.values()):
            fst.add_arc(0, Arc(label, label, FREE, 0))
    return fst.set_final(0)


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


def edit_transducer(
    words: Sequence[str], graph: Graph, candidates: Iterable[Candidate], symbols: Symbols
) -> Fst:
    """Return E, which copies what I writes, or takes a candidate and writes its kind's marker.

    Unless they chain, insertions and deletions never follow one another: that would spell a
    substitution that no grammar offers. No gap takes two insertions.
    """
    if not graph.is_open:
        return copier(symbols, markers=True)
    starting: defaultdict[int, list[Candidate]] = defaultdict(list)
    rewriting: defaultdict[int, list[Candidate]] = defaultdict(list)
    for each in candidates:
        (starting[each.start] if each.base < 0 else rewriting[each.base]).append(each)
    fst = new_fst(len(graph.keep))
    states = {(node, _ANYTHING): node for node in range(len(graph.keep))}

    def state(node: int, last: int) -> int:
        if (node, last) not in states:
            states[node, last] = fst.add_state()
        return states[node, last]

    for node, at in enumerate(graph.positions):
        for last in (_ANYTHING, _DELETED, _INSERTED):
            if (here := states.get((node, last))) is None:
                continue
            if node in graph.finals:
                fst.set_final(here)
            if (kept := graph.keep[node]) is not None:
                label = symbols.word(words[at])
                fst.add_arc(here, Arc(label, label, FREE, kept))
            for number, after in graph.branches[node]:
                edit = graph.edits[number]
                *old, marker = read = _marked(edit, symbols)
                add_path(fst, here, after, [*zip(read, read, strict=True)])
                for other in rewriting.get(number, ()):
                    *new, second = _marked(other, symbols)
                    labels = [*zip_longest(old, new, fillvalue=EPSILON), (marker, second)]
                    add_path(fst, here, after, labels, other.cost - edit.cost)
            for each in starting.get(at, ()):
                does = _INSERTED if each.end == at else _ANYTHING if each.words else _DELETED
                may = _ANYTHING in (last, does) or (each.chains and _DELETED in (last, does))
                if may and (target := graph.kept(node, each.end - at)) is not None:
                    marks = EPSILON, symbols.marker(each.kind)
                    labels = edit_labels(words[at : each.end], each.words, marks, symbols)
                    add_path(fst, here, state(target, does), labels, each.cost)
    return fst.arcsort("ilabel")


def penalty_transducer(penalty: Callable[[str], float], symbols: Symbols) -> Fst:
    """Return P, which copies every word so far numbered and erases each marker at its cost."""
    fst = copier(symbols)
    for kind, label in symbols.markers.items():
        fst.add_arc(0, Arc(label, EPSILON, penalty(kind), 0))
    return fst.arcsort("ilabel")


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
