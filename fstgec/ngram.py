"""KenLM models, in nats and safe for any word."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import kenlm

from fstgec.candidates.lexicon import Lexicon, shape
from fstgec.errors import ModelError
from fstgec.text.spacing import plain

RESERVED = frozenset({"<s>", "</s>", "<unk>", "<UNK>", *map(shape, ("1", "A", "a-b", "a"))})
END = "</s>"
NATS = -math.log(10)
"""Turns a KenLM score into a cost. One weight must mean the same for every model."""
_POOL = 14.0
"""-ln P(word | shape) for a word that the corpus never had."""
_RECOVERY = 4.0
"""What the later words of a context seldom win back of a change's cost."""


class NgramModel:
    """Any ARPA or KenLM binary file, as a model of words."""

    def __init__(self, path: Path, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        if not path.is_file():
            raise ModelError(f"{path}: no such n-gram model")
        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        try:
            self.model = kenlm.Model(str(path), config)
        except (OSError, UnicodeError) as error:
            raise ModelError(f"{path}: not a model that KenLM can read: {error}") from error
        self.start = kenlm.State()
        self.model.BeginSentenceWrite(self.start)
        self.lookup = lru_cache(maxsize=1 << 14)(self._lookup)

    def _lookup(self, word: str) -> tuple[str, float]:
        """Return the model's name for a word, and the cost of the word given that name."""
        word = plain(word)
        if word not in RESERVED and word in self.model:
            return word, 0.0
        # A model that does not pool rare words by shape prices them itself, as <unk>.
        return shape(word), self._rarity(word) if shape(word) in self.model else 0.0

    def _rarity(self, word: str) -> float:
        return max(0.0, _POOL - math.log1p(self._lexicon.entry(word).frequency))

    def escape(self, word: str) -> str:
        """Return what KenLM is asked for a word. An unknown or reserved one becomes its shape."""
        return self.lookup(word)[0]

    def step(self, state: kenlm.State, name: str) -> tuple[kenlm.State, float]:
        """Return the state after an escaped word, and its cost."""
        after = kenlm.State()
        return after, NATS * self.model.BaseScore(state, name, after)

    def affinity(self, left: str, right: str) -> float:
        """Return by how many nats one word makes the next more likely."""
        empty = kenlm.State()
        self.model.NullContextWrite(empty)
        after, name = self.step(empty, self.escape(left))[0], self.escape(right)
        return self.step(empty, name)[1] - self.step(after, name)[1]

    def cost(self, words: Sequence[str]) -> float:
        """Return KenLM's cost of a whole sentence."""
        return NATS * sum(
            score[0] for score in self.model.full_scores(" ".join(map(self.escape, words)))
        )

    def rarity(self, words: Sequence[str]) -> float:
        """Return what KenLM's cost leaves out by taking rare words for their shapes."""
        return sum(self.lookup(word)[1] for word in words)


class ClassModel(NgramModel):
    """An n-gram model of a lexicon's word classes, times P(word | class)."""

    def _lookup(self, word: str) -> tuple[str, float]:
        entry = self._lexicon.classify(word := plain(word))
        rarity = 0.0 if self._lexicon.entry(word).word_class else self._rarity(word)
        return entry.word_class or "<unk>", entry.class_cost + rarity


class Reading:
    """One model's pass over a sentence, from which the effect of a change is quick to estimate."""

    REACH = 3
    """How many words after a change are scored again."""

    def __init__(self, model: NgramModel, words: Sequence[str]) -> None:
        self._lookup, self._score = model.lookup, model.model.BaseScore
        self._spare = kenlm.State(), kenlm.State()
        self._states = [model.start]
        names, costs = [], []
        entries = [*map(model.lookup, words), (END, 0.0)]
        for name, _ in entries:
            state, cost = model.step(self._states[-1], name)
            self._states.append(state)
            names.append(name)
            costs.append(cost)
        priced = [*zip(names, costs, strict=True)]
        self._ahead = [priced[at : at + self.REACH] for at in range(len(names))]
        self.costs = [cost + extra for cost, (_, extra) in zip(costs, entries, strict=True)]
        self._before = [0.0, *accumulate(self.costs)]

    def change(
        self, start: int, end: int, words: Sequence[str], limit: float = math.inf
    ) -> tuple[float, float]:
        """Return what `words` in place of a span add to its cost, and to that of what follows.

        It stops early once the sum is hopelessly far above `limit`.
        """
        score, state = self._score, self._states[start]
        after, spare = self._spare
        own = self._before[start] - self._before[end]
        for word in words:
            name, extra = self._lookup(word)
            own += NATS * score(state, name, after) + extra
            state, after, spare = after, spare, after
        following = 0.0
        for name, before in self._ahead[end]:
            following += NATS * score(state, name, after) - before
            if own + following - _RECOVERY > limit:
                break
            state, after, spare = after, spare, after
        return own, following
