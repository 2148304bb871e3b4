"""Translating a sentence: to its best correction, an n-best list or a lattice."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import islice
from math import sumprod
from pathlib import Path
from typing import NamedTuple

import pynini

from fstgec.candidates.lexicon import Lexicon
from fstgec.fst.machines import add_path, new_fst
from fstgec.fst.symbols import EPSILON, Symbols
from fstgec.ngram import ClassModel, NgramModel, Reading
from fstgec.smt.chart import MARGIN, ChartParser
from fstgec.smt.clean import Words
from fstgec.smt.glue import GOAL, Edge, Graph, glue, words_of
from fstgec.smt.model import Model, read_model
from fstgec.smt.morphology import Morphology
from fstgec.smt.phrases import FEATURES, PhraseReading
from fstgec.text.diff import Span

EXTRA_ARCS = 48
"""A lattice grows by whole paths until it has this many arcs more than the source."""


class Derivation(NamedTuple):
    words: Words
    cost: float
    features: dict[str, float]


class Translator:
    """The search, over a model in memory. Words are in normal form."""

    def __init__(
        self, model: Model, lexicon: Lexicon, words: NgramModel, classes: ClassModel
    ) -> None:
        self._parser = ChartParser(model, Morphology(lexicon))
        self._models, self._phrases = (words, classes), model.phrases
        self._phrase_weights = [model.weights.get(name, 0.0) for name in FEATURES]
        self._weights = model.weights.get("words", 0.0), model.weights.get("classes", 0.0)

    def best(self, words: Sequence[str]) -> Words:
        return words_of(next(self._search(tuple(words)).paths()))

    def nbest(self, words: Sequence[str], size: int) -> list[Derivation]:
        """Return the best derivations that differ in one choice, and the source's if not there."""
        graph = self._search(tuple(words))
        paths = [*islice(graph.paths(), size)]
        if tuple(words) not in map(words_of, paths):
            paths.append(graph.source)
        return [*map(_derivation, paths)]

    def lattice(self, words: Sequence[str]) -> pynini.Fst:
        """Return an acyclic acceptor of the source and its best corrections, with their costs."""
        graph = self._search(tuple(words))
        kept = {id(edge): edge for edge in graph.source}
        room, limit = EXTRA_ARCS, None
        for path in graph.paths():
            cost = sum(edge.cost for edge in path)
            limit = cost + MARGIN if limit is None else limit
            if room <= 0 or cost > limit:
                break
            room -= sum(len(edge.words) or 1 for edge in path if id(edge) not in kept)
            kept |= {id(edge): edge for edge in path}
        fst, symbols = new_fst(), Symbols()
        states = defaultdict(fst.add_state, {0: 0})
        for edge in kept.values():
            labels = [(label, label) for label in map(symbols.word, edge.words)]
            origin, target = states[edge.origin], states[edge.target]
            if edge.target == GOAL:
                fst.set_final(origin, edge.cost)
            else:
                add_path(fst, origin, target, labels or [(EPSILON, EPSILON)], edge.cost)
        table = symbols.table()
        return fst.connect().topsort().set_input_symbols(table).set_output_symbols(table)

    def _search(self, words: Words) -> Graph:
        by_word, by_class = (Reading(model, words).change for model in self._models)
        word_weight, class_weight = self._weights
        by_phrase = PhraseReading(self._phrases, words).change

        @cache
        def lm_change(span: Span) -> float:
            cost = word_weight * sum(by_word(*span)) + class_weight * sum(by_class(*span))
            return cost + sumprod(self._phrase_weights, by_phrase(span))

        changes = self._parser.parse(words, lm_change)
        for span, item in changes.items():
            values = by_phrase(span)
            changes[span] = item._replace(
                cost=item.cost + sumprod(self._phrase_weights, values),
                features=(*item.features, dict(zip(FEATURES, values, strict=True))),
            )
        return glue(words, changes, self._models, self._weights)


class Decoder(Translator):
    """The search, over the model in a folder."""

    def __init__(
        self, folder: Path, lexicon: Lexicon, words: NgramModel, classes: ClassModel
    ) -> None:
        super().__init__(read_model(folder), lexicon, words, classes)


def _derivation(path: list[Edge]) -> Derivation:
    total: dict[str, float] = defaultdict(float)
    for edge in path:
        total["words"] += edge.lm_costs[0]
        total["classes"] += edge.lm_costs[1]
        for features in edge.features:
            for name, value in features.items():
                total[name] += value
    return Derivation(words_of(path), sum(edge.cost for edge in path), dict(total))
