"""What is left alone whatever the models think: names, terms, other languages and markup."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from fstgec.candidates.candidate import DIALECT, SLIPS, Candidate
from fstgec.candidates.case import first_word
from fstgec.candidates.dialects import Dialects
from fstgec.candidates.foreign import foreign_words
from fstgec.candidates.lexicon import COMMON, Lexicon
from fstgec.candidates.spelling import Speller
from fstgec.text.diff import Span
from fstgec.text.sentences import Sentence

TERM_USES = 3
"""An unknown word is a term once it has stood between this many different pairs of neighbours."""
_LOCAL = SLIPS | {"spelling", "confusion", "split", "merge", DIALECT}
"""The kinds that do not depend on how a sentence is built."""
BARRED = 1000.0
_INSIDE_FRAGMENTS = _LOCAL | {"agreement", "verb-form"}


class Guard:
    def __init__(self, lexicon: Lexicon, speller: Speller, dialects: Dialects) -> None:
        self._lexicon, self._speller, self._dialects = lexicon, speller, dialects

    def terms(self, document: Iterable[Sentence]) -> frozenset[str]:
        """Return, in lower case, the unknown words that a document uses again and again.

        A word that the document more often spells in a right way is a typo all the same.
        """
        uses: Counter[str] = Counter()
        contexts: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        for sentence in document:
            words = ["", *(token.word.lower() for token in sentence.tokens), ""]
            for at, token in enumerate(sentence.tokens, 1):
                if words[at].isalpha():
                    uses[words[at]] += 1
                    if self._lexicon.level(token.word) > COMMON:
                        if len(seen := contexts[words[at]]) < TERM_USES:
                            seen.add((words[at - 1], words[at + 1]))
        return frozenset(
            word
            for word, seen in contexts.items()
            if len(seen) == TERM_USES
            and not self._lexicon.paradigms(word)
            and uses[self._speller.likeliest(word)] < uses[word]
        )

    def fenced(self, sentence: Sentence) -> Sentence:
        """Return a sentence with its names, foreign words and code fixed."""
        words = sentence.words
        opaque = {*foreign_words(words, self._lexicon, self._speller), *_in_backticks(words)}
        fixed = opaque.union(self._names(words))
        if not fixed:
            return sentence
        return replace(sentence, fixed=sentence.fixed | fixed, opaque=sentence.opaque | opaque)

    def _names(self, words: Sequence[str]) -> Iterator[int]:
        """Yield the places of unknown words in runs of capitalised ones, unless all are so."""
        level = self._lexicon.level
        if not any(word.islower() and len(word) > 4 for word in words):
            if sum(word.istitle() and level(word.lower()) <= 35 for word in words) > len(words) / 3:
                return
        for is_title, run in groupby(range(len(words)), lambda at: _is_title(words[at])):
            places = [at for at in run if at != first_word(words) or level(words[at].lower()) > 20]
            if is_title and len(places) > 1:
                yield from (at for at in places if level(words[at]) > COMMON)

    def allowed(self, sentence: Sentence, candidates: Sequence[Candidate]) -> list[Candidate]:
        words, first = sentence.words, first_word(sentence.words)
        names = frozenset(at for at, word in enumerate(words) if at > first and word[0].isupper())
        settled = self._dialects.settled(
            words, candidates, frozenset() if sentence.is_fragment else names
        )
        return [each for each in settled if _suits(sentence, each, first)]

    def barred(
        self,
        sentence: Sentence,
        edits: Sequence[Candidate],
        allows: Callable[[Sequence[str], Span], bool],
    ) -> list[Candidate]:
        """Price out what is not allowed, among edits that a graph needs to keep in their places."""
        words, first = sentence.words, first_word(sentence.words)

        def is_allowed(edit: Candidate) -> bool:
            if edit.kind == DIALECT:
                return True
            # A title is not made into a sentence, with a capital and a full stop.
            is_capital = edit.start == first and edit.words[:1] == (words[first].title(),)
            if not sentence.opens and (is_capital or edit.start == len(words)):
                return False
            is_polite = allows(words, Span(*edit[:3])) and self._dialects.keeps(words, edit)
            return is_polite and _suits(sentence, edit, first)

        return [each if is_allowed(each) else each._replace(cost=BARRED) for each in edits]


def with_terms(sentence: Sentence, terms: frozenset[str]) -> Sentence:
    tokens = enumerate(sentence.tokens) if terms else ()
    found = {at for at, token in tokens if token.word.lower() in terms}
    return replace(sentence, fixed=sentence.fixed | found) if found else sentence


def _is_title(word: str) -> bool:
    return word[0].isupper() and word != "I"


def _in_backticks(words: Sequence[str]) -> Iterator[int]:
    ticks = [at for at, word in enumerate(words) for _ in range(word.count("`"))]
    for start, end in zip(ticks[::2], ticks[1::2], strict=False):
        yield from range(start, end + 1)


def _suits(sentence: Sentence, edit: Candidate, first: int) -> bool:
    start, end, new, kind = edit[:4]
    if not sentence.permits(start, end, new):
        return False
    if not new and end == len(sentence.tokens) and not sentence.tokens[-1].word.isalnum():
        return False  # A greeting ends with a comma, and the line before a list with a colon.
    if sentence.is_fragment and kind not in (_LOCAL if start <= first else _INSIDE_FRAGMENTS):
        return False
    # Nothing is known of a formula's or a function's sound, number or part of speech.
    if end in sentence.opaque:
        return kind in _LOCAL - {"article"} or kind in ("agreement", "verb-form")
    return start - 1 not in sentence.opaque or kind in _LOCAL or kind == "verb-form"
