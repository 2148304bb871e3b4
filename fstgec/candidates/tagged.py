"""Candidates that an edit tagger proposes, weights and prunes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from fstgec.candidates.candidate import Candidate, Features, Offer
from fstgec.candidates.case import first_word, uncapitalised
from fstgec.candidates.kinds import Kinds
from fstgec.candidates.screen import Asked, Screen
from fstgec.candidates.tags import SPELL, WORD, expand
from fstgec.text.diff import Span
from fstgec.text.spacing import plain

type Guess = tuple[int, int, str, float, float]
"""A position, a slot, a tag, its probability, and the probability of any edit in that slot."""


class Tagger(Protocol):
    def tag(self, sentences: Sequence[Sequence[str]], threshold: float) -> list[list[Guess]]: ...


@dataclass(frozen=True)
class TaggedScreen:
    """Keeps the edits whose tags are at least as likely as `threshold`."""

    screen: Screen
    tagger: Tagger
    kinds: Kinds
    threshold: float

    def widened(self, nats: float) -> TaggedScreen:
        return replace(self, threshold=self.threshold * math.exp(-nats / 2))

    def candidates(self, asked: Sequence[Asked], margin: float) -> list[list[Candidate]]:
        """Return each sentence's candidates, in order. `margin` applies to rival spellings."""
        tagged = self.tagger.tag([[*map(plain, words)] for words, _ in asked], self.threshold)
        return [
            self.screen.priced(
                words,
                [*self._edits(words, opens, guesses)],
                [*self._spellings(words, opens, guesses)],
                margin,
            )
            if guesses
            else []
            for (words, opens), guesses in zip(asked, tagged, strict=True)
        ]

    def _edits(
        self, words: tuple[str, ...], opens: bool, guesses: Sequence[Guess]
    ) -> Iterator[tuple[int, Offer]]:
        screen = self.screen
        lowered = uncapitalised(words, screen.lexicon)
        # "needs" is both a plural and a third person, so two tags may stand for one edit.
        shares: defaultdict[Span, float] = defaultdict(float)
        doubts: dict[Span, float] = {}
        for at, slot, tag, probability, doubt in guesses:
            # A fragment is not made into a sentence.
            if opens or (at < len(words) and (at, tag) != (first_word(words), "<capital>")):
                for edit in expand(words, lowered, (at, slot, tag), screen.lexicon):
                    shares[edit] += probability
                    doubts[edit] = max(doubt, doubts.get(edit, 0.0))
        for edit, probability in shares.items():
            if screen.proposer.allows(words, edit):
                start, end, new = edit
                kind = self.kinds.of(words[start:end], new)
                does = "insertion" if start == end else "" if new else "deletion"
                offer = screen.prices.offer(end - start, new, kind)
                features = _features(probability, doubts[edit])
                features += ((f"tagger-{does}", 1.0),) if does else ()
                yield start, screen.prices.extend(offer, *features)

    def _spellings(
        self, words: tuple[str, ...], opens: bool, guesses: Sequence[Guess]
    ) -> Iterator[tuple[int, list[Offer]]]:
        for at, slot, tag, probability, doubt in guesses:
            if (slot, tag) == (WORD, SPELL):
                features = (*_features(probability, doubt), ("tagger-spelling", 1.0))
                offers = self.screen.proposer.spellings(words, at, opens)
                yield at, [self.screen.prices.extend(offer, *features) for offer in offers]


def _features(probability: float, doubt: float) -> Features:
    return ("tagger", -math.log(probability)), ("tagger-keep", math.log(max(1 - doubt, 1e-3)))
