"""Possible edits, and what they cost before any language model has seen them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

OUTSIDE, SYSTEM = "smt", "system"
"""The kinds of edit that come from a lattice, and from the systems that are combined."""
CUSTOM = "custom"
"""The kind of an edit of the user's own E that has no marker to name another."""
DIALECT = "dialect"
"""The kind that enforces a dialect. Its edits say nothing of how well a writer writes."""
SLIPS = frozenset({"article", "inflection", "repeat"})
"""The kinds that mend what is wrong in any context, and that careful writers get wrong too."""
_RULES = frozenset({"agreement", "confusion", "verb-form"})
CHOICES = frozenset(
    "auxiliary comparison determiner noun-number possessive preposition pronoun punctuation run-on "
    "tense word-form word-order wording".split()
)
"""The kinds in which both wordings are often right, so that a careful writer's is to be trusted."""
EVIDENT = "evident", 1.0
"""The feature of an edit of another kind that is as sure as a slip."""

type Features = tuple[tuple[str, float], ...]


class Offer(NamedTuple):
    """`words` may stand for `length` tokens, wherever those occur. `cost` prices the features."""

    length: int
    words: tuple[str, ...]
    kind: str
    features: Features
    cost: float


class Candidate(NamedTuple):
    """An offer at one place in a sentence.

    `cost` prices the features and leaves the penalty of the kind to P. `outlook` is the n-gram
    models' guess at what the edit adds to the cost of the words after it, which guides pruning.
    An insertion or deletion that `chains` may follow another. `base` is the number of the edit
    from outside that this one changes again, if any.
    """

    start: int
    end: int
    words: tuple[str, ...]
    kind: str
    features: Features = ()
    cost: float = 0.0
    outlook: float = 0.0
    chains: bool = False
    base: int = -1

    @property
    def caution(self) -> float:
        """How many times its document's surcharge the edit pays."""
        names = [name for name, _ in self.features]
        if EVIDENT in self.features and "second-edit" not in names:
            return 0.5
        if "past-for-agreement" in names:
            return 0.7
        if self.kind in CHOICES or "second-edit" in names or "often-doubled" in names:
            return 2.4
        if self.kind in SLIPS:
            return 0.5
        return 0.7 if self.kind in _RULES else 1.0


@dataclass(frozen=True)
class Prices:
    """The penalty of each kind of edit and the weight of each feature."""

    penalties: Mapping[str, float]
    features: Mapping[str, float]

    def penalty(self, kind: str) -> float:
        return self.penalties.get(kind, self.penalties["default"])

    def weigh(self, features: Features) -> float:
        return sum(self.features.get(name, 0.0) * value for name, value in features)

    def offer(self, length: int, words: Sequence[str], kind: str, **features: float) -> Offer:
        """Return a priced offer. Underscores in the names of features stand for hyphens."""
        features["length"] = len(words) - length
        named = tuple(
            (name.replace("_", "-"), float(value)) for name, value in features.items() if value
        )
        return Offer(length, tuple(words), kind, named, self.weigh(named))

    def extend(self, offer: Offer, *features: tuple[str, float]) -> Offer:
        """Return an offer with more features."""
        return offer._replace(
            features=offer.features + features, cost=offer.cost + self.weigh(features)
        )


def apply_candidates(words: Sequence[str], chosen: Iterable[Candidate]) -> list[str]:
    """Return a sentence with edits made. They must be in order and not overlap."""
    result: list[str] = []
    at = 0
    for candidate in chosen:
        result += (*words[at : candidate.start], *candidate.words)
        at = candidate.end
    return [*result, *words[at:]]
