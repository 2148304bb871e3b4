"""Everything that each place in a sentence may become, in the case that the place needs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from fstgec.candidates.candidate import EVIDENT, Offer, Prices
from fstgec.candidates.case import capitalised, first_word, is_capitalised_word, is_plain
from fstgec.candidates.inflection import gerunds, inflections
from fstgec.candidates.lexicon import COMMON, Lexicon
from fstgec.candidates.sets import SHIPPED, Rule, read_word_list
from fstgec.candidates.spelling import Speller
from fstgec.candidates.verbs import disagrees, may_be_two_verbs, needed_forms
from fstgec.text.diff import Span
from fstgec.text.spacing import CLINGS_LEFT, CLINGS_RIGHT, CLITICS, HYPHEN

_BEFORE_VERBS = frozenset("i you he she it we they who which not n't will can would".split())
_BEFORE_NOUNS = frozenset("a an the my your his their our its these those many of every".split())
_SUBJECTS = frozenset("I you he she it we they there this these however therefore thus".split())
_ARTICLES = {"a": False, "an": True, "A": False, "An": True}


class Proposer:
    """Joins the speller, the inflections, the grammars and the slips of the pen."""

    def __init__(
        self, lexicon: Lexicon, prices: Prices, rules: Sequence[Rule], speller: Speller
    ) -> None:
        self._lexicon, self._prices = lexicon, prices
        self._speller = speller
        self._blocked = frozenset(read_word_list(SHIPPED / "never.txt"))
        self._insertions: list[Offer] = []
        self._rules: defaultdict[str, list[tuple[tuple[str, ...], Offer]]] = defaultdict(list)
        for rule in rules:
            if rule.source:
                self._rules[rule.source[0]].append((rule.source, self._rule_offer(rule)))
            else:
                self._insertions.append(self._rule_offer(rule))
        self._inflections = lru_cache(maxsize=1 << 13)(self._polite_inflections)
        self._jargon = lru_cache(maxsize=1)(self._count_jargon)
        self._inserted = lru_cache(maxsize=1 << 12)(self._fitting_insertions)

    def _rule_offer(self, rule: Rule) -> Offer:
        features = {"rule": rule.cost}
        if not rule.source or not rule.target:
            features[f"{rule.kind}-{'deletion' if rule.source else 'insertion'}"] = 1
        elif len(rule.source) == len(rule.target) == 1:
            frequency = self._lexicon.log_frequency
            rise = frequency(rule.target[0]) - frequency(rule.source[0])
            features[f"{rule.kind}-frequency"] = rise
        return self._prices.offer(len(rule.source), rule.target, rule.kind, **features)

    def _is_polite(self, offer: Offer) -> bool:
        return self._blocked.isdisjoint(map(str.lower, offer.words))

    def _polite_inflections(self, word: str, as_verb: bool | None) -> list[Offer]:
        return [*filter(self._is_polite, inflections(word, self._lexicon, self._prices, as_verb))]

    def spellings(self, words: tuple[str, ...], at: int, opens: bool) -> list[Offer]:
        """Return the offers that mend a word which may not exist."""
        word = words[at]
        if not is_plain(word) or (words[at + 1 : at + 2] == ("n't",) and self._contracts(word)):
            return []
        offers = [*filter(self._is_polite, self._speller.offers(word))]
        if not offers:
            return []
        is_first = at == first_word(words)
        if word[0].isupper() or (is_first and opens):
            offers = [offer._replace(words=capitalised(offer.words)) for offer in offers]
        if word[0].isupper():
            # A long word that the corpus never has, one slip from a common one, is seldom a name.
            is_new = len(word) > 6 and not self._lexicon.log_frequency(word)
            doubt = "first-capital" if is_first else "capitalised"
            offers = [
                self._prices.extend(
                    offer, (doubt, 0.3 if is_new and EVIDENT in offer.features else 1.0)
                )
                for offer in offers
            ]
        if jargon := self._jargon(words) - (not self._speller.likeliest(word) and word.islower()):
            offers = [self._prices.extend(offer, ("jargon", min(jargon, 2))) for offer in offers]
        return [offer for offer in offers if self._fits(words, at, offer)]

    def _count_jargon(self, words: tuple[str, ...]) -> int:
        """Count the uncommon words that are no typos. Where there are some, there are more."""
        level, likeliest = self._lexicon.level, self._speller.likeliest
        uncommon = (w for w in words if w.islower() and is_plain(w) and level(w) > COMMON)
        return sum(not likeliest(word) for word in uncommon)

    def others(self, words: tuple[str, ...], at: int, opens: bool) -> list[Offer]:
        """Return all other offers that start at a word."""
        word, before = words[at], words[at - 1] if at else ""
        if HYPHEN in (before, word, *words[at + 1 : at + 2]):
            return []
        is_first = at == first_word(words)
        inserted: list[Offer] = []
        if is_first and is_capitalised_word(word, self._lexicon):
            lowered = (*words[:at], word.lower(), *words[at + 1 :])
            offers = [*self._at_start(lowered, at, opens)]
        elif is_first and opens and word.islower():
            offers = [*self._at_start(words, at, opens)]
        else:
            offers = [*self._replacements(words, at), *self._recased(words, at, is_first)]
            if at < 3 and disagrees(words, at, self._lexicon):
                offers = [self._after_subject(offer, word, at > 1) for offer in offers]
            if is_first:
                # Models expect a capital here, so they would gladly drop any lower-case word.
                offers = [offer for offer in offers if offer.words]
            else:
                inserted = self._inserted(before[-1:].isalnum(), word)
        return [offer for offer in offers if self._fits(words, at, offer)] + inserted

    def _after_subject(self, offer: Offer, verb: str, may_be_dated: bool) -> Offer:
        agrees = offer.kind == "agreement" and offer.words[0].endswith("s") != verb.endswith("s")
        is_mended = agrees or (may_be_dated and offer.kind == "tense")
        return self._prices.extend(offer, EVIDENT, ("own-subject", 1.0)) if is_mended else offer

    def _fitting_insertions(self, after_word: bool, following: str) -> list[Offer]:
        context = "a" if after_word else ".", following
        return [offer for offer in self._insertions if self._fits(context, 1, offer)]

    def allows(self, words: Sequence[str], edit: Span) -> bool:
        """May an edit from a model be made? It leaves numbers, terms and the user's words alone."""
        start, end, new = edit
        for word in {*words[start:end]} - {*new}:
            is_ordinary = is_plain(word) or word in CLINGS_LEFT or word in CLINGS_RIGHT
            if not is_ordinary or self._speller.is_users(word):
                return False
        if not self._blocked.isdisjoint(map(str.lower, {*new} - {*words[start:end]})):
            return False
        spelt = [*words[max(0, start - 1) : start], *new, *words[end : end + 1]]
        return bool(spelt) and all(
            self._contracts(left) if right == "n't" else right not in CLITICS or left.isalnum()
            for left, right in pairwise([""] * (not start) + spelt)
        )

    def _at_start(self, words: tuple[str, ...], at: int, opens: bool) -> Iterator[Offer]:
        """Yield the offers for a first word, given in lower case. The capital stays in front."""
        word = words[at]
        if is_plain(word) and self._lexicon.level(word.title()) <= COMMON:
            if not self._speller.is_users(word):
                yield self._prices.offer(1, [word.title()], "capital")
        for offer in self._replacements(words, at):
            following = words[at + offer.length : at + offer.length + 1]
            if offer.words:
                yield offer._replace(words=capitalised(offer.words))
            elif following and is_plain(following[0]):
                yield offer._replace(length=offer.length + 1, words=capitalised(following))
        for offer in self._insertions if opens and is_plain(word) else ():
            if offer.words[0].isalpha():
                yield offer._replace(length=1, words=capitalised((*offer.words, word)))

    def _replacements(self, words: tuple[str, ...], at: int) -> Iterator[Offer]:
        lexicon, prices = self._lexicon, self._prices
        word, following = words[at], words[at + 1] if at + 1 < len(words) else ""
        before = words[at - 1].lower() if at else ""
        is_doubled = word in (before, following) and is_plain(word)
        if is_doubled and may_be_two_verbs(words, at):
            return
        for source, offer in self._rules.get(word, ()):
            if words[at : at + len(source)] == source and (offer.words or not is_doubled):
                yield offer
        if is_doubled and word == before and lexicon.level(word) <= COMMON:
            yield prices.offer(1, [], "repeat")
        if word == "," and following in _SUBJECTS:
            yield prices.offer(2, [".", following.title()], "run-on")
        if "," in word:
            left, _, right = word.partition(",")
            if all(len(half) > 1 and lexicon.level(half) <= COMMON for half in (left, right)):
                yield prices.offer(1, [left, ",", right], "split")
        if not (word.islower() and is_plain(word)):
            return
        as_verb = True if before in _BEFORE_VERBS else False if before in _BEFORE_NOUNS else None
        needed = needed_forms(words, at, lexicon)
        for offer in self._inflections(word, as_verb):
            yield (
                prices.extend(offer, EVIDENT, ("needed-form", 1.0))
                if offer.words[-1] in needed
                else offer
            )
        if following.islower() and is_plain(following):
            if word == "to":
                yield from filter(self._is_polite, gerunds(following, lexicon, prices))
            if lexicon.entry(word + following).level <= 35:
                yield from filter(self._is_polite, [prices.offer(2, [word + following], "merge")])
            is_single = not is_doubled and following not in words[at + 2 : at + 3]
            if is_single and max(lexicon.level(word), lexicon.level(following)) <= COMMON:
                yield prices.offer(2, [following, word], "word-order")

    def _recased(self, words: tuple[str, ...], at: int, is_first: bool) -> Iterator[Offer]:
        word = words[at]
        if not is_plain(word) or self._speller.is_users(word):
            return
        lower, upper = self._lexicon.entry(word.lower()), self._lexicon.entry(word.title())
        if word.islower():
            if upper.level <= COMMON and upper.frequency > 3 * lower.frequency + 20:
                is_word = lower.level <= COMMON and word != "i"
                yield self._prices.offer(1, [word.title()], "capital", name=1, also_word=is_word)
        elif not is_first and len(word) > 1 and lower.frequency > 3 * upper.frequency:
            neighbours = words[at - 1], *words[at + 1 : at + 2]
            if words[at - 1] == "," or all(word.islower() for word in neighbours):
                yield self._prices.offer(1, [word.lower()], "capital", lower_case=1)

    def _contracts(self, word: str) -> bool:
        return self._lexicon.level(word + "n't") <= COMMON

    def _fits(self, words: Sequence[str], at: int, offer: Offer) -> bool:
        """Rule out what cannot be right beside these neighbours."""
        end, new = at + offer.length, offer.words
        before = words[at - 1] if at else ""
        following = words[end] if end < len(words) else ""
        if not new:
            ends_clause = not following or following in CLINGS_LEFT
            return following not in CLITICS and (before.isalnum() or not ends_clause)
        if not offer.length:
            if following in CLINGS_LEFT or (new[0] in CLINGS_LEFT and not before[-1:].isalnum()):
                return False
        elif new == words[at:end]:
            return False
        elif following == "n't":
            return self._contracts(new[-1])
        elif following in CLITICS and offer.kind not in ("spelling", "capital"):
            return False
        if new[-1] in _ARTICLES:
            vowel = self._lexicon.starts_with_vowel(following) if following else None
            return vowel is _ARTICLES[new[-1]]
        return True
