"""Choosing, with the n-gram models alone, the candidates that are worth an arc of E."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf

from fstgec.candidates.candidate import Candidate, Features, Offer, Prices
from fstgec.candidates.case import first_word
from fstgec.candidates.lexicon import LISTED, Lexicon
from fstgec.candidates.proposer import Proposer
from fstgec.ngram import NgramModel, Reading
from fstgec.text.diff import Span
from fstgec.text.spacing import CLINGS_LEFT, CLINGS_RIGHT, touch

_SPELLINGS = 4
_BUILD_ON = {"agreement", "capital", "noun-number", "tense", "verb-form"}
_PER_WORD = 6
_PER_RUN = 8
"""Words written without a space between them multiply their candidates in T."""
_WORD_SHARE, _CLASS_SHARE = 0.45, 0.45
"""A neural model's cost of an edit, as predicted from those of the two n-gram models."""
_OUTSIDE_OUTLOOK = -3.0
"""Another system's edit often pays off only with its neighbours, so the search waits longer."""
_DISAGREEMENT = 4.0
"""The class model is not asked if it would have to differ this much from the word model."""
_DOUBLED = -1.25
"""A word with more affinity to itself than this is often doubled on purpose, as in "had had"."""

type Asked = tuple[tuple[str, ...], bool]
"""A sentence's words, and whether it is a whole sentence."""
type Proposal = tuple[list[Candidate], Sequence[float]]
"""A sentence's candidates, and if a tagger made them its doubt of each word."""
type Rated = tuple[float, Candidate]


@dataclass(frozen=True)
class Screen:
    """Keeps an offer if the whole system is expected to reject it by less than a margin."""

    proposer: Proposer
    prices: Prices
    lexicon: Lexicon
    words: NgramModel
    classes: NgramModel
    ngram_weight: float
    neural_weight: float

    def candidates(self, asked: Sequence[Asked], margin: float) -> list[Proposal]:
        """Return each sentence's candidates, in order. No two make the same change."""
        return [(self._screened(words, opens, margin), ()) for words, opens in asked]

    def priced(
        self,
        words: tuple[str, ...],
        edits: Sequence[tuple[int, Offer]],
        spellings: Mapping[int, list[Offer]],
        margin: float,
    ) -> list[Candidate]:
        """Return a tagger's offers as candidates, with the spellings near each word's best."""
        readings = Reading(self.words, words), Reading(self.classes, words)
        rated = []
        for at in dict(edits):
            offers = [offer for start, offer in edits if start == at]
            rated += self._rate(readings, words, at, offers, inf)
        for at, offers in spellings.items():
            best = self._rate(readings, words, at, offers, inf)[:_SPELLINGS]
            rated += [pair for pair in best if pair[0] < min(best[0][0], margin) + margin]
        return sorted(each._replace(chains=True) for each in self._distinct(words, rated))

    def outside(self, words: Sequence[str], kind: str) -> Callable[[Span, Features], Candidate]:
        """Return what makes candidates of another system's edits, given their own features."""
        readings = Reading(self.words, words), Reading(self.classes, words)
        rarity = self.words.rarity

        def candidate(edit: Span, own: Features) -> Candidate:
            start, end, new = edit
            length = float(len(new) - (end - start))
            by_word, by_class = (sum(reading.change(start, end, new)) for reading in readings)
            features = (
                *own,
                *((name, length) for name in ("length", f"{kind}-length")),
                # These let tuning trust the n-gram models less here than on E's candidates.
                (f"{kind}-words", by_word),
                *((name, by_class) for name in ("classes", f"{kind}-classes")),
                ("rarity", rarity(new) - rarity(words[start:end])),
            )
            features = tuple(feature for feature in features if feature[1])
            cost = self.prices.weigh(features)
            return Candidate(start, end, new, kind, features, cost, _OUTSIDE_OUTLOOK)

        return candidate

    def _screened(self, words: tuple[str, ...], opens: bool, margin: float) -> list[Candidate]:
        rated: list[Rated] = []
        readings = Reading(self.words, words), Reading(self.classes, words)
        respelt: dict[int, Candidate] = {}
        for at in range(len(words)):
            if offers := self.proposer.spellings(words, at, opens):
                # The n-gram models know neither word well, so the neural ones get more say.
                wide = margin * (1 + self.neural_weight)
                best = self._rate(readings, words, at, offers, wide)[:_SPELLINGS]
                rated += best
                if best and best[0][0] < 0 and len(best[0][1].words) == 1:
                    respelt[at] = best[0][1]
        if respelt:
            words = tuple(
                respelt[at].words[0] if at in respelt else w for at, w in enumerate(words)
            )
            readings = Reading(self.words, words), Reading(self.classes, words)
        for at in range(len(words)):
            offers = self.proposer.others(words, at, opens)
            for estimate, found in self._rate(readings, words, at, offers, margin)[:_PER_WORD]:
                bases = [respelt[i] for i in range(found.start, found.end) if i in respelt]
                if not bases:
                    rated.append((estimate, found))
                elif found.kind in _BUILD_ON and found.end - found.start == len(found.words) == 1:
                    rated.append((estimate, self._built_on(bases[0], found)))
        return sorted(self._distinct(words, rated))

    def _rate(
        self,
        readings: tuple[Reading, Reading],
        words: Sequence[str],
        at: int,
        offers: Sequence[Offer],
        margin: float,
    ) -> list[Rated]:
        """Return the offers within the margin, best first."""
        word_change, class_change = readings[0].change, readings[1].change
        penalty = self.prices.penalty
        class_price = self.prices.features["classes"]
        word_weight = self.ngram_weight + _WORD_SHARE * self.neural_weight
        class_weight = class_price + _CLASS_SHARE * self.neural_weight
        room = margin + class_weight * _DISAGREEMENT
        per_nat = 1 / max(word_weight + class_weight / 2, 1e-9)
        rated = []
        for length, new, kind, features, cost in offers:
            end = at + length
            estimate = penalty(kind) + cost
            limit = (room - estimate) * per_nat
            word_own, word_after = word_change(at, end, new, limit)
            if (by_word := word_own + word_after) > limit:
                continue
            estimate += word_weight * by_word
            class_own, class_after = class_change(at, end, new)
            by_class = class_own + class_after
            estimate += class_weight * by_class
            if estimate < margin:
                context = self._context(words, at, end)
                if kind == "tense" and new:
                    context += self._tense_clash(words, at, new[0])
                    # A past tense agrees with any subject, so it takes credit for mending that.
                    rivals = (offer for offer in offers if offer.kind == "agreement")
                    if ("lone-past", 1.0) in context:
                        if any(sum(word_change(at, at + o.length, o.words)) < 0 for o in rivals):
                            context += (("past-for-agreement", 1.0),)
                if kind == "repeat" and self.words.affinity(words[at], words[at]) > _DOUBLED:
                    context += (("often-doubled", 1.0),)
                if rarity := self.words.rarity(new) - self.words.rarity(words[at:end]):
                    context += (("rarity", rarity),)
                price = self.prices.weigh(context)
                estimate += price - self.ngram_weight * rarity
                cost += price + class_price * by_class
                outlook = _WORD_SHARE * word_after + _CLASS_SHARE * class_after
                features = (*features, *context, ("classes", by_class))
                rated.append((estimate, Candidate(at, end, new, kind, features, cost, outlook)))
        return sorted(pair for pair in rated if pair[0] < margin)

    def _context(self, words: Sequence[str], start: int, end: int) -> Features:
        """Models judge poorly beside names and strange tokens."""
        features = []
        for at in (start - 1, end):
            word = words[at] if 0 <= at < len(words) else "."
            if word in CLINGS_LEFT or word in CLINGS_RIGHT:
                continue
            if word[0].isupper() and word != "I" and at != first_word(words):
                features.append(("beside-name", 1.0))
            elif self.lexicon.level(word) > LISTED:
                features.append(("beside-unknown", 1.0))
        return tuple(features)

    def _tense_clash(self, words: Sequence[str], at: int, new: str) -> Features:
        """Models favour the tense of their corpus, whatever the rest of the sentence is in."""
        is_past = self.lexicon.is_past
        elsewhere = any(is_past(word) for place, word in enumerate(words) if place != at)
        if is_past(new.lower()) == elsewhere:
            return ()
        return (("lone-present" if elsewhere else "lone-past", 1.0),)

    def _built_on(self, spelling: Candidate, other: Candidate) -> Candidate:
        """Return the edit that respells a word and then changes it again."""
        second = (("second-edit", 1.0),)
        classes = tuple(feature for feature in other.features if feature[0] == "classes")
        return spelling._replace(
            words=other.words,
            features=spelling.features + second + classes,
            cost=spelling.cost + self.prices.weigh(second + classes),
            outlook=spelling.outlook + other.outlook,
        )

    def _distinct(self, words: Sequence[str], rated: list[Rated]) -> Iterator[Candidate]:
        """Yield the cheapest way to make each change, and a limited number in each run."""
        cheapest: dict[tuple[object, ...], tuple[float, Rated]] = {}
        for pair in rated:
            price = self.prices.penalty(pair[1].kind) + pair[1].cost
            if pair[1][:3] not in cheapest or price < cheapest[pair[1][:3]][0]:
                cheapest[pair[1][:3]] = price, pair
        runs = [0]
        for left, right in zip(words, [*words[1:], "."], strict=False):
            runs.append(runs[-1] + (not touch(left, right)))
        taken = [0] * len(runs)
        for _, candidate in sorted(pair for _, pair in cheapest.values()):
            taken[runs[candidate.start]] += 1
            if taken[runs[candidate.start]] <= _PER_RUN:
                yield candidate
