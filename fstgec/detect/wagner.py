"""The two detectors of Wagner, Foster and van Genabith (2006), and their two-stage parser."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from fstgec.candidates.lexicon import Lexicon
from fstgec.config import MODELS
from fstgec.decision import Decision, Floats
from fstgec.detect.chart import Parse, Parser
from fstgec.detect.grammar import Counts
from fstgec.files import read_bytes
from fstgec.store import WEIGHTS, reading

SHIPPED, KIND = MODELS / "parser", "parser"
GRAMMARS = "first.json.xz", "second.json.xz"
_OPEN = "NN NNS NNP VB VBD VBG VBN VBP VBZ JJ RB CD".split()
_CLOSED = "IN TO DT PRP PRP$ CC MD WDT RP POS".split()
_LENGTH, _GAIN = 0, 6 + len(_OPEN) + len(_CLOSED)
"""Columns. Those before `_GAIN` say what a sentence is like, and the rest how well it parses."""
_NEIGHBOURS, _LENGTH_WEIGHT = 30, 3

type Sentences = Sequence[Sequence[str]]


def parse_features(parser: Parser, sentences: Sentences) -> Floats:
    return _features(parser, sentences, parser.parse(sentences))


def _features(parser: Parser, sentences: Sentences, parses: Sequence[Sequence[Parse]]) -> Floats:
    rows = []
    for words, own in zip(sentences, parses, strict=True):
        best, second, size, unigram = own[0], own[-1], len(words), parser.unigram(words)
        nodes = [*best.tree.nodes()]
        tags = Counter(node.label for node in nodes if node.word)
        closed, opened = (sum(tags[tag] for tag in some) for some in (_CLOSED, _OPEN))
        # Each probability is taken over the unigram model's, or the words' rarity would drown it.
        gain = best.score - unigram
        rows.append(
            [
                *(size, best.tree.height(), (len(nodes) - size) / size, closed / (opened + 1)),
                *(unigram / size, (best.words - unigram) / size),
                *(tags[tag] for tag in (*_OPEN, *_CLOSED)),
                *(gain / size, gain, gain / size**0.5, min(best.score - second.score, 5.0)),
            ]
        )
    return np.array(rows)


@dataclass(frozen=True)
class Neighbours:
    """Method 1, from the features of grammatical sentences."""

    grammatical: Floats

    def shortfalls(self, features: Floats) -> Floats:
        """Return how far each parse's log-probability is below that estimated from like ones."""
        known = self.grammatical.astype(np.float64)
        scales = 1 / (known[:, :_GAIN].std(0) + 0.1)
        scales[_LENGTH] *= _LENGTH_WEIGHT
        shapes, count, found = known[:, :_GAIN] * scales, min(_NEIGHBOURS, len(known)), []
        for rows in np.array_split(features, 1 + len(features) // 256):
            distances = (shapes**2).sum(1) - 2 * (rows[:, :_GAIN] * scales) @ shapes.T
            estimates = known[distances.argpartition(count - 1)[:, :count], _GAIN].mean(1)
            found.append((estimates - rows[:, _GAIN]) * np.sqrt(rows[:, _LENGTH]))
        return np.concatenate(found)[:, None]


class TwoStageParser:
    """A folder from `fstgec train parser`: two grammars, and what decides between them."""

    def __init__(self, folder: Path, lexicon: Lexicon) -> None:
        self._folder, self._lexicon = folder, lexicon
        with reading(folder, KIND) as about:
            self.svm, self.knn = Decision(**about["svm"]), Decision(**about["knn"])
            self._neighbours = Neighbours(load_file(folder / WEIGHTS)["grammatical"])
        self.first = self._parser(GRAMMARS[0])

    @cached_property
    def second(self) -> Parser:
        """The parser that was trained on trees with errors put in."""
        return self._parser(GRAMMARS[1])

    def _parser(self, name: str) -> Parser:
        with reading(self._folder, KIND):
            stored = json.loads(read_bytes(self._folder / name, unpack=True))
            return Parser(Counts(*(Counter(stored[n]) for n in Counts._fields)), self._lexicon)

    def features(self, sentences: Sentences) -> Floats:
        return parse_features(self.first, sentences)

    def shortfalls(self, sentences: Sentences) -> Floats:
        return self._neighbours.shortfalls(self.features(sentences))

    def parse(self, sentences: Sentences) -> list[tuple[int, list[Parse]]]:
        """Return each sentence's stage, 1 or 2, and its best two parses there."""
        found = [(1, each) for each in self.first.parse(sentences)]
        if found:
            rows = _features(self.first, sentences, [each for _, each in found])
            flagged = np.flatnonzero(self.svm.probabilities(rows) >= self.svm.threshold).tolist()
            again = self.second.parse([sentences[at] for at in flagged]) if flagged else []
            for at, parses in zip(flagged, again, strict=True):
                found[at] = 2, parses
        return found
