"""RNNsearch on FCE test, with each way to handle unknown words. See train-recurrent.sh."""

from pathlib import Path

from common import corrected, parser, print_header, print_row

from fstgec import build_pipeline
from fstgec.candidates.lexicon import SHIPPED, Lexicon
from fstgec.evaluate.gleu import gleu
from fstgec.formats.m2 import read_m2
from fstgec.formats.misspellings import read_misspellings
from fstgec.formats.pairs import read_pairs
from fstgec.recurrent.rnnsearch import WAYS, RnnCorrector
from fstgec.train.devsets import MaxMatchSet

EXAMPLES = "the dog eated the bone", "the dog ate bone", "an abjad is a wrtiing system"
arguments = parser(__doc__)
arguments.add_argument("model", type=Path)
given = arguments.parse_args()
trained = [pair.source.lower() for pair in read_pairs([given.data / "train/fce.train.m2.xz"])]
lists = [*given.data.glob("spelling/*.tsv"), *given.data.glob("spelling/*.dat")]
misspelt = {
    old for path in lists if "tagged" not in path.name for old, _ in read_misspellings(path)
}
assert not any(example in line for example in EXAMPLES for line in trained)
assert misspelt.isdisjoint({"eated", "abjad", "wrtiing"})
test, lexicon = MaxMatchSet(given.data / "test/fce.test.m2"), Lexicon.read(SHIPPED)
references = [" ".join(block.corrected()) for block in read_m2(given.data / "test/fce.test.m2")]


def show(name, outputs, examples):
    total, fluency = test.total(outputs), gleu(test.sources, outputs, [references])
    print_row(name, total.precision, total.recall, total.f_score, fluency, "; ".join(examples))


print_header("Unknown words", "P", "R", "F0.5", "GLEU", "The examples")
show("The source", test.sources, EXAMPLES)
for way in WAYS:
    lists = RnnCorrector(given.model, lexicon, way).nbest(
        [s.split() for s in (*EXAMPLES, *test.sources)]
    )
    outputs = [" ".join(wordings[0][0]) for wordings in lists]
    show(way, outputs[3:], outputs[:3])
alone = build_pipeline(given.model / "alone.toml")
show("alone.toml", corrected(alone, test), (alone.correct(each).text for each in EXAMPLES))
