"""Fitting the probabilities of `detect --method lattice` to labelled sentences."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fstgec.config import Table
from fstgec.corrector import Pipeline
from fstgec.decision import Decision, Floats
from fstgec.doubt import SENTENCE, TOKEN, note_habits, sentence_features, token_features
from fstgec.evaluate.detection import Verdicts
from fstgec.files import join_lines
from fstgec.formats.m2 import read_m2
from fstgec.formats.pairs import read_pairs
from fstgec.progress import progress
from fstgec.text.diff import differences
from fstgec.text.documents import by_line
from fstgec.text.spacing import plain
from fstgec.train.decide import fit_decision

type Labelled = tuple[Sequence[str], Sequence[tuple[int, int]]]
"""A sentence's words, and the spans that need an edit."""
type Example = tuple[Floats, Floats]
"""Each token's features and label."""


def read_labelled(path: Path, tokenized: bool) -> list[Labelled]:
    if ".m2" in path.suffixes:
        return [(b.source, [(e.start, e.end) for e in b.annotations[0]]) for b in read_m2(path)]
    sides = (pair.words() for pair in read_pairs([path], tokenized))
    return [(old, [edit[:2] for edit in differences(old, new)]) for old, new in sides]


def examples(pipeline: Pipeline, labelled: Sequence[Labelled]) -> list[Example]:
    """Search sentences as one document."""
    text = join_lines(" ".join(map(plain, words)) for words, _ in labelled)
    document = pipeline.read(text, tokenized=True)
    _, found = next(pipeline.search([document], need_costs=not pipeline.engine.tagged))
    lines = by_line(document, ((pair[0].sentence, pair) for pair in found))
    searched = []
    for (_, spans), (*_, parts) in zip(progress(labelled, "Searching"), lines, strict=True):
        if parts:
            rows = np.concatenate([token_features(pipeline.engine, *pair) for _, pair in parts])
            labels = np.zeros(len(rows))
            for start, end in spans:
                labels[min(start, len(rows) - 1) : max(end, start + 1)] = 1
            searched.append((rows, labels))
    note_habits([rows for rows, _ in searched])
    return searched


def calibrate(found: Sequence[Example], report: Callable[[str], None]) -> Table:
    """Return the table `detection`. Tokens are flagged for F0.5, and sentences at even odds."""
    rows, labels = (np.concatenate(each) for each in zip(*found, strict=True))
    token = fit_decision(rows, labels, 0.5)
    verdicts = Verdicts.of(token.probabilities(rows) >= token.threshold, labels)
    report(f"tokens: F0.5 {verdicts.f_score(0.5):.2f}")
    rows = np.stack([sentence_features(each, token) for each, _ in found])
    labels = np.array([each.max() for _, each in found])
    sentence = replace(fit_decision(rows, labels), threshold=0.5)
    report(f"sentences: {Verdicts.of(sentence.probabilities(rows) >= sentence.threshold, labels)}")
    return {"detection": {"token": _table(token, TOKEN), "sentence": _table(sentence, SENTENCE)}}


def _table(decision: Decision, names: Sequence[str]) -> Table:
    values = *decision.weights, decision.offset, decision.threshold
    return {n: round(v, 3) for n, v in zip((*names, "offset", "threshold"), values, strict=True)}
