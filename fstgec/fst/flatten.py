"""From pynini's lattices to the decoder's flat ones, keeping which edits each path took."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pynini import Fst, compose

from fstgec.decode.lattice import Arc, Lattice
from fstgec.fst.cascade import SearchSpace
from fstgec.fst.machines import add_path, new_fst
from fstgec.fst.symbols import EPSILON, read_arcs, read_finals
from fstgec.text.spacing import detokenize

type Unit = tuple[int, ...]
"""The numbers of the steps from one white space to the next that no edit straddles."""


class Step(NamedTuple):
    """A kept word or a whole edit: a path between two states of the word lattice."""

    origin: int
    target: int
    cost: float
    labels: tuple[int, ...]
    edits: tuple[int, ...]


def flatten(space: SearchSpace) -> Lattice:
    """Return the lattice to search: of words without neural members, of their pieces with them."""
    steps, positions = _steps(space)
    finals = read_finals(space.lattice)
    if space.subwords:
        return _of_pieces(space, steps, positions, finals)
    nodes = {state: node for node, state in enumerate(sorted(positions))}
    arcs: list[list[Arc]] = [[] for _ in range(len(nodes) + 1)]
    for step in steps:
        arcs[nodes[step.origin]].append(Arc(nodes[step.target], step.cost, step.edits))
    for state, cost in finals.items():
        arcs[nodes[state]].append(Arc(len(nodes), cost))
    return Lattice(arcs)


def _steps(space: SearchSpace) -> tuple[list[Step], dict[int, int]]:
    """Return the steps, and how many source words have been read at each state between steps."""
    word, outside = space.symbols.word, space.symbols.edits
    edits: dict[tuple[int | tuple[int, int], tuple[int, ...]], int] = {}
    for number, each in enumerate(space.candidates):
        base = number if number < len(outside) else each.base
        edits[each[:2] if base < 0 else base, (*map(word, each.words),)] = number
    arcs = read_arcs(space.lattice)
    steps, positions = [], {0: 0}
    for state, outgoing in enumerate(arcs):
        if (start := positions.get(state)) is None:
            continue
        for read, written, cost, target in outgoing:
            if read == written:
                steps.append(Step(state, target, cost, (written,), ()))
                positions[target] = start + 1
                continue
            end, labels, origin = start, [], outside.get(read)
            # A deletion from outside is one arc. Any other edit ends where its marker was.
            while written or (read and origin is None):
                end += read != EPSILON
                labels += [written] if written else []
                ((read, written, more, target),) = arcs[target]
                cost += more
            number = edits[(start, end) if origin is None else origin, (*labels,)]
            steps.append(Step(state, target, cost, (*labels,), (number,)))
            positions[target] = space.candidates[number].end
    return steps, positions


def _of_pieces(
    space: SearchSpace, steps: list[Step], positions: dict[int, int], finals: dict[int, float]
) -> Lattice:
    # T consumes the words, so the steps' numbers take the place of the source on the input tape.
    numbered = new_fst(space.lattice.num_states())
    for number, step in enumerate(steps, 1):
        first, *rest = step.labels or [EPSILON]
        labels = [(number, first), *((EPSILON, label) for label in rest)]
        add_path(numbered, step.origin, step.target, labels)
    for state in finals:
        numbered.set_final(state)
    lead, *others = (list(_units(numbered, subwords)) for subwords in space.subwords)
    spellings = [
        {(not origin, unit): pieces for origin, _, unit, pieces in units} for units in others
    ]
    states = {0: 0}
    for _, target, unit, _ in lead:
        if target is not None:
            states[target] = steps[unit[-1]].target
    nodes: dict[int | None, int] = {state: node for node, state in enumerate(sorted(states))}
    nodes[None] = len(states)
    arcs: list[list[Arc]] = [[] for _ in nodes]
    for origin, target, unit, pieces in lead:
        taken = [steps[number] for number in unit]
        cost = sum(step.cost for step in taken)
        spelt = (pieces, *(spelling[not origin, unit] for spelling in spellings))
        if target is None:
            cost += finals[taken[-1].target if taken else states[origin]]
            spelt = tuple(own + end for own, end in zip(spelt, space.endings, strict=True))
        edits = tuple(edit for step in taken for edit in step.edits)
        outlook = space.candidates[edits[-1]].outlook if edits else 0.0
        arcs[nodes[origin]].append(Arc(nodes[target], cost, edits, spelt, outlook))
    places = [*(positions[states[state]] for state in sorted(states)), len(space.words) + 1]
    return Lattice(arcs, places, detokenize(space.words))


def _units(numbered: Fst, subwords: Fst) -> Iterator[tuple[int, int | None, Unit, tuple[int, ...]]]:
    """Yield each unit of `numbered ∘ T` with its states and pieces. Target None is the end."""
    # This filter writes a run's pieces before a deletion, which so joins the word after it.
    composed = compose(numbered, subwords, compose_filter="alt_sequence").topsort()
    arcs, finals = read_arcs(composed), read_finals(composed)
    boundaries = {0}
    for origin in range(len(arcs)):
        if origin not in boundaries:
            continue
        stack: list[tuple[int, Unit, Sequence[int], bool]] = [(origin, (), (), False)]
        while stack:
            state, unit, pieces, after_piece = stack.pop()
            if after_piece and (not arcs[state] or arcs[state][0][0]):
                boundaries.add(state)
                yield origin, state, unit, (*pieces,)
                continue
            if state in finals:
                yield origin, None, unit, (*pieces,)
            for number, label, _, target in arcs[state]:
                if number:
                    stack.append((target, (*unit, number - 1), pieces, False))
                else:
                    more = (*pieces, label - 1) if label else pieces
                    stack.append((target, unit, more, label != EPSILON))
