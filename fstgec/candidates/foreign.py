"""Passages in other languages, which are told from misspelt English by the lexicon alone."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from fstgec.candidates.lexicon import Lexicon
from fstgec.candidates.spelling import Speller
from fstgec.text.spacing import CLITICS

_EVERYDAY = 35
"""The larger lists have many short words that are commoner in other languages."""
_ATTESTED = 10
"""A corpus of edited English quotes a foreign word this often, and a typo hardly ever."""
_FUNCTION_WORD = 9.5
"""The logarithm of such a word's count."""
_MARKS = frozenset('“”"‘«»„()[]:;—')


def foreign_words(words: Sequence[str], lexicon: Lexicon, speller: Speller) -> Iterator[int]:
    """Yield the places of foreign sentences, quotations and phrases."""

    def is_strange(word: str) -> bool:
        is_letters = word.replace("'", "").isalpha() and word not in CLITICS
        return is_letters and lexicon.level(word.title()) > _EVERYDAY + 15 * (len(word) > 4)

    def is_alien(word: str) -> bool:
        """Is this strange word no slip of an English pen?"""
        is_quoted = lexicon.entry(word).frequency >= _ATTESTED and len(word) < 7
        return not word.isascii() or is_quoted or not speller.likeliest(word)

    def is_english(word: str) -> bool:
        return len(word) > 2 and lexicon.log_frequency(word) > _FUNCTION_WORD

    if sum(map(is_strange, words)) < 2:
        return
    for _, places in groupby(range(len(words)), lambda at: words[at] in _MARKS):
        span = [*places]
        # After the first word a capital marks a name, which belongs to no language.
        own = [words[at].lower() for at in span if words[at].islower() or at == span[0]]
        strange = [*filter(is_strange, own)]
        english = sum(is_english(word) for word in own if word not in strange)
        if len(strange) >= max(2, len(own) / 3, 2 * english + 1):
            is_mostly_strange = not english and len(strange) > max(2, len(own) / 2)
            if is_mostly_strange or 2 * sum(map(is_alien, strange)) > len(strange):
                yield from span
    for is_run, places in groupby(
        range(len(words)), lambda at: words[at].islower() and is_strange(words[at])
    ):
        if is_run and len(run := [*places]) > 1:
            if 2 * sum(is_alien(words[at]) for at in run) > len(run):
                yield from run
