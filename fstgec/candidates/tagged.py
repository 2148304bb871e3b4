"""Candidates that an edit tagger proposes, weights and prunes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from fstgec.candidates.candidate import EVIDENT, SLIPS, Features, Offer
from fstgec.candidates.case import first_word, is_plain, uncapitalised
from fstgec.candidates.kinds import Kinds
from fstgec.candidates.lexicon import COMMON
from fstgec.candidates.screen import Asked, Proposal, Screen
from fstgec.candidates.tags import SPELL, WORD, expand
from fstgec.ngram import Reading
from fstgec.text.diff import Span, likeness
from fstgec.text.spacing import plain

_OVERLOOKED = 0.02
"""The probability of a tag that fell below the threshold."""
_CLEAR = 5.0
"""The n-gram model's gain, in nats, that settles a confusion of two words."""

type Guess = tuple[int, int, str, float, float]
"""A position, a slot, a tag, its probability, and the probability of any edit in that slot."""


class Tagger(Protocol):
    def tag(
        self, sentences: Sequence[Sequence[str]], threshold: float
    ) -> list[tuple[list[Guess], list[float]]]: ...


@dataclass(frozen=True)
class TaggedScreen:
    """Keeps the edits whose tags are at least as likely as `threshold`."""

    screen: Screen
    tagger: Tagger
    kinds: Kinds
    threshold: float

    def widened(self, nats: float) -> TaggedScreen:
        return replace(self, threshold=self.threshold * math.exp(-nats / 2))

    def candidates(self, asked: Sequence[Asked], margin: float) -> list[Proposal]:
        """Return each sentence's candidates, in order. `margin` applies to rival spellings."""
        tagged = self.tagger.tag([[*map(plain, words)] for words, _ in asked], self.threshold)
        found: list[Proposal] = []
        for (words, opens), (guesses, doubts) in zip(asked, tagged, strict=True):
            spellings = dict(self._spellings(words, opens, guesses))
            edits = [
                (at, offer)
                for at, offer in self._edits(words, opens, guesses)
                if at not in spellings or offer.length != 1 or self._respells(words[at], offer)
            ]
            is_clean = not edits and not spellings
            own = [] if is_clean else self.screen.priced(words, edits, spellings, margin)
            found.append((own, doubts))
        return found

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
                if kind == "wording":
                    features += (("tagger-loss", self._loss(words[start:end], new)),)
                yield start, screen.prices.extend(offer, *features)
        yield from self._untagged(words, opens)

    def _untagged(self, words: tuple[str, ...], opens: bool) -> Iterator[tuple[int, Offer]]:
        """Yield the slips that the grammars are sure of. Learners' texts have few of them."""
        screen, change = self.screen, Reading(self.screen.words, words).change
        for at in range(len(words)):
            for offer in screen.proposer.others(words, at, opens):
                if offer.kind in SLIPS or (EVIDENT in offer.features and offer.kind != "tense"):
                    yield at, screen.prices.extend(offer, *_features(0.75, 0.75))
                elif offer.kind == "confusion":
                    if sum(change(at, at + offer.length, offer.words)) < -_CLEAR:
                        yield at, screen.prices.extend(offer, *_features(0.4, 0.4))

    def _respells(self, word: str, offer: Offer) -> bool:
        """The tagger reads a misspelt word poorly, and makes it a name or any word that fits."""
        exists = all(
            self.screen.lexicon.level(new) <= COMMON for new in offer.words if is_plain(new)
        )
        return exists and likeness(word, "".join(offer.words)) > 0.7

    def _loss(self, old: Sequence[str], new: Sequence[str]) -> float:
        """Language models gain most by dropping a rare word, which is the one that says most."""
        frequency = self.screen.lexicon.log_frequency
        dropped = (word for word in old if word not in new)
        return sum(max(0.0, frequency("the") - 3 - frequency(word)) for word in dropped)

    def _spellings(
        self, words: tuple[str, ...], opens: bool, guesses: Sequence[Guess]
    ) -> Iterator[tuple[int, list[Offer]]]:
        """Yield the speller's offers, also for the words that the tagger overlooks."""
        doubts = {at: doubt for at, slot, _, _, doubt in guesses if slot == WORD}
        shares = {at: share for at, slot, tag, share, _ in guesses if (slot, tag) == (WORD, SPELL)}
        for at in range(len(words)):
            if offers := self.screen.proposer.spellings(words, at, opens):
                features = _features(shares.get(at, _OVERLOOKED), doubts.get(at, _OVERLOOKED))
                features += (("tagger-spelling", 1.0),)
                yield at, [self.screen.prices.extend(offer, *features) for offer in offers]


def _features(probability: float, doubt: float) -> Features:
    return ("tagger", -math.log(probability)), ("tagger-keep", math.log(max(1 - doubt, 1e-3)))
