"""What is known about single words: whether they exist, how common they are, how they inflect."""

import json
import math
import re
import unicodedata
import zipfile
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from fstgec.errors import ModelError

VERSION = 1
SHIPPED = Path(__file__).parent.parent / "models/lexicon.zip"
COMMON, LISTED, RARE, UNLISTED = 50, 70, 80, 99
"""Levels are the sizes of the SCOWL lists: a word's level is the smallest list that has it."""


class Entry(NamedTuple):
    """A word's level, its count in the corpus, its induced class and -ln P(word | class)."""

    level: int = UNLISTED
    frequency: int = 0
    word_class: str = ""
    class_cost: float = 0.0


_UNKNOWN = Entry()
_PAGE = 512


class Paradigm(NamedTuple):
    """The forms of one noun, verb or adjective, each with its tag: `(("base", "eat"), …)`."""

    part_of_speech: str
    forms: tuple[tuple[str, str], ...]


def shape(word: str) -> str:
    """Return the name under which n-gram models of ours pool the rare words that look alike."""
    if word[:1].isdigit():
        return "<number>"
    if word[:1].isupper():
        return "<name>"
    return "<compound>" if "-" in word else "<word>"


class Lexicon:
    """A word list with counts, classes, inflections and first sounds. See docs/training.md."""

    def __init__(self, words: bytes, inflections: str, sounds: Mapping[str, bool]) -> None:
        # The sorted rows stay one block of bytes, which loads at once and which workers share.
        self._words = block = b"\n" + words + b"\n"
        starts = dict.fromkeys(block.rfind(b"\n", 0, at) for at in range(1, len(block), _PAGE))
        self._starts = [*starts, len(block)]
        self._firsts = [block[at : block.find(b"\t", at) + 1] for at in starts]
        self._inflections = inflections
        self._sounds = sounds
        self.entry = lru_cache(maxsize=1 << 15)(self._entry)
        self.is_past = lru_cache(maxsize=1 << 14)(self._is_past)
        self.level = lru_cache(maxsize=1 << 14)(self._level)
        self.log_frequency = lru_cache(maxsize=1 << 14)(self._log_frequency)
        self.starts_with_vowel = lru_cache(maxsize=1 << 14)(self._starts_with_vowel)
        self.forms = lru_cache(maxsize=1 << 14)(self._forms)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with zipfile.ZipFile(path) as archive:
                header = json.loads(archive.read("lexicon.json"))
                if header["version"] != VERSION:
                    raise ModelError(f"{path}: lexicon version {header['version']} is unknown")
                words, inflections = archive.read("words.tsv"), archive.read("inflections.tsv")
                return cls(words, inflections.decode(), header["starts_with_vowel"])
        except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise ModelError(f"{path}: cannot read the lexicon: {error}") from error

    def _entry(self, word: str) -> Entry:
        key = f"\n{word}\t".encode(errors="surrogatepass")
        page = max(1, bisect_right(self._firsts, key))
        if (at := self._words.find(key, self._starts[page - 1], self._starts[page])) < 0:
            return _UNKNOWN
        row = self._words[at + len(key) : self._words.index(b"\n", at + len(key))]
        level, frequency, word_class, class_cost = row.decode().split("\t")
        return Entry(int(level), int(frequency), word_class, float(class_cost or 0))

    def _level(self, word: str) -> int:
        """Return a word's level, as written or as the capitalised form of a listed word."""
        return min(self.entry(word).level, self.entry(word.lower()).level)

    def _log_frequency(self, word: str) -> float:
        return math.log1p(max(self.entry(word).frequency, self.entry(word.lower()).frequency))

    def is_whole_word(self, word: str) -> bool:
        """Is this surely no abbreviation? The larger lists have many short ones."""
        return self.entry(word).level < (COMMON if len(word) > 4 else 35)

    def classify(self, word: str) -> Entry:
        """Return the entry that gives a word its class: its own, or that of its shape."""
        entry = self.entry(word)
        return entry if entry.word_class else self.entry(shape(word))

    def listed(self, level: int) -> Iterable[tuple[str, int]]:
        """Return the words up to a level with their counts. Less common ones must have occurred."""
        levels = [str(each) for each in range(0, level + 1, 5)]
        common, rarer = "|".join(levels[:8]), "|".join(levels[8:]) or "-"
        pattern = rf"\n([^\t]++)\t(?:{common}|(?:{rarer})(?!\t0))\t(\d+)".encode()
        return ((each[1].decode(), int(each[2])) for each in re.finditer(pattern, self._words))

    def paradigms(self, word: str) -> list[Paradigm]:
        """Return the paradigms in which a word is one of the forms."""
        found = []
        for row in self._paradigm_rows.get(word, ()):
            part_of_speech, *cells = row.split("\t")
            pairs = (cell.partition("=") for cell in cells)
            found.append(Paradigm(part_of_speech, tuple((tag, form) for tag, _, form in pairs)))
        return found

    def _forms(self, word: str, part_of_speech: str, tag: str) -> tuple[str, ...]:
        """Return a word's other forms that have this tag."""
        paradigms = (each for each in self.paradigms(word) if each.part_of_speech == part_of_speech)
        forms = (form for each in paradigms for own, form in each.forms if own == tag)
        return tuple(form for form in dict.fromkeys(forms) if form != word)

    def _is_past(self, word: str) -> bool:
        """Is this a verb's past tense, and no word's base form?"""
        tags = {tag for each in self.paradigms(word) for tag, form in each.forms if form == word}
        return word in ("was", "were") or ("past" in tags and "base" not in tags)

    @cached_property
    def _paradigm_rows(self) -> dict[str, list[str]]:
        rows = defaultdict(list)
        for row in self._inflections.splitlines():
            for form in {cell.partition("=")[2] for cell in row.split("\t")[1:]}:
                rows[form].append(row)
        return rows

    def _starts_with_vowel(self, word: str) -> bool | None:
        """Is this word said with a vowel first? None if usage is divided or unknown."""
        key = sound_key(word)
        for length in range(len(key), 0, -1):
            if key[:length] in self._sounds:
                return self._sounds[key[:length]]
        return None


def sound_key(word: str) -> str:
    """Return the start of a word, upper case if it is likely to be spelt out letter by letter."""
    word = unicodedata.normalize("NFD", word).partition("-")[0]
    spelt_out = len(word) == 1 or not word[1:2].islower()
    return (word.upper() if spelt_out else word.lower())[:8] + "$"
