"""Naming an edit that no grammar proposed."""

from collections.abc import Sequence
from functools import lru_cache

from fstgec.candidates.candidate import Prices
from fstgec.candidates.inflection import inflections
from fstgec.candidates.lexicon import COMMON, Lexicon
from fstgec.candidates.sets import Rule
from fstgec.text.diff import differences

type Words = tuple[str, ...]


class Kinds:
    """Gives an edit the kind that the grammars and the lexicon would have given it."""

    def __init__(self, lexicon: Lexicon, prices: Prices, rules: Sequence[Rule]) -> None:
        self._lexicon, self._prices = lexicon, prices
        self._rules = {(rule.source, rule.target): rule.kind for rule in reversed(rules)}
        self._closed = {
            word: rule.kind
            for rule in reversed(rules)
            if rule.kind in ("determiner", "preposition", "pronoun", "auxiliary")
            for word in rule.source + rule.target
        }
        self.of = lru_cache(maxsize=1 << 14)(self._of)

    def _of(self, old: Words, new: Words) -> str:
        old, new = tuple(map(str.lower, old)), tuple(map(str.lower, new))
        if old == new:
            return "capital"
        if sorted(old) == sorted(new):
            return "word-order"
        if "".join(old) == "".join(new).replace("-", ""):
            return "merge" if len(old) > len(new) else "split"
        start, end, changed = differences(old, new)[0]
        old, new = old[start:end], changed
        if not any(map(str.isalnum, "".join(old + new))):
            return "run-on" if old and new == (".",) else "punctuation"
        if kind := self._rules.get((old, new)):
            return kind
        if len(old) == 1:
            for offer in inflections(old[0], self._lexicon, self._prices, None):
                if offer.words == new:
                    return offer.kind
            if new and self._lexicon.level(old[0]) > COMMON:
                return "spelling"
        kinds = {self._closed.get(word, "wording") for word in old + new}
        return kinds.pop() if len(kinds) == 1 else "wording"
