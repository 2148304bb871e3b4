"""Schmaltz et al.'s table on FCE test. train-recurrent.sh makes the models."""

from itertools import groupby
from pathlib import Path

import numpy as np
from common import parser, print_header, print_row

from fstgec import build_detector, build_pipeline
from fstgec.evaluate.detection import Verdicts
from fstgec.files import join_lines, read_lines

arguments = parser(__doc__)
arguments.add_argument("--models", type=Path, help="the folder of train-recurrent.sh")
arguments.add_argument("--preset", action="append", default=[], help="a row for `lattice`")
given = arguments.parse_args()
lines = groupby(read_lines(given.data / "test/fce-detection.test.tsv"), bool)
sentences = [[line.split("\t") for line in group] for is_text, group in lines if is_text]
text = join_lines(" ".join(word for word, _ in rows) for rows in sentences)
labels = [any(label == "i" for _, label in rows) for rows in sentences]


def show(name, flags):
    own = Verdicts.of(flags, labels)
    print_row(name, own.precision, own.recall, own.f_score(), own.accuracy)


print_header("Model", "P", "R", "F1", "Accuracy")
show("RANDOM", np.random.default_rng(0).random(len(labels)) < 0.5)
show("Flag everything", [True] * len(labels))
names = "cnn-static cnn-nonstatic word-all word-sample char-all char-sample combination"
for name in names.split() if given.models else ():
    detector = build_detector(name.split("-")[0], given.models / name)
    show(name.upper(), [each.flagged for each in detector.detect(text, tokenized=True)])
for preset in given.preset:
    found = build_pipeline(preset).detect(text, tokenized=True)
    show(f"`lattice`, `{preset}`", [each.flagged for each in found])
    wrong = [label == "i" for rows in sentences for _, label in rows]
    tokens = Verdicts.of([token.flagged for each in found for token in each.tokens], wrong)
    print_row("Its tokens, with F0.5", tokens.precision, tokens.recall, tokens.f_score(0.5), "")
    shares = np.array([each.probability for each in found])
    for part in (5 * shares).astype(int) == np.arange(5)[:, None]:
        print(f"{part.sum()} sentences of mean probability {shares[part].mean():.2f}:", end=" ")
        print(f"{np.array(labels)[part].mean():.2f} faulty")
