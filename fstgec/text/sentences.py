"""Sentences of plain text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import groupby
from operator import itemgetter

from fstgec.text.spacing import CLINGS_LEFT
from fstgec.text.tokens import TITLES, Token, read_tokens, tokenize

MAX_TOKENS = 128
MAX_BYTES = 800
"""A longer sentence is corrected in parts, which keeps time linear and fits every model."""

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MARKER = re.compile(r"[\s\ufeff]*(?:[-*+•‣◦–—]|\(?(?:\d{1,2}|[a-z])[.)])[ \t]+")
_QUOTING = re.compile(r"[\s\ufeff]*(?:>[ \t]*)+")
_STOPS = frozenset({".", "!", "?", "..."})
_AFTER_STOP = _STOPS | set("\"')]»")


@dataclass(frozen=True, slots=True)
class Sentence:
    """A run of tokens that is corrected as a unit.

    `opens` is true of a whole sentence, which should start with a capital, and false of a
    heading, a list item or the later part of a long sentence. A heading, item or cell without a
    full stop `is_fragment`.

    The tokens in `fixed` never change, and those also in `opaque` stand for what is not prose.
    `seams` has the tokens with markup before them, each with where a word may go in that gap.
    """

    tokens: tuple[Token, ...]
    opens: bool
    _: KW_ONLY
    is_fragment: bool = False
    fixed: frozenset[int] = frozenset()
    opaque: frozenset[int] = frozenset()
    seams: Mapping[int, int | None] = field(default_factory=dict)

    def permits(self, start: int, end: int, words: Sequence[str]) -> bool:
        """Can these tokens become those words without touching what is fixed, or any markup?"""
        seams = self.seams
        if start == end:
            is_beside_opaque = start in self.opaque or start - 1 in self.opaque
            return not is_beside_opaque and seams.get(start, 0) is not None
        if any(at in self.fixed or (at > start and at in seams) for at in range(start, end)):
            return False
        # A deleted word takes a space with it, so one side must have a bare one.
        is_bare = (start > 0 and start not in seams) or (
            end < len(self.tokens) and end not in seams
        )
        return bool(words) or is_bare

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(token.word for token in self.tokens)


def line_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each line starts and ends, its line end included."""
    return (line.span() for line in _LINE.finditer(text))


def tokenized_sentences(text: str) -> Iterator[Sentence]:
    """Yield the sentences of a text that has one tokenised sentence on each line."""
    for start, end in line_spans(text):
        yield from _parts(read_tokens(text, start, end), may_open=True)


def whole_sentence(tokens: Sequence[Token]) -> Sentence:
    """Return tokens as one sentence, however many they are."""
    return Sentence(tuple(tokens), any(token.word in _STOPS for token in tokens[-3:]))


def prose_sentences(text: str, is_word: Callable[[str], bool]) -> Iterator[Sentence]:
    """Yield the sentences of ordinary prose. `is_word` tells words from abbreviations."""
    for (_, is_item), lines in groupby(_lines(text), itemgetter(0)):
        yield from split_sentences((t for _, line in lines for t in line), not is_item, is_word)


def split_sentences(
    block: Iterable[Token], may_open: bool, is_word: Callable[[str], bool]
) -> Iterator[Sentence]:
    """Yield the sentences of one paragraph, or of a heading or item if not `may_open`."""
    tokens: list[Token] = []
    for token in block:
        if tokens and _ends_before(tokens, token, is_word):
            yield from _parts(tokens, may_open)
            tokens, may_open = [], True
        elif _is_shortened(tokens[-2:], token):
            tokens[-2:] = [Token(tokens[-2].word + ".", tokens[-2].start, tokens[-1].end)]
        tokens.append(token)
    yield from _parts(tokens, may_open)


def _is_shortened(last: Sequence[Token], following: Token) -> bool:
    """A short word whose full stop did not end the sentence is an abbreviation."""
    match last:
        case [word, stop] if stop.word == "." and word.end == stop.start:
            goes_on = following.word[0].islower() or following.word[0] in "0123456789,;"
            return goes_on and len(word.word) < 5 and word.word.isalpha()
    return False


def _lines(text: str) -> Iterator[tuple[tuple[int, bool], list[Token]]]:
    """Yield each line's tokens, after where its block starts and whether that is a list item."""
    above: list[Token] = []
    width_above, block = 0, (0, False)
    for start, end in line_spans(text):
        quoting = _QUOTING.match(text, start, end)
        marker = _MARKER.match(text, quoting.end() if quoting else start, end)
        prefix = marker or quoting
        tokens = tokenize(text, prefix.end() if prefix else start, end)
        if not any(character.isalnum() for token in tokens for character in token.word):
            tokens = []  # A blank line or a rule.
        width = tokens[-1].end - start if tokens else 0
        starts_block = not above or not tokens or marker is not None
        if not starts_block and tokens[0].word[0].isupper():
            # A line that stops well short of the next one is a title or a greeting, not a wrap.
            starts_block = width_above + len(tokens[0].word) < 0.7 * min(width, 80)
        block = (start, marker is not None) if starts_block else block
        yield block, tokens
        above, width_above = tokens, width


def _ends_before(tokens: list[Token], following: Token, is_word: Callable[[str], bool]) -> bool:
    last = tokens[-1]
    if last.end == following.start or following.word in CLINGS_LEFT:
        return False
    at = len(tokens) - 1
    while at > max(0, len(tokens) - 4) and tokens[at].word in _AFTER_STOP - _STOPS:
        at -= 1
    stop, initial = tokens[at].word, following.word[0]
    if stop not in _STOPS:
        # "etc." and "U.K." may end a sentence, but are also followed by names.
        return (
            stop.endswith(".")
            and len(stop) > 2
            and stop[:-1].lower() not in TITLES | {"e.g", "i.e"}
            and following.word.istitle()
            and is_word(following.word.lower())
            and not stop.isupper()
        )
    if not initial.islower() and not initial.isdigit():
        return True
    before = tokens[at - 1].word if at else ""
    if initial.isdigit():
        return len(before) > 4
    if len(before) < 5 and at > 1 and tokens[at - 2].word[-1].isdigit():
        return False  # A unit.
    return stop != "..." and last.word == stop and before.islower() and is_word(before)


def _parts(tokens: list[Token], may_open: bool) -> Iterator[Sentence]:
    """Yield a sentence whole, or past the limits in parts, cut after punctuation if possible."""
    has_stop = whole_sentence(tokens[-3:]).opens
    opens, is_fragment = may_open and has_stop, not may_open and not has_stop
    start = 0
    while start < len(tokens):
        end, size = start, 0
        while end < min(len(tokens), start + MAX_TOKENS) and size < MAX_BYTES:
            size += len(tokens[end].word.encode()) + 1
            end += 1
        if end < len(tokens):
            late = range(end, (start + end) // 2, -1)
            cuts = [at for at in late if tokens[at].word not in CLINGS_LEFT]
            pauses = [at for at in cuts if tokens[at - 1].word in CLINGS_LEFT]
            end = (pauses or cuts or [end])[0]
        yield Sentence(tuple(tokens[start:end]), opens and not start, is_fragment=is_fragment)
        start = end
