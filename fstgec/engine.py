"""The way of a batch of sentences: candidates, the cascade, the search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fstgec.candidates.candidate import Candidate
from fstgec.candidates.screen import Screen
from fstgec.decode.lattice import Arc, Lattice
from fstgec.decode.search import Limits, Member, rescore
from fstgec.fst.cascade import SearchSpace
from fstgec.fst.flatten import flatten
from fstgec.fst.subwords import Subwords
from fstgec.text.sentences import Sentence

_ONLY_THE_SOURCE = Lattice([[Arc(1, 0.0)], []])


class Searched(NamedTuple):
    """A sentence with its scored alternatives. The lattice's edits index `candidates`."""

    sentence: Sentence
    candidates: Sequence[Candidate]
    lattice: Lattice


@dataclass(frozen=True)
class Engine:
    """Scores sentences' corrections. It knows nothing of the documents they come from."""

    screen: Screen
    margin: float
    members: Sequence[Member]
    subwords: Sequence[Subwords]
    limits: Limits

    def widened(self, nats: float) -> Engine:
        """Return an engine that also keeps what falls this much further behind."""
        beam = self.limits.beam + round(2 * nats)
        limits = replace(self.limits, margin=self.limits.margin + nats, beam=beam)
        return replace(self, margin=self.margin + nats, limits=limits)

    def candidates(self, sentence: Sentence) -> list[Candidate]:
        return self.screen.candidates(sentence.words, sentence.opens, self.margin)

    def space(
        self, sentence: Sentence, candidates: Sequence[Candidate], surcharge: float = 0.0
    ) -> SearchSpace:
        screen = self.screen
        return SearchSpace(
            sentence.words,
            candidates,
            lambda kind: screen.prices.penalty(kind) + surcharge,
            screen.words,
            screen.ngram_weight,
            self.subwords,
        )

    def search(self, sentences: Sequence[Sentence], need_costs: bool = False) -> list[Searched]:
        """Search a batch. Unless its cost is needed, a sentence with no candidate is not scored."""
        found = [Searched(each, self.candidates(each), _ONLY_THE_SOURCE) for each in sentences]
        open_cases = [at for at, each in enumerate(found) if each.candidates or need_costs]
        lattices = [flatten(self.space(*found[at][:2])) for at in open_cases]
        if self.members:
            lattices = rescore(lattices, self.members, self.limits)
        for at, lattice in zip(open_cases, lattices, strict=True):
            found[at] = found[at]._replace(lattice=lattice)
        return found
