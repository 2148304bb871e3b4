"""Training the two grammars, and the two detectors that judge by their probabilities."""

import json
import lzma
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from itertools import batched, islice
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import ArrayLike
from safetensors.numpy import save

from fstgec.candidates.lexicon import Lexicon
from fstgec.decision import Decision, Floats
from fstgec.detect.chart import Parser
from fstgec.detect.grammar import count_rules
from fstgec.detect.wagner import GRAMMARS, KIND, Neighbours, Sentences, parse_features
from fstgec.errors import InputError
from fstgec.evaluate.detection import Verdicts
from fstgec.extras import extra
from fstgec.files import make_folder, replacing
from fstgec.formats.trees import Tree
from fstgec.progress import progress
from fstgec.store import WEIGHTS, write_model
from fstgec.text.tokens import split_words
from fstgec.train.corrupt import Wagner, corrupt
from fstgec.train.decide import fit_decision
from fstgec.train.treebank import corrupted
from fstgec.workers import default_count, ordered_map

KINDS = "extra", "missing", "real-word", "agreement"
_LONGEST, _FAULTY_COPIES, _FEWEST = 30, 2, 20
_PRECISION = 63.0
"""Flagging everything has a good F-score, so thresholds must reach this precision on even odds."""


def features_of(parser: Parser, sentences: Sentences) -> Floats:
    """Parse on all cores."""
    order = sorted(range(len(sentences)), key=lambda at: len(sentences[at]))
    batches = [[sentences[at] for at in some] for some in batched(order, 200, strict=False)]
    found = ordered_map(lambda batch: parse_features(parser, batch), batches, default_count())
    return np.concatenate([*progress(found, "Parsing", len(batches))])[np.argsort(order)]


def fit_svm(features: Floats, labels: ArrayLike) -> Decision:
    """Return a linear support vector machine, with its margin turned into a probability."""
    with extra("train"):
        from sklearn.svm import LinearSVC
    mean, spread = features.mean(0), features.std(0) + 1e-6
    machine = LinearSVC(C=0.05, dual=False).fit((features - mean) / spread, labels)
    weights = machine.coef_[0] / spread
    curve = fit_curve((features @ weights)[:, None], labels)
    return replace(curve, weights=(*(curve.weights[0] * weights).tolist(),))


def fit_curve(scores: Floats, labels: ArrayLike) -> Decision:
    curve = fit_decision(scores, labels)
    shares = curve.probabilities(scores)

    def merit(threshold: float) -> float:
        verdicts = Verdicts.of(shares >= threshold, labels)
        return verdicts.f_score() - 10 * max(0.0, _PRECISION - verdicts.precision)

    return replace(curve, threshold=max((n / 100 for n in range(20, 70)), key=merit))


def train_parser(
    trees: Sequence[Tree],
    lines: Iterable[str],
    count: int,
    lexicon: Lexicon,
    folder: Path,
    report: Callable[[str], None],
) -> None:
    """`count` of the clean lines are parsed as they are, and again with an error."""
    make_folder(folder)
    clean = [*islice((line for line in lines if 2 < len(split_words(line)) <= _LONGEST), count)]
    pairs = [
        (split_words(old), split_words(new))
        for number, kind in enumerate(KINDS)
        for old, new in corrupt(clean[number :: len(KINDS)], Wagner(kind, lexicon), number)
        if old != new
    ]
    if len(pairs) < _FEWEST:
        raise InputError(f"the text has under {_FEWEST} sentences to put an error in")
    faulty = corrupted([*trees] * _FAULTY_COPIES, Wagner("mix", lexicon), Random(0))
    grammars = count_rules(trees, lexicon), count_rules([*trees, *faulty], lexicon)
    rows = features_of(Parser(grammars[0], lexicon), [side for pair in pairs for side in pair])
    labels = np.arange(len(rows)) % 2 == 0
    # A sentence must not be its own neighbour.
    halves = rows[0::4], rows[1::4], rows[2::4], rows[3::4]
    shortfalls = [Neighbours(halves[3 if n < 2 else 1]).shortfalls(h) for n, h in enumerate(halves)]
    wrong = np.concatenate([np.full(len(half), n % 2 == 0) for n, half in enumerate(halves)])
    svm, knn = fit_svm(rows, labels), fit_curve(np.concatenate(shortfalls), wrong)
    report(
        f"parse-svm: {Verdicts.of(svm.probabilities(rows) >= svm.threshold, labels)} in training"
    )
    files = {WEIGHTS: save({"grammatical": rows[1::2].astype(np.float16)})}
    for name, counts in zip(GRAMMARS, grammars, strict=True):
        files[name] = lzma.compress(json.dumps(counts._asdict(), sort_keys=True).encode())
    for name, data in files.items():
        with replacing(folder / name) as target:
            target.write_bytes(data)
    write_model(folder, {"kind": KIND, "svm": asdict(svm), "knn": asdict(knn)})
