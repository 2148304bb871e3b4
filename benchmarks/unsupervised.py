"""The unsupervised table of Stahlberg, Bryant and Byrne (2019), from our system beside theirs."""

import math
from dataclasses import replace
from pathlib import Path

from common import corrected, parser, print_header, print_row, test_sets

from fstgec import build_pipeline
from fstgec.config import Config, load_config
from fstgec.train.devsets import MaxMatchSet

NARROW_KINDS = """spelling inflection noun-number agreement tense verb-form comparison article
determiner preposition""".split()


def bryant_briscoe(penalty: float) -> Config:
    """Their narrow sets under the 5-gram alone, with one penalty for every edit."""
    base = load_config("ngram")
    return replace(
        base,
        grammars=(Path(__file__).parent / "bryant-briscoe",),
        ngram=replace(base.ngram, weight=1.0),
        document=replace(base.document, surcharge=0.0),
        caution=replace(base.caution, surcharge=0.0),
        penalties={"default": math.inf} | dict.fromkeys(NARROW_KINDS, penalty),
        # `rarity` completes the 5-gram's cost of a rare word. The others rule out what their
        # system never offers: new spellings of names and listed words, and "to go" for "going".
        features={"classes": 0.0, "rarity": 1.0}
        | dict.fromkeys(("capitalised", "listed", "infinitive"), 1e3),
    )


def main() -> None:
    data = parser(__doc__).parse_args().data
    dev, (conll, jfleg) = MaxMatchSet(data / "dev/conll13.m2"), test_sets(data)
    penalty = max(
        range(3, 10), key=lambda p: dev.score(corrected(build_pipeline(bryant_briscoe(p)), dev))
    )
    neural = load_config("neural")
    without_ngram = replace(neural, ngram=replace(neural.ngram, weight=0.0))
    rows = [
        (
            f"Narrow sets, one penalty ({penalty})",
            bryant_briscoe(penalty),
            (40.56, 20.81, 34.09, 48.75),
        ),
        ("E + 5-gram (`ngram`)", load_config("ngram"), (40.62, 20.72, 34.08, 48.95)),
        ("E + neural LM, L's weight 0", without_ngram, ("",) * 4),
        ("E + 5-gram + neural LM (`neural`)", neural, (53.64, 26.34, 44.43, 52.61)),
    ]
    measures = ("P", "R", "F0.5", "GLEU")
    print_header("System", *measures, *(f"Paper {name}" for name in measures))
    for name, config, paper in rows:
        pipeline = build_pipeline(config)
        counts, gleu = (
            conll.total(corrected(pipeline, conll)),
            jfleg.score(corrected(pipeline, jfleg)),
        )
        print_row(name, counts.precision, counts.recall, counts.f_score, gleu, *paper)
    print_row("The paper's other tuning of the last row", *[""] * 4, 54.43, 25.21, 44.19, 50.93)


if __name__ == "__main__":
    main()
