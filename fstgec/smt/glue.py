"""The glue rules' search: changes and copied words are joined from left to right.

Derivations that reach one place in the same state of both language models are recombined, which
makes a graph whose costs are exact.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from fstgec.ngram import END, NgramModel
from fstgec.smt.chart import Features, Item
from fstgec.smt.clean import Words
from fstgec.text.diff import Span

BEAM = 8
"""The most states that go on from one place, besides that of the unchanged sentence."""


class Edge(NamedTuple):
    """`lm_costs` are those of the word and class models. A copied word has no features."""

    origin: int
    target: int
    words: Words
    cost: float
    lm_costs: tuple[float, float]
    features: tuple[Features, ...]


class Graph(NamedTuple):
    """Edges in topological order from state 0 to `GOAL`, and those that copy the sentence."""

    edges: list[Edge]
    source: list[Edge]

    def paths(self) -> Iterator[list[Edge]]:
        """Yield the best path through each edge, cheapest first, and no sentence twice."""
        before, into = {0: 0.0}, {}
        for edge in self.edges:
            cost = before[edge.origin] + edge.cost
            if edge.target not in before or cost < before[edge.target]:
                before[edge.target], into[edge.target] = cost, edge
        after, out_of = {GOAL: 0.0}, {}
        through = []
        for edge in reversed(self.edges):
            if edge.target in after:
                cost = edge.cost + after[edge.target]
                through.append((before[edge.origin] + cost, edge))
                if edge.origin not in after or cost < after[edge.origin]:
                    after[edge.origin], out_of[edge.origin] = cost, edge
        used: set[int] = set()
        sentences = set()
        for _, edge in sorted(through, key=lambda pair: pair[0]):
            if id(edge) in used:
                continue
            path = [edge]
            while path[-1].origin:
                path.append(into[path[-1].origin])
            path.reverse()
            while path[-1].target != GOAL:
                path.append(out_of[path[-1].target])
            used.update(map(id, path))
            if (words := words_of(path)) not in sentences:
                sentences.add(words)
                yield path


GOAL = 1


def words_of(path: list[Edge]) -> Words:
    return tuple(word for edge in path for word in edge.words)


def glue(
    words: Words,
    changes: Mapping[Span, Item],
    models: tuple[NgramModel, NgramModel],
    weights: tuple[float, float],
) -> Graph:
    # Place 2n is before word n, and 2n + 1 is there after an insertion, which allows no second.
    moves: dict[int, list[tuple[int, Words, float, tuple[Features, ...]]]] = defaultdict(list)
    last = 2 * len(words) + 2
    for at in range(len(words) + 1):
        for place in (2 * at, 2 * at + 1):
            moves[place].append((2 * at + 2, words[at : at + 1], 0.0, ()))
    for (start, end, new), item in changes.items():
        for place in (2 * start,) if start == end else (2 * start, 2 * start + 1):
            moves[place].append((2 * end + (start == end), new, item.cost, item.features))

    states: list[dict[tuple[object, object], int]] = [{} for _ in range(last)]
    states[0][models[0].start, models[1].start] = 0
    best = [0.0, 0.0]
    graph = Graph([], [])
    unchanged = 0
    for place, reached in enumerate(states):
        ranked = sorted(reached.items(), key=lambda entry: best[entry[1]])
        for rank, (histories, origin) in enumerate(ranked):
            if rank >= BEAM and origin != unchanged:
                continue
            for following, new, cost, features in moves[place]:
                ends = following == last
                one, word_cost = _read(models[0], histories[0], new, ends)
                other, class_cost = _read(models[1], histories[1], new, ends)
                cost += weights[0] * word_cost + weights[1] * class_cost
                target = GOAL if ends else states[following].setdefault((one, other), len(best))
                if target == len(best):
                    best.append(best[origin] + cost)
                best[target] = min(best[target], best[origin] + cost)
                edge = Edge(origin, target, new, cost, (word_cost, class_cost), features)
                graph.edges.append(edge)
                if origin == unchanged and not features:
                    graph.source.append(edge)
                    unchanged = target
    return graph


def _read(model: NgramModel, state: object, words: Words, ends: bool) -> tuple[object, float]:
    total = 0.0
    for word in words:
        name, extra = model.lookup(word)
        state, cost = model.step(state, name)
        total += cost + extra
    return state, total + model.step(state, END)[1] if ends else total
