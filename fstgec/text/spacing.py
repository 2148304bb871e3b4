"""Where white space stands between words.

A *word* is a token in normal form. Straight quotes do not say which side they cling to, so in
normal form an opening quote is curly and a closing one straight; a hyphen that joins its
neighbours is U+2010, and a free-standing one is ASCII.
"""

from collections.abc import Sequence

OPEN_DOUBLE, OPEN_SINGLE, HYPHEN = "“", "‘", "‐"
CLITICS = frozenset({"n't", "'s", "'re", "'ve", "'ll", "'d", "'m"})
_JOINERS = {HYPHEN, "—", "–"}
CLINGS_LEFT = frozenset({*".,;:!?)]}%'\"…»", "...", *CLITICS, *map(str.upper, CLITICS), *_JOINERS})
CLINGS_RIGHT = frozenset({*"([{$£€«", OPEN_DOUBLE, OPEN_SINGLE, *_JOINERS})
_PLAIN = {OPEN_DOUBLE: '"', OPEN_SINGLE: "'", HYPHEN: "-"}


def plain(word: str) -> str:
    """Return a word as it is typed, without the hint of its side."""
    return _PLAIN.get(word, word)


def touch(left: str, right: str) -> bool:
    """Are these neighbours written without a space?"""
    return right in CLINGS_LEFT or left in CLINGS_RIGHT


def detokenize(words: Sequence[str]) -> str:
    """Return words as running text: `do n't .` is `don't.`."""
    return "".join(
        plain(word) if not at or touch(words[at - 1], word) else " " + plain(word)
        for at, word in enumerate(words)
    )
