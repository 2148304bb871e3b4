"""Artificial errors, after Wagner, Foster and van Genabith (2006)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random

from fstgec.candidates.case import is_plain, recased, uncapitalised
from fstgec.candidates.inflection import is_mostly_verb
from fstgec.candidates.lexicon import Lexicon
from fstgec.candidates.sets import read_rules
from fstgec.errors import InputError
from fstgec.results import apply_edits
from fstgec.text.diff import Span
from fstgec.text.rewrite import Change, Rewriter
from fstgec.text.sentences import Sentence
from fstgec.text.spacing import CLINGS_LEFT, CLITICS
from fstgec.text.tokens import read_tokens, tokenize

type Corrupter = Callable[[Sequence[str], Random], list[Span]]
"""Returns faults to put into a sentence: in order, not overlapping, and none if it admits none."""

SHARES = {
    **dict.fromkeys(("real-word", "agreement", "verb-form"), 48 / 3),
    "missing": 24,
    "extra": 17,
    "composite": 11,
}
"""In their corpus 48 % of errors are a wrong word, which three kinds share here."""

_FUNCTIONS = [
    words.split()
    for words in (
        "the a any some this that my his her their our every",
        "of in to for on with at by from about into",
        "he she it we they you",
        "is are was were has have had does do did",
        "will would can could should must may might",
        "and or but",
    )
]
_NUMBER = dict(pair.split(":") for pair in "is:are was:were has:have does:do".split())
_NUMBER |= {plural: singular for singular, plural in _NUMBER.items()} | {"am": "is"}
_POINTERS = {"this": "these", "these": "this", "those": "that"}
_SINGULAR, _PLURAL = {"a", "an", "every", "each", "another"}, {"many", "several", "both", "two"}
_BEFORE_BASE = {*_FUNCTIONS[4], "to", "do", "does", "did", "n't", "not"}
_BEFORE_PARTICIPLE = {*_FUNCTIONS[3][:7], "be", "been", "am", "'ve", "'m", "'re"}
_BE = ("be", "been", "being")


class Wagner:
    """Puts one error of a given kind into a sentence."""

    def __init__(self, kind: str, lexicon: Lexicon) -> None:
        if kind not in (kinds := [*SHARES, "mix"]):
            raise InputError(f"unknown kind of error {kind!r}; the kinds are {', '.join(kinds)}")
        self._kind, self._lexicon = kind, lexicon
        self._functions = {word: words for words in _FUNCTIONS for word in words}
        self._confusions: dict[str, list[tuple[str, ...]]] = {}
        for rule in read_rules():
            if rule.kind == "confusion" and len(rule.source) == len(rule.target) == 1:
                self._confusions.setdefault(rule.source[0], []).append(rule.target)
        self._common = sorted(word for word, _ in lexicon.listed(10) if word.islower())
        self._common = [word for word in self._common if word.isalpha()]
        self._frequencies = [lexicon.entry(word).frequency for word in self._common]

    def __call__(self, words: Sequence[str], random: Random) -> list[Span]:
        lowered = uncapitalised(words, self._lexicon)
        kinds = dict(SHARES) if self._kind == "mix" else {self._kind: 1.0}
        while kinds:
            (kind,) = random.choices([*kinds], [*kinds.values()])
            if faults := self._faults(kind, lowered, random):
                return apart(recased(words, lowered, fault) for fault in faults)
            del kinds[kind]
        return []

    def _faults(self, kind: str, words: list[str], random: Random) -> list[Span]:
        if kind == "composite":
            return self._composite(words, random)
        if kind == "extra":
            sorts = [options for options in self._extra(words, random) if options]
            return [random.choice(random.choice(sorts))] if sorts else []
        find = {
            "missing": self._missing,
            "real-word": self._real_word,
            "agreement": self._agreement,
            "verb-form": self._verb_form,
        }[kind]
        options = [
            Span(at, at + 1, new)
            for at, word in enumerate(words)
            if word.islower() and (kind == "agreement" or not _is_contracted(words, at))
            for new in find(words, at)
        ]
        return [random.choice(options)] if options else []

    def _extra(self, words: list[str], random: Random) -> Iterator[list[Span]]:
        """Yield the repeated words, the doubled functions and the random extra words."""
        places = [at for at, w in enumerate(words) if is_plain(w) and not _is_contracted(words, at)]
        yield [Span(at + 1, at + 1, (words[at],)) for at in places]
        yield [
            Span(at + 1, at + 1, (other,))
            for at in places
            for other in self._functions.get(words[at], ())
            if other != words[at]
        ]
        (stray,) = random.choices(self._common, self._frequencies)
        yield [Span(at + 1, at + 1, (stray,)) for at in places]

    def _missing(self, words: list[str], at: int) -> Iterator[tuple[str, ...]]:
        # Without an adjective, an adverb or most nouns, a sentence is still grammatical.
        is_needed = words[at] in self._functions or self._is_verb(words[at])
        if is_needed and sum(map(str.isalpha, words)) > 2:
            yield ()

    def _real_word(self, words: list[str], at: int) -> Iterator[tuple[str, ...]]:
        yield from self._confusions.get(words[at], ())

    def _agreement(self, words: list[str], at: int) -> Iterator[tuple[str, ...]]:
        word, before, forms = words[at], words[at - 1] if at else "", self._lexicon.forms
        following = words[at + 1] if at + 1 < len(words) else "."
        if word in _NUMBER and before not in _BEFORE_BASE:
            yield (_NUMBER[word],)
        elif word in _POINTERS and following.isalpha():
            if word == "this" or self._lexicon.paradigms(following):
                yield (_POINTERS[word],)
        elif before in _SINGULAR | _PLURAL:
            if following in CLINGS_LEFT or following in self._functions:
                tag = "plural" if before in _SINGULAR else "base"
                yield from ((form,) for form in forms(word, "noun", tag))
        elif before in ("I", "you", "we", "they") and word in self._tagged(word, "base"):
            yield from ((form,) for form in forms(word, "verb", "third"))
        elif word in self._tagged(word, "third"):
            if before in ("he", "she", "it") or (
                self._is_verb(word) and before not in _FUNCTIONS[0]
            ):
                yield from ((form,) for form in forms(word, "verb", "base"))

    def _verb_form(self, words: list[str], at: int) -> Iterator[tuple[str, ...]]:
        word, before, tags = words[at], words[at - 1] if at else "", []
        if before in _BEFORE_BASE | _BEFORE_PARTICIPLE and word in _BE:
            yield from ((form,) for form in _BE if form != word)
        elif before in _BEFORE_BASE and word in self._tagged(word, "base"):
            tags = ["past", "gerund", "third"] if before != "to" or self._is_verb(word) else []
        elif before in _BEFORE_PARTICIPLE:
            if word in self._tagged(word, "participle") + self._tagged(word, "gerund"):
                tags = ["base", "third"]
        yield from ((form,) for tag in tags for form in self._lexicon.forms(word, "verb", tag))

    def _composite(self, words: list[str], random: Random) -> list[Span]:
        """Return what takes two corrections to mend: two errors, or two words exchanged."""
        kinds = random.sample([kind for kind in SHARES if kind != "composite"], 5)
        faults = [fault for kind in kinds for fault in self._faults(kind, words, random)]
        pair = next(
            (
                sorted([one, other])
                for one in faults
                for other in faults
                if one.end + 1 < other.start or other.end + 1 < one.start
            ),
            [],
        )
        swaps = [
            Span(at, at + 2, (right, left))
            for at, (left, right) in enumerate(zip(words, words[1:], strict=False))
            if left != right and (left + right).isalpha() and not _is_contracted(words, at + 1)
        ]
        return [random.choice(swaps)] if swaps and (not pair or random.random() < 0.3) else pair

    def _tagged(self, word: str, tag: str) -> list[str]:
        paradigms = (each for each in self._lexicon.paradigms(word) if each[0] == "verb")
        return [form for each in paradigms for own, form in each.forms if own == tag]

    def _is_verb(self, word: str) -> bool:
        return any(is_mostly_verb(each, self._lexicon) for each in self._lexicon.paradigms(word))


def _is_contracted(words: Sequence[str], at: int) -> bool:
    return not CLITICS.isdisjoint(words[at : at + 2])


def apart(faults: Iterable[Span]) -> list[Span]:
    """Return faults in order, without those that overlap an earlier one."""
    kept: list[Span] = []
    for fault in sorted(faults):
        if not kept or fault.start >= kept[-1].end:
            kept.append(fault)
    return kept


def corrupt(
    lines: Iterable[str], corrupter: Corrupter, seed: int, tokenized: bool = False
) -> Iterator[tuple[str, str]]:
    """Yield each line with errors put in, and as it was. A tab in it becomes a space."""
    random = Random(seed)
    for line in lines:
        line = line.replace("\t", " ")
        tokens = read_tokens(line) if tokenized else tokenize(line)
        faults = corrupter([token.word for token in tokens], random) if tokens else []
        edits = Rewriter(line, tokenized).edits(
            Sentence((*tokens,), True), [Change(*each, "", 1.0) for each in faults]
        )
        yield apply_edits(line, edits), line
