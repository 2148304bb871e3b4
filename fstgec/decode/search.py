"""The constrained beam search.

The source is scored first, whole. Hypotheses then branch off it and advance a word a round, all
sentences of a batch in one call of each scorer. A scored node gives the cost of every next piece
for nothing, so a move is judged by its first piece before any model runs on it. A hypothesis
forgets an edit `window` words later, and so rejoins the source or another branch.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter, itemgetter

from fstgec.decode.lattice import Arc, Lattice
from fstgec.decode.scorer import ROOT, PrefixTree, Scorer
from fstgec.errors import InputError, ModelError

MAX_EXACT_HYPOTHESES = 30_000
_HOPE = (0.25, 0.12, 0.05)
"""The share of the next word's cost that a hypothesis may hope to save, by words since its edit."""
_OUTLOOK = 0.6
_FORCED = 4.0
"""What a member may be hoped to gain by each edit that a lattice's path has yet to make."""
_RIVAL = 3.0
"""A hypothesis that beats the source goes on this far behind the best. It is needed as the
runner-up, for confidence and for when a surcharge rules out the best."""

type _Recent = tuple[tuple[int, int], ...]
"""Edits that a hypothesis still remembers, each with the position where it ended."""


@dataclass(frozen=True)
class Limits:
    """How far the search looks. `exact` turns off pruning, the window and recombination."""

    beam: int = 6
    margin: float = 0.0
    window: int = 4
    exact: bool = False


@dataclass(frozen=True)
class Member:
    """A scorer and its weight in the log-linear sum."""

    scorer: Scorer
    weight: float


def rescore(
    lattices: Sequence[Lattice], members: Sequence[Member], limits: Limits
) -> list[Lattice]:
    """Return the part of each lattice that the search explored, with the members' costs added.

    A batch that does not fit in the device's memory is halved until it does.
    """
    try:
        return _rescore(lattices, members, limits)
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and type(error).__name__ != "OutOfMemoryError":
            raise
    # The failed try's tensors are free only here, once its traceback is gone.
    if len(lattices) < 2:
        raise ModelError("the device's memory does not hold one sentence; try `--device cpu`")
    halves = lattices[: len(lattices) // 2], lattices[len(lattices) // 2 :]
    return [lattice for half in halves for lattice in rescore(half, members, limits)]


def _rescore(
    lattices: Sequence[Lattice], members: Sequence[Member], limits: Limits
) -> list[Lattice]:
    searches = [
        _Search(lattice, [member.weight for member in members], limits) for lattice in lattices
    ]
    waiting = [(search, search.run()) for search in searches]
    while waiting := [(search, run) for search, run in waiting if next(run, False)]:
        for number, member in enumerate(members):
            trees = [search.trees[number] for search, _ in waiting]
            answers = member.scorer.score([search.lattice.source for search, _ in waiting], trees)
            if [*map(len, answers)] != [len(tree.pieces) for tree in trees]:
                raise ModelError("a scorer must return one log-probability for each node")
            for (search, _), answer in zip(waiting, answers, strict=True):
                search.scores[number] = answer
    return [search.result() for search in searches]


@dataclass(eq=False, slots=True)
class _State:
    """A node of the lattice with the edits remembered there, and the prefixes that stand for it."""

    node: int
    recent: _Recent
    tips: list[int]
    cost: float = math.inf
    taken: list[tuple[_State, Arc]] = field(default_factory=list)
    untried: list[_Move] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class _Move:
    """An arc out of a state, the nodes of its pieces that are in the trees, and its prospects."""

    arc: Arc
    recent: _Recent
    nodes: list[list[int]]
    estimate: float = 0.0
    hope: float = 0.0


class _Search:
    """The search of one lattice. `run` yields whenever it needs its trees scored."""

    def __init__(self, lattice: Lattice, weights: Sequence[float], limits: Limits) -> None:
        self.lattice, self._weights, self._limits = lattice, weights, limits
        self.trees = [PrefixTree() for _ in weights]
        self.scores: list[Sequence[float]] = [[] for _ in weights]
        self._opened = [{ROOT} for _ in weights]
        self._states: dict[tuple[int, _Recent], _State] = {}
        self._at: list[list[_State]] = [[] for _ in range(lattice.positions[-1] + 1)]
        # Staying is the way on that makes the fewest edits.
        self._stay: list[Arc | None] = [None] * len(lattice.arcs)
        self._rest = [0.0] * len(lattice.arcs)
        self._edits = [0] * len(lattice.arcs)
        for node in range(len(lattice.arcs) - 2, -1, -1):
            self._edits[node], self._rest[node], self._stay[node] = min(
                (len(arc.edits) + self._edits[arc.target], arc.cost + self._rest[arc.target], arc)
                for arc in lattice.arcs[node]
            )
        self._extra: dict[int, float] = {}
        if limits.exact:
            _check_size(lattice)

    def run(self) -> Iterator[bool]:
        state = self._open(0, (), [ROOT] * len(self.trees))
        state.cost = 0.0
        moves = [*self._follow(state)]
        yield True
        self._settle(moves)
        backbone = [state, *(target for _, _, target in moves)]
        self._survey(backbone)
        self._fresh = set(backbone)
        tails: list[tuple[_State, _Move, _State]] = []
        while True:
            for state in self._states.values() if tails else self._fresh:
                for move in state.untried:
                    self._judge(move)
            known = len(self._states)
            moves = [(state, move, self._advance(state, move)) for state, move in self._choose()]
            if not moves and not self._fresh:
                return
            # The edits that a path has yet to make may be what it is good for: score it whole.
            tails = [
                step
                for *_, state in moves
                if self._edits[state.node]
                for step in self._follow(state)
            ]
            if any(len(s) < len(t.pieces) for s, t in zip(self.scores, self.trees, strict=True)):
                yield True
            self._settle(moves + tails)
            if tails:
                self._learn(tails)
            self._fresh = set(islice(self._states.values(), known, None))

    def _follow(self, state: _State) -> Iterator[tuple[_State, _Move, _State]]:
        """Stay, until the end or a state that has been left that way before."""
        while move := next((m for m in state.untried if m.arc is self._stay[state.node]), None):
            state.untried.remove(move)
            yield state, move, (state := self._advance(state, move))

    def _learn(self, tails: Sequence[tuple[_State, _Move, _State]]) -> None:
        """Put what the members made of these moves in the place of the estimate from the source."""
        positions = self.lattice.positions
        for state, move, target in tails:
            estimate = self._ahead[positions[state.node]] - self._ahead[positions[target.node]]
            self._extra.setdefault(state.node, self._weigh(self._costs(move)) - estimate)
        for node in range(len(self._stay) - 2, -1, -1):
            if arc := self._stay[node]:
                self._rest[node] = arc.cost + self._extra.get(node, 0.0) + self._rest[arc.target]
                unscored = 0 if node in self._extra else len(arc.edits)
                self._edits[node] = unscored + self._edits[arc.target]

    def _open(self, node: int, recent: _Recent, tips: list[int]) -> _State:
        """Add a state, and to the trees what can be learnt of its arcs without running on."""
        state = self._states[node, recent] = _State(node, recent, tips)
        positions = self.lattice.positions
        self._at[positions[node]].append(state)
        for arc in self.lattice.arcs[node]:
            nodes = []
            for tree, opened, tip, pieces in zip(
                self.trees, self._opened, tips, arc.pieces, strict=True
            ):
                path = []
                for piece in pieces:
                    path.append(tip := tree.child(tip, piece))
                    if tip not in opened:
                        break
                nodes.append(path)
            position = positions[arc.target]
            if position == positions[-1]:
                later: _Recent = ()
            else:
                horizon = -1 if self._limits.exact else position - self._limits.window
                later = tuple(entry for entry in recent if entry[1] > horizon)
                later += tuple((edit, position) for edit in arc.edits)
            state.untried.append(_Move(arc, later, nodes))
        return state

    def _advance(self, state: _State, move: _Move) -> _State:
        """Put all of a move's pieces in the trees, and return the state it leads to."""
        tips = []
        for tree, tip, path, pieces in zip(
            self.trees, state.tips, move.nodes, move.arc.pieces, strict=True
        ):
            for piece in pieces[len(path) :]:
                path.append(tree.child(path[-1], piece))
            tips.append(path[-1] if path else tip)
        if (known := self._states.get((move.arc.target, move.recent))) is not None:
            return known
        for opened, path in zip(self._opened, move.nodes, strict=True):
            opened.update(path)
        return self._open(move.arc.target, move.recent, tips)

    def _costs(self, move: _Move) -> list[float]:
        return [
            -sum([scores[node] for node in path])
            for scores, path in zip(self.scores, move.nodes, strict=True)
        ]

    def _weigh(self, costs: Sequence[float]) -> float:
        return sum([weight * cost for weight, cost in zip(self._weights, costs, strict=True)])

    def _settle(self, moves: Sequence[tuple[_State, _Move, _State]]) -> None:
        """Record moves whose pieces are now all scored."""
        for state, move, target in moves:
            costs = self._costs(move)
            cost = move.arc.cost + self._weigh(costs)
            state.taken.append((target, Arc(-1, cost, move.arc.edits, scores=tuple(costs))))

    def _survey(self, backbone: list[_State]) -> None:
        """Note, by position, the members' costs of the source's next word and of all the rest."""
        positions, arcs = self.lattice.positions, [state.taken[0][1] for state in backbone[:-1]]
        size = positions[-1] + 1
        self._source: list[_State | None] = [None] * size
        self._next, self._ahead = [0.0] * size, [0.0] * size
        for state, after, arc in reversed([*zip(backbone, backbone[1:], arcs, strict=False)]):
            start, end = positions[state.node], positions[after.node]
            cost = self._weigh(arc.scores)
            self._source[start] = state
            for position in range(start, end):
                # Inside a run such as `dog",` each word after the first is about one piece.
                if position > start:
                    tails = (
                        tree.path(tip)[position - end :]
                        for tree, tip in zip(self.trees, after.tips, strict=True)
                    )
                    cost = self._weigh(
                        [
                            -sum(s[n] for n in tail)
                            for s, tail in zip(self.scores, tails, strict=True)
                        ]
                    )
                self._next[position], self._ahead[position] = cost, cost + self._ahead[end]

    def _judge(self, move: _Move) -> None:
        """Estimate a move's cost to the end, taking what is not yet scored from the source."""
        arc = move.arc
        position = self.lattice.positions[arc.target]
        costs = self._costs(move)
        if (source := self._source[position]) is not None:
            for member, pieces in enumerate(arc.pieces):
                tree, node = self.trees[member], source.tips[member]
                for piece in reversed(pieces[len(move.nodes[member]) :]):
                    if node == ROOT or tree.pieces[node] != piece:
                        break
                    costs[member] -= self.scores[member][node]
                    node = tree.parents[node]
        move.estimate = (
            arc.cost + self._weigh(costs) + self._rest[arc.target] + self._ahead[position]
        )
        move.hope = 0.0
        if move.recent:
            since = position - move.recent[-1][1]
            move.hope = _HOPE[min(since, len(_HOPE) - 1)] * self._next[position]
            move.hope -= _OUTLOOK * arc.outlook * sum(self._weights)
        move.hope += _FORCED * self._edits[arc.target] * sum(self._weights)

    def _choose(self) -> list[tuple[_State, _Move]]:
        """Return the moves to make next. One passed over now may look better in a later round."""
        limits, positions = self._limits, self.lattice.positions
        totals: list[list[float]] = [[] for _ in self._at]
        bars = [math.inf] * len(totals)

        def enter(position: int, total: float, recent: _Recent, is_running: bool) -> None:
            totals[position].append(total)
            # A hypothesis also sets the bar where it is heading: edits there can wait for it.
            end = recent[-1][1] + limits.window if recent and is_running else 0
            for at in range(position, min(max(end, position + 1), len(bars))):
                bars[at] = min(bars[at], total)

        for position, states in enumerate(self._at):
            states.sort(key=attrgetter("node"))
            for state in states:
                for target, arc in state.taken:
                    target.cost = min(target.cost, state.cost + arc.cost)
                enter(position, self._total(state), state.recent, state in self._fresh)
        offers = [
            (state.cost + move.estimate - move.hope, state, move)
            for state in self._states.values()
            for move in state.untried
        ]
        chosen = []
        for total, state, move in sorted(offers, key=itemgetter(0)):
            position = positions[move.arc.target]
            bar, is_free = bars[position], False
            if move.arc is self._stay[state.node]:
                is_free = (move.arc.target, move.recent) in self._states
            if (source := self._source[position]) is not None:
                bar = min(bar + _RIVAL, self._total(source))
            if (
                limits.exact
                or is_free
                or (
                    total < bar + limits.margin
                    and sum(rival < total for rival in totals[position]) < limits.beam
                )
            ):
                state.untried.remove(move)
                chosen.append((state, move))
                enter(position, total + max(move.hope, 0.0), move.recent, True)
        return chosen

    def _total(self, state: _State) -> float:
        """Estimate the cost of the best whole path through a state."""
        return state.cost + self._rest[state.node] + self._ahead[self.lattice.positions[state.node]]

    def result(self) -> Lattice:
        """Return the states that reach the end, as a lattice."""
        states = sorted(self._states.values(), key=lambda state: state.node)
        alive = {states[-1]}
        for state in reversed(states):
            if any(target in alive for target, _ in state.taken):
                alive.add(state)
        nodes = {state: node for node, state in enumerate(s for s in states if s in alive)}
        return Lattice(
            [
                [
                    arc._replace(target=nodes[target])
                    for target, arc in state.taken
                    if target in alive
                ]
                for state in nodes
            ],
            [self.lattice.positions[state.node] for state in nodes],
        )


def _check_size(lattice: Lattice) -> None:
    prefixes = [1] + [0] * (len(lattice.arcs) - 1)
    for node, arcs in enumerate(lattice.arcs):
        for arc in arcs:
            prefixes[arc.target] += prefixes[node]
    if sum(prefixes) > MAX_EXACT_HYPOTHESES:
        raise InputError(
            f"`exact = true` scores every path, and {lattice.source[:40]!r} has {prefixes[-1]:,}, "
            f"past the limit of {MAX_EXACT_HYPOTHESES:,} prefixes; lower `screen`"
        )
