"""Capitals, and which of them a word has only for its place in the sentence."""

from collections.abc import Sequence

from fstgec.candidates.lexicon import COMMON, Lexicon
from fstgec.text.diff import Span
from fstgec.text.spacing import CLINGS_RIGHT

STOPS = frozenset(".!?")


def is_plain(word: str) -> bool:
    """Is this an ordinary word, and not a number, an acronym, an identifier or a foreign one?"""
    return word.isascii() and word.isalpha() and (len(word) == 1 or word[1:].islower())


def capitalised(words: tuple[str, ...]) -> tuple[str, ...]:
    return (words[0][0].upper() + words[0][1:], *words[1:])


def first_word(words: Sequence[str]) -> int:
    """Return where a sentence's first word is, past any opening quote or bracket."""
    for at, word in enumerate(words):
        if word not in CLINGS_RIGHT:
            return at
    return 0


def is_capitalised_word(word: str, lexicon: Lexicon) -> bool:
    """Would this word have its capital only for starting a sentence?"""
    lower, upper = lexicon.entry(word.lower()), lexicon.entry(word)
    is_name = upper.level <= COMMON and upper.frequency > lower.frequency
    return is_plain(word) and not word.islower() and lower.level <= COMMON and not is_name


def starts_sentence(words: Sequence[str], at: int) -> bool:
    return at == first_word(words) or (at > 0 and words[at - 1] in STOPS)


def uncapitalised(words: Sequence[str], lexicon: Lexicon) -> list[str]:
    """Return words without the capitals that only start a sentence."""
    lowered = [*words]
    for at in (first_word(words), *(at + 1 for at, word in enumerate(words) if word in STOPS)):
        if at < len(words) and is_capitalised_word(words[at], lexicon):
            lowered[at] = words[at].lower()
    return lowered


def recased(words: Sequence[str], lowered: Sequence[str], edit: Span) -> Span:
    """Return an edit of `lowered` as one of `words`, with the changes of case that it entails."""
    start, end, new = edit
    at_start = start < len(words) and starts_sentence(words, start)
    at_start = at_start and (start == end or not words[start].islower())
    if end < len(words) and is_plain(words[end]):
        opens = new[-1] in STOPS if new else at_start
        opened = starts_sentence(words, end)
        if opens and words[end].islower():
            end, new = end + 1, (*new, words[end].title())
        elif opened and not opens and lowered[end] != words[end]:
            end, new = end + 1, (*new, lowered[end])
    return Span(start, end, capitalised(new) if at_start and new else new)
