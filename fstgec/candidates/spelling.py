"""What a doubtful word may have been meant as: a near word, or two words."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache

from fstgec.candidates.candidate import Offer, Prices
from fstgec.candidates.distance import distance
from fstgec.candidates.inflection import regularised
from fstgec.candidates.lexicon import COMMON, LISTED, RARE, Lexicon
from fstgec.candidates.near import NearWords
from fstgec.text.tokens import split_words

_NEAREST = 10
_MAX_LETTERS = 24
_PREFIX = re.compile("un|non|in|im|ir|dis|mis|de|re|pre|sub|co|eco|bio|tri|bi")
"""Adding or dropping one of these changes the meaning, not the spelling."""
_SUFFIX = re.compile("i[sz](?:e[sdr]?|ers|ing|ation)|if(?:y|ie[sdr])|less|like|wise|ish")


class Speller:
    """Offers for words that the lexicon lacks or lists as rare. `dictionary` adds the user's."""

    def __init__(self, lexicon: Lexicon, prices: Prices, dictionary: Collection[str]) -> None:
        self._lexicon, self._prices = lexicon, prices
        self._dictionary = {word.lower(): word for word in sorted(dictionary)}
        self.offers = lru_cache(maxsize=1 << 12)(self._offers)

    def is_users(self, word: str) -> bool:
        return word.lower() in self._dictionary

    def likeliest(self, word: str) -> str:
        """Return, in lower case, what a word is one slip away from, if anything."""
        offers = (
            offer for offer in self.offers(word) if dict(offer.features).get("distance", 0) < 1.5
        )
        return next((" ".join(offer.words).lower() for offer in offers), "")

    def _offers(self, word: str) -> tuple[Offer, ...]:
        """Return the offers for a word, in lower case unless they are names."""
        lexicon, lower = self._lexicon, word.lower()
        level = lexicon.level(word)
        if level <= COMMON or self.is_users(word) or not 1 < len(word) <= _MAX_LETTERS:
            return ()
        if self._lacks_capitals(lower):
            return ()
        # A word list alone cannot tell a rare word from a typo, so each doubt has its price.
        doubts = {
            "listed": level <= LISTED,
            "barely_listed": level == RARE,
            "attested": lexicon.log_frequency(word),
            "short": max(0, 6 - len(word)),
            "coined": self._is_coined(lower),
        }
        offers = [
            self._prices.offer(1, [form], "inflection", **doubts)
            for form in regularised(lower, lexicon)
        ]
        offers += [
            self._prices.offer(
                1,
                split_words(near),
                "spelling",
                distance=slips,
                relative_distance=5 * slips / len(word),
                spelling_frequency=self._frequency(near) - 6,
                to_name=not near.islower() and word.islower(),
                evident=slips < 1
                and len(word) > (5 if word.islower() else 6)
                and level > LISTED
                and not doubts["coined"]
                and lexicon.level(near) <= 35,
                **doubts,
            )
            for near, slips in self._near(lower)
            if not _PREFIX.fullmatch(lower.removesuffix(near))
            and not _PREFIX.fullmatch(near.removesuffix(lower))
            and (word.islower() or near.islower() or self._is_famous(near, slips))
        ]
        offers += [self._prices.offer(1, pair, "split", **doubts) for pair in self._halves(lower)]
        return tuple(offers)

    def _is_coined(self, word: str) -> bool:
        """Is this a word joined to an affix or to another word, as new terms are made?"""

        def is_word(part: str, letters: int) -> bool:
            return len(part) >= letters and self._lexicon.level(part) <= 35

        return any(
            (is_word(right, 5) and (_PREFIX.fullmatch(left) or is_word(left, 4)))
            or (_SUFFIX.fullmatch(right) and is_word(left, 4))
            for left, right in ((word[:cut], word[cut:]) for cut in range(2, len(word) - 2))
        )

    def _is_famous(self, name: str, slips: float) -> bool:
        """Names come in many spellings, so one becomes another only if everybody knows that."""
        return slips <= 1 and len(name) > 5 and self._lexicon.entry(name).frequency >= 2000

    def _lacks_capitals(self, word: str) -> bool:
        """Is this a known name or acronym in lower case? A short one may as well be a typo."""
        forms = word.title(), word.upper(), word[0] + word[1:].title()
        entries = map(self._lexicon.entry, forms)
        return len(word) > 4 and any(e.level <= LISTED and e.frequency >= 50 for e in entries)

    def _frequency(self, word: str) -> float:
        """The corpus counts a contraction's two tokens apart."""
        parts = split_words(word) if "'" in word else [word]
        return min(map(self._lexicon.log_frequency, parts)) - (len(parts) - 1)

    def _near(self, word: str) -> list[tuple[str, float]]:
        reach = 1 if len(word) < 4 else 2 if len(word) < 8 else 3
        hits = [
            (steps, self._targets[key]) for steps, key in self._keys.within(word, reach) if steps
        ]
        frequency = self._frequency
        hits.sort(key=lambda hit: 5 * hit[0] - frequency(hit[1]))
        near = [(target, distance(word, target.lower())) for _, target in hits[: 3 * _NEAREST]]
        near.sort(key=lambda hit: 5 * hit[1] - frequency(hit[0]))
        return near[:_NEAREST]

    def _halves(self, word: str) -> Iterator[tuple[str, str]]:
        for cut in range(1, len(word) - 1):
            halves = ("I" if word[:cut] == "i" else word[:cut]), word[cut:]
            entries = [self._lexicon.entry(half) for half in halves]
            # Two nouns run together are more often a term than a slip: ask for a function word.
            is_common = all(entry.level <= 20 for entry in entries)
            if is_common and max(entry.frequency for entry in entries) > self._function_word:
                yield halves

    @cached_property
    def _function_word(self) -> float:
        return self._lexicon.entry("the").frequency / 200

    @cached_property
    def _targets(self) -> dict[str, str]:
        """The words that may be offered: in lower case, and as they are written."""
        return {
            word.lower(): word  # Lower case sorts last, and so wins.
            for word, frequency in self._lexicon.listed(60)
            if word.islower() or (word.istitle() and frequency >= 50)
        } | self._dictionary

    @cached_property
    def _keys(self) -> NearWords:
        return NearWords(self._targets)
