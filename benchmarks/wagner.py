"""Wagner et al.'s table on the reserved text, and the two-stage parser on held-out trees."""

import time
from collections import defaultdict
from itertools import islice
from random import Random

import numpy as np
from common import parser, print_header, print_row

from fstgec import build_pipeline
from fstgec.candidates.lexicon import SHIPPED, Lexicon
from fstgec.detect import wagner
from fstgec.doubt import SENTENCE, TOKEN, decision_of, sentence_features
from fstgec.evaluate.brackets import bracket_f1
from fstgec.evaluate.detection import Verdicts
from fstgec.files import read_lines
from fstgec.formats.trees import read_trees
from fstgec.text.diff import differences
from fstgec.text.tokens import split_words
from fstgec.train.calibrate import calibrate, examples
from fstgec.train.corrupt import Wagner, corrupt
from fstgec.train.parser import KINDS, features_of, fit_curve, fit_svm
from fstgec.train.treebank import corrupted

RESERVED, HELD_OUT_TREES, FOLDS = 20_000, 460, 10
arguments = parser(__doc__)
arguments.add_argument("--size", type=int, default=1600, help="sentences for each kind")
arguments.add_argument("--lattice-size", type=int, default=500, help="those that `lattice` judges")
given = arguments.parse_args()
lexicon, random = Lexicon.read(SHIPPED), Random(0)
stages, pipeline = wagner.TwoStageParser(wagner.SHIPPED, lexicon), build_pipeline()


def balanced(lines, kind):
    """Return sentences with their faulty spans: half as they are, and half with an error."""
    pairs = ((*map(split_words, pair),) for pair in corrupt(lines, Wagner(kind, lexicon), 0))
    pairs = (p for p in pairs if p[0] != p[1] and all(10 <= len(side) <= 20 for side in p))
    sides = [(pair[at % 2], pair[1]) for at, pair in enumerate(islice(pairs, given.size))]
    return [(old, [edit[:2] for edit in differences(old, new)]) for old, new in sides]


def folded(count, judge):
    """Return the verdicts that `judge(train, test)` gives on each tenth."""
    flags, folds = np.zeros(count, bool), np.arange(count) // 2 % FOLDS
    for fold in range(FOLDS):
        flags[folds == fold] = judge(folds != fold, folds == fold)
    return flags


def flags_of(decision, rows):
    return decision.probabilities(rows) >= decision.threshold


def by_parsing(labelled, labels):
    rows = features_of(stages.first, [words for words, _ in labelled])

    def neighbours(train, test):
        known = train & ~labels & (np.arange(len(rows)) < 0.8 * len(rows))
        tuning = train & (np.arange(len(rows)) >= 0.8 * len(rows))
        shortfalls = wagner.Neighbours(rows[known]).shortfalls
        return flags_of(fit_curve(shortfalls(rows[tuning]), labels[tuning]), shortfalls(rows[test]))

    def machine(train, test):
        return flags_of(fit_svm(rows[train], labels[train]), rows[test])

    yield "parse-knn", folded(len(rows), neighbours)
    yield "parse-svm", folded(len(rows), machine)
    yield "parse-svm, as shipped", flags_of(stages.svm, rows)


def by_lattice(labelled):
    found = np.array([*examples(pipeline, labelled), None], object)[:-1]

    def judged(token, sentence, some):
        token = decision_of(token, TOKEN)
        rows = np.stack([sentence_features(each, token) for each, _ in some])
        return flags_of(decision_of(sentence, SENTENCE), rows)

    def refitted(train, test):
        return judged(**calibrate(found[train], str)["detection"], some=found[test])

    yield "lattice", folded(len(found), refitted)
    yield "lattice, as shipped", judged(**vars(pipeline.config.detection), some=found)


lines = [
    line for path in sorted(given.data.glob("text/*")) for line in read_lines(path)[-RESERVED:]
]
print_header("Error", "Method", "P", "R", "F", "Accuracy")
scores = defaultdict(list)
for kind in KINDS:
    labelled = balanced(random.sample(lines, len(lines)), kind)
    labels = np.array([bool(spans) for _, spans in labelled])
    for name, flags in *by_parsing(labelled, labels), *by_lattice(labelled[: given.lattice_size]):
        own = Verdicts.of(flags, labels[: len(flags)])
        print_row(kind, name, own.precision, own.recall, own.f_score(), own.accuracy)
        scores[name].append(own.f_score())
print("\nMean F:", ", ".join(f"{name} {np.mean(own):.2f}" for name, own in scores.items()), "\n")

trees = read_trees(given.data / "trees/gum.ptb.xz")
clean = [tree for tree in trees[-HELD_OUT_TREES:] if 10 <= len(tree.words()) <= 20]
faulty = [*corrupted(clean * 4, Wagner("mix", lexicon), random, trees[:-HELD_OUT_TREES])]
print_header("Trees", "Count", "First grammar", "Second", "Two stages", "First, a second")
for name, golds in ("Grammatical", clean), ("Faulty", faulty):
    sentences, began = [tree.words() for tree in golds], time.process_time()
    first, rate = stages.first.parse(sentences), len(golds) / (time.process_time() - began)
    found = first, stages.second.parse(sentences), [each for _, each in stages.parse(sentences)]
    print_row(name, len(golds), *(bracket_f1(golds, (p[0].tree for p in f)) for f in found), rate)
