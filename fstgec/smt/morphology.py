"""Words as stem + suffix, so that a rule learnt on "like" applies to "hate".

A suffix names a place in a paradigm, such as `+verb.third`. The lexicon joins it to a stem, so
"hates", "tries" and "has" all have the same one.
"""

from functools import lru_cache
from typing import NamedTuple

from fstgec.candidates.lexicon import Lexicon

_MIN_SHARE = 0.01
"""A word's other forms must be this common beside it: "can" is hardly ever the stem of "cans"."""


class Split(NamedTuple):
    """A word's own suffix, and the word that its stem makes with each suffix."""

    suffix: str
    forms: dict[str, str]


class Morphology:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.splits = lru_cache(maxsize=1 << 16)(self._splits)

    def _splits(self, word: str) -> tuple[Split, ...]:
        """Return at most one split for each part of speech."""
        lower, entry = word[:1].lower() + word[1:], self.lexicon.entry
        found: dict[str, Split] = {}
        for part_of_speech, cells in self.lexicon.paradigms(lower):
            others = {form for _, form in cells} - {lower}
            if sum(entry(form).frequency for form in others) <= _MIN_SHARE * entry(lower).frequency:
                continue
            own = next(tag for tag, form in cells if form == lower)
            # Of two forms with one tag, the later wins: the commoner, unless it is the base again.
            ranked = sorted(cells, key=lambda c: (c[1] != cells[0][1], entry(c[1]).frequency))
            forms = {
                f"+{part_of_speech}.{tag}": form if word == lower else form.capitalize()
                for tag, form in ranked
            }
            suffix = f"+{part_of_speech}.{own}"
            found.setdefault(part_of_speech, Split(suffix, forms | {suffix: word}))
        return tuple(found.values())

    def changes(self, old: str, new: str) -> list[tuple[str, str]]:
        """Return the changes of suffix that turn one word into another."""
        return [
            (split.suffix, suffix)
            for split in self.splits(old)
            if (suffix := next((key for key, form in split.forms.items() if form == new), None))
        ]
