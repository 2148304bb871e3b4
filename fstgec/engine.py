"""The way of a batch of sentences: candidates, the cascade, the search."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from typing import NamedTuple

from pynini import Fst

from fstgec.candidates.candidate import OUTSIDE, SYSTEM, Candidate, apply_candidates
from fstgec.candidates.guard import BARRED, Guard
from fstgec.candidates.on_top import on_top
from fstgec.candidates.screen import Screen
from fstgec.candidates.tagged import TaggedScreen
from fstgec.config import LatticeSettings
from fstgec.decode.lattice import Arc, Lattice, without_tail
from fstgec.decode.search import Limits, Member, rescore
from fstgec.fst.cascade import SearchSpace
from fstgec.fst.custom import Constraint, OwnEdits
from fstgec.fst.flatten import flatten
from fstgec.fst.graph import Graph
from fstgec.fst.subwords import Subwords
from fstgec.fst.votes import vote_graph
from fstgec.outside import Guided
from fstgec.text.sentences import Sentence
from fstgec.workers import ordered_map

_ONLY_THE_SOURCE = Lattice([[Arc(1, 0.0)], []])


type Translate = Callable[[Sequence[Sequence[str]]], Iterable[Fst]]
"""Makes the I of each sentence's words."""


class Surcharge(NamedTuple):
    """What a document adds to each edit's cost: `flat`, and `cautious` times the edit's caution."""

    flat: float = 0.0
    cautious: float = 0.0


class Searched(NamedTuple):
    """A sentence with its scored alternatives. The lattice's edits index `candidates`."""

    sentence: Sentence
    graph: Graph
    candidates: Sequence[Candidate]
    lattice: Lattice = _ONLY_THE_SOURCE
    doubts: Sequence[float] = ()

    def surcharges(self, nats: Surcharge) -> list[float]:
        """Return each candidate's part of a surcharge. Edits that the user brought pay none."""
        free = (OUTSIDE, SYSTEM) if isinstance(self.sentence, Guided) else ()
        return [
            0.0 if each.kind in free else nats.flat + nats.cautious * each.caution
            for each in self.candidates
        ]


class Load(NamedTuple):
    """The words in a batch, and the processes that share the batches.

    Members on a GPU, and the user's own, stay in the main process, which the workers then feed.
    """

    batch: int
    workers: int
    forks_members: bool


@dataclass(frozen=True)
class Engine:
    """Scores sentences' corrections. It knows nothing of the documents they come from."""

    screen: Screen
    guard: Guard
    margin: float
    members: Sequence[Member]
    subwords: Sequence[Subwords]
    limits: Limits
    outside: LatticeSettings
    load: Load
    tagged: TaggedScreen | None = None
    translate: Translate | None = None
    proposes: bool = True
    own_edits: Sequence[OwnEdits] = ()
    constraint: Constraint | None = None

    def widened(self, nats: float) -> Engine:
        """Return an engine that also keeps what falls this much further behind."""
        beam = self.limits.beam + round(2 * nats)
        limits = replace(self.limits, margin=self.limits.margin + nats, beam=beam)
        tagged = self.tagged and self.tagged.widened(nats)
        return replace(self, margin=self.margin + nats, limits=limits, tagged=tagged)

    def lattice_graph(self, lattice: Fst, words: Sequence[str]) -> Graph:
        from fstgec.fst.external import lattice_graph

        return lattice_graph(
            lattice, words, self.screen, self.outside.density, self.outside.missing
        )

    def vote_graph(self, words: Sequence[str], outputs: Sequence[Sequence[str]]) -> Graph:
        return vote_graph(words, outputs, self.screen)

    def propose(self, sentences: Sequence[Sentence]) -> list[Searched]:
        """Return sentences with their graphs and candidates, not yet scored."""
        sentences = [s if isinstance(s, Guided) else self.guard.fenced(s) for s in sentences]
        graphs = [*self._graphs(sentences)]
        asked = []
        for sentence, graph in zip(sentences, graphs, strict=True):
            if graph.is_open:
                asked.append((sentence.words, sentence.opens))
            if graph.best:
                best = apply_candidates(sentence.words, (graph.edits[n] for n in graph.best))
                asked.append(((*best,), sentence.opens))
        proposer = self.tagged or self.screen
        answers = (
            iter(proposer.candidates(asked, self.margin)) if self.proposes else repeat(([], ()))
        )
        found = []
        for sentence, graph in zip(sentences, graphs, strict=True):
            own, doubts = next(answers) if graph.is_open else ([], ())
            own = self.guard.allowed(sentence, own) if graph.is_open else []
            if graph.is_open and graph.edits:
                further, prices = next(answers)[0] if graph.best else [], self.screen.prices
                own = on_top(sentence.words, own, graph.edits, graph.best, further, prices)
            candidates = [*graph.edits, *own]
            if graph.edits and not isinstance(sentence, Guided):
                candidates = self.guard.barred(sentence, candidates, self.screen.proposer.allows)
                graph = replace(graph, edits=candidates[: len(graph.edits)])
            found.append(self._customised(Searched(sentence, graph, candidates, doubts=doubts)))
        return found

    def _customised(self, searched: Searched) -> Searched:
        """Add the user's own candidates, and rule out those that the user's function refuses."""
        if not self.own_edits and not callable(self.constraint):
            return searched
        sentence, graph, candidates = searched[:3]
        added = [each for edits in self.own_edits for each in edits.candidates(sentence)]
        others = [*candidates[len(graph.edits) :], *(added if graph.is_open else ())]
        others = sorted({(*each[:3], each.base): each for each in others}.values())
        if callable(allows := self.constraint):
            others = [each for each in others if allows(sentence.words, each)]
            edits = [
                e if allows(sentence.words, e) else e._replace(cost=BARRED) for e in graph.edits
            ]
            graph = replace(graph, edits=edits)
        return searched._replace(graph=graph, candidates=[*graph.edits, *others])

    def _graphs(self, sentences: Sequence[Sentence]) -> Iterator[Graph]:
        own = [each.words for each in sentences if not isinstance(each, Guided)]
        lattices = iter(self.translate(own) if self.translate else ())
        for sentence in sentences:
            if isinstance(sentence, Guided):
                yield sentence.graph
            elif self.translate:
                yield self.lattice_graph(next(lattices), sentence.words)
            else:
                yield Graph.chain(len(sentence.tokens))

    def space(self, searched: Searched, surcharge: Surcharge = Surcharge()) -> SearchSpace:  # noqa: B008
        screen, graph, candidates = self.screen, searched.graph, searched.candidates
        if any(surcharge):
            priced = zip(candidates, searched.surcharges(surcharge), strict=True)
            candidates = [each._replace(cost=each.cost + more) for each, more in priced]
            graph = replace(graph, edits=candidates[: len(graph.edits)])
        return SearchSpace(
            searched.sentence.words,
            graph,
            candidates,
            screen.prices.penalty,
            screen.words,
            screen.ngram_weight,
            self.subwords,
            self.constraint if isinstance(self.constraint, Fst) else None,
        )

    def search(self, sentences: Sequence[Sentence], need_costs: bool = False) -> list[Searched]:
        """Search a batch. Unless its cost is needed, a sentence with no candidate is not scored."""
        return self.rescored(self.composed(sentences, need_costs))

    def composed(self, sentences: Sequence[Sentence], need_costs: bool = False) -> list[Searched]:
        """Return sentences with the lattices that the members have yet to score."""
        found = self.propose(sentences)
        for at, each in enumerate(found):
            if each.candidates or need_costs:
                lattice = flatten(self.space(each))
                if self.members and not need_costs and not self.limits.exact:
                    lattice = without_tail(lattice, self.limits.window)
                found[at] = each._replace(lattice=lattice)
        return found

    def rescored(self, composed: list[Searched]) -> list[Searched]:
        if not self.members:
            return composed
        unscored = [each.lattice for each in composed if each.lattice.positions]
        scored = iter(rescore(unscored, self.members, self.limits))
        return [
            each._replace(lattice=next(scored)) if each.lattice.positions else each
            for each in composed
        ]

    def stream(
        self, batches: Iterable[Sequence[Sentence]], need_costs: bool
    ) -> Iterator[list[Searched]]:
        """Search batches in order, in several processes if there are several."""
        step = self.search if self.load.forks_members else self.composed
        found = ordered_map(partial(step, need_costs=need_costs), batches, self.load.workers)
        return found if self.load.forks_members else map(self.rescored, found)
