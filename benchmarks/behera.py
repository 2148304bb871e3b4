"""Behera and Bhattacharyya's table 1 on our data: BLEU by the size of the training corpus.

As in the paper, the corpus is cleaned, and 1,000 of its changed pairs each are held out for tuning
and for testing. The last row trains on all other pairs, the unchanged ones too.
"""

import random

from common import parser, print_header, print_row

from fstgec.cli.options import report
from fstgec.formats.pairs import Pair, read_pairs
from fstgec.smt.clean import clean
from fstgec.smt.decoder import Translator
from fstgec.smt.lines import Language, translate_line
from fstgec.text.spacing import plain
from fstgec.train.smt import BleuSet, train_smt

HELD_OUT = 1000
PAPER_BASELINE, PAPER = 75.51, {1000: 76.68, 2000: 76.79, 3000: 77.44}


def main() -> None:
    data = parser(__doc__).parse_args().data
    found = read_pairs([data / "train/wi.train.m2.xz", data / "train/fce.train.m2.xz"])
    corpus = clean(pair.words() for pair in found)
    changed, unchanged = (
        [Pair(" ".join(map(plain, old)), " ".join(map(plain, new)), True) for old, new in pairs]
        for pairs in (corpus.changed, zip(corpus.unchanged, corpus.unchanged, strict=True))
    )
    # The files are in the order of their essays. Holding out runs keeps essays on one side.
    step = len(changed) // 20
    runs = [changed[at : at + step] for at in range(0, len(changed), step)]
    share = HELD_OUT // 20
    test = BleuSet("test", [pair for run in runs[:20] for pair in run[:share]])
    dev = BleuSet("dev", [pair for run in runs[:20] for pair in run[share : 2 * share]])
    train = [pair for run in runs for pair in run[2 * share :]]
    random.Random(0).shuffle(train)

    language = Language.shipped()
    print_header("Training pairs", "BLEU", "Paper")
    print_row("no correction", test.score(test.sources), PAPER_BASELINE)
    for pairs in [*(train[:size] for size in PAPER), train + unchanged]:
        translator = Translator(train_smt(pairs, language, report, [dev]), *language)
        score = test.score([translate_line(translator, line) for line in test.sources])
        print_row(f"{len(pairs):,}", score, PAPER.get(len(pairs), ""))


if __name__ == "__main__":
    main()
