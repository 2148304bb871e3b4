"""Artificial errors that follow the distribution of a learner corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from random import Random

from fstgec.candidates.case import is_plain, uncapitalised
from fstgec.candidates.lexicon import Lexicon
from fstgec.candidates.tags import GAP, OPERATIONS, OTHER, SPELL, WORD, expand, tags_of
from fstgec.formats.pairs import Pair
from fstgec.text.diff import Span
from fstgec.train.corrupt import apart

type Context = tuple[int, str, str, str]
"""A slot, and the word or class before it, in it and after it. What is left out is empty."""

_DOUBT = 12
"""How many sightings it takes for a context to count as much as the wider ones behind it."""
_VOWELS, _LETTERS = "aeiouy", "eeettaaooiinnssrrhhlldcumfpgwybvk"


class Imitator:
    """Counts how learners get each correct word and gap wrong, and does the same as often."""

    def __init__(self, pairs: Iterable[Pair], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._seen: Counter[Context] = Counter()
        self._faults: defaultdict[Context, list[str]] = defaultdict(list)
        for pair in pairs:
            faulty, correct = pair.words()
            places = dict(self._contexts(uncapitalised(correct, lexicon)))
            self._seen.update(context for contexts in places.values() for context in contexts)
            for at, slot, tag in tags_of(correct, faulty, lexicon):
                for context in places[at, slot] if tag != OTHER else ():
                    # Which word is mistaken for which does not carry over to a word's class.
                    if slot == GAP or tag in OPERATIONS or not context[2].startswith(" "):
                        self._faults[context].append(tag)

    def _contexts(self, words: Sequence[str]) -> Iterator[tuple[tuple[int, int], list[Context]]]:
        """Yield each slot with its contexts, the narrowest first. A class starts with a space."""
        classes = [" ", *(" " + self._lexicon.classify(word).word_class for word in words), " "]
        for at, word in enumerate([*words, " "]):
            left, own, before = classes[at], classes[at + 1], words[at - 1] if at else " "
            gaps = (before, word), (before, own), (left, word), (left, own)
            yield (at, GAP), [(GAP, one, "", other) for one, other in gaps]
            if at < len(words):
                right = classes[at + 2]
                sides = (left, word, right), (left, word, ""), ("", word, right), ("", word, "")
                yield (
                    (at, WORD),
                    [(WORD, *each) for each in (*sides, (left, own, ""), ("", own, ""))],
                )

    def __call__(self, words: Sequence[str], random: Random) -> list[Span]:
        lowered = uncapitalised(words, self._lexicon)
        # Errors cluster: some writers make far more than others.
        rate = random.gammavariate(3, 1 / 3)
        faults = []
        for (at, slot), contexts in self._contexts(lowered):
            for context in contexts:
                seen = self._seen.get(context, 0)
                if (draw := random.random() * (seen + _DOUBT)) < seen:
                    tags = self._faults.get(context, ())
                    if draw < rate * len(tags):
                        faults += self._fault(
                            words, lowered, (at, slot, random.choice(tags)), random
                        )
                    break
        return apart(faults)

    def _fault(
        self, words: Sequence[str], lowered: list[str], tag: tuple[int, int, str], random: Random
    ) -> list[Span]:
        at, _, name = tag
        if name == SPELL and is_plain(word := words[at]) and len(word) > 2:
            for _ in range(1 + (len(word) > 5 and random.random() < 0.25)):
                word = misspelt(word, random)
            return [Span(at, at + 1, (word,))]
        if name == "<lower>" and words[at] != lowered[at]:
            return [Span(at, at + 1, (lowered[at],))]
        return [*expand(words, lowered, tag, self._lexicon)][:1]


def misspelt(word: str, random: Random) -> str:
    """Return a word with one slip after its first letter."""
    at = random.randrange(1, len(word))
    letter, rest = word[at], word[at + 1 :]
    other = random.choice(_VOWELS if letter in _VOWELS else _LETTERS)
    slips = [rest, rest, other + rest, other + rest, letter + other + rest, letter * 2 + rest]
    return word[:at] + random.choice([*slips, rest[:1] + letter + rest[1:]])
