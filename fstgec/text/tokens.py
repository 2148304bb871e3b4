"""Tokens with offsets.

Only punctuation at the edges of a run of non-space characters, dashes and clitics are split off.
So a URL, a path or an identifier stays one token, which nothing offers to change.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from fstgec.text.spacing import HYPHEN, OPEN_DOUBLE, OPEN_SINGLE

MAX_WORD = 48
"""Models see this many characters of a token. The document keeps all of it."""

TITLES = frozenset(
    "mr mrs ms dr prof st mt jr sr gen col lt sgt capt rev sen rep gov hon messrs vs cf viz "
    "approx eq eqs figs vol vols pp ch sec dept univ ave blvd rd ft".split()
)
"""Abbreviations whose full stop is taken not to end a sentence."""
_ABBREVIATIONS = TITLES | set(
    "etc inc ltd co corp bros al ca ibid resp incl esp jan feb apr aug sept oct nov dec".split()
)
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]|[A-HJ-Z]")
_CHUNK = re.compile(r"[^\s\ufeff]+")
_DASH = re.compile(r"(—|–|…|\.{3,}|(?<=[^\W\d_])-{2,3}(?=[^\W\d_]))")
_CLITIC = re.compile(r"(?<=\w)(?:n['’]t|['’](?:s|re|ve|ll|d|m))$", re.IGNORECASE)
_OPENERS, _CLOSERS = "([{\"'“‘„«$£€", ".,;:!?)]}\"'”’»%"
_OPENING = {'"': OPEN_DOUBLE, "„": OPEN_DOUBLE, "'": OPEN_SINGLE}
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_TREEBANK = {"``": OPEN_DOUBLE, "''": '"', "`": OPEN_SINGLE, "-": HYPHEN}


class Token(NamedTuple):
    """A word in normal form, and where it stands in the text."""

    word: str
    start: int
    end: int


def normal_form(token: str) -> str:
    """Return the one spelling that models see for all ways of typing a token."""
    token = unicodedata.normalize("NFC", token[: 4 * MAX_WORD])[:MAX_WORD]
    return _UNSEEN.sub("\ufffd", token).replace("’", "'").replace("”", '"')


def token_form(token: str) -> str:
    """Return the normal form of a token of tokenised text."""
    return _TREEBANK.get(token) or normal_form(token)


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    """Return the tokens of ordinary prose."""
    tokens = []
    for chunk in _CHUNK.finditer(text, start, len(text) if end is None else end):
        at = chunk.start()
        tokens += [Token(word, at + left, at + right) for word, left, right in _split(chunk[0])]
    return tokens


def split_words(text: str) -> list[str]:
    """Return the words of ordinary prose, without offsets."""
    return [token.word for chunk in _CHUNK.findall(text) for token in _split(chunk)]


def read_tokens(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    """Return the tokens of one sentence that is tokenised already."""
    chunks = list(_CHUNK.finditer(text, start, len(text) if end is None else end))
    words = [token_form(chunk[0]) for chunk in chunks]
    last_single = max((at for at, word in enumerate(words) if word == "'"), default=0)
    double = single = False
    for at, word in enumerate(words):
        if word in ('"', OPEN_DOUBLE):
            double = word == OPEN_DOUBLE or (not double and at < len(words) - 1)
            words[at] = OPEN_DOUBLE if double else '"'
        elif word in ("'", OPEN_SINGLE):
            single = word == OPEN_SINGLE or (not single and at < last_single)
            words[at] = OPEN_SINGLE if single else "'"
    return [Token(word, *chunk.span()) for word, chunk in zip(words, chunks, strict=True)]


@lru_cache(maxsize=1 << 14)
def _split(chunk: str) -> tuple[Token, ...]:
    tokens = []
    at = 0
    for index, part in enumerate([chunk] if "://" in chunk else _DASH.split(chunk)):
        if index % 2:
            word = "..." if part[0] in ".…" else "—" if part[0] == "-" else part
            tokens.append(Token(word, at, at + len(part)))
        elif part:
            tokens += _peel(part, at)
        at += len(part)
    return tuple(tokens)


def _peel(part: str, offset: int) -> list[Token]:
    """Split the punctuation, emoji and clitic off one word."""
    left, right = 0, len(part)
    while right > left and (part[right - 1] in _CLOSERS or _is_picture(part[right - 1])):
        right -= 1
    while left < right and (part[left] in _OPENERS or _is_picture(part[left])):
        left += 1
    core = part[left:right]
    if part[right : right + 1] == "." and (
        core.lower() in _ABBREVIATIONS or (len(core) < MAX_WORD and _DOTTED.fullmatch(core))
    ):
        right += 1
    clitic = _CLITIC.search(part, max(left, right - 4), right)
    cuts = sorted({*range(left + 1), *range(right, len(part) + 1), clitic.start() if clitic else 0})
    tokens = []
    for start, end in zip(cuts, cuts[1:], strict=False):
        word = normal_form(part[start:end])
        if end <= left:
            word = _OPENING.get(word, word)
        tokens.append(Token(word, offset + start, offset + end))
    return tokens


def _is_picture(character: str) -> bool:
    return character in "\ufe0f\u200d" or (
        character > "\u2000" and unicodedata.category(character) in ("So", "Sk")
    )
