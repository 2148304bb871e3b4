"""Detection by the lattice and by parse probability, and the parser."""

import math
from collections import Counter
from random import Random

import pytest
from helpers import ROOT, run, sentences
from hypothesis import given, settings

from fstgec import InputError, build_detector
from fstgec.candidates.lexicon import SHIPPED, Lexicon
from fstgec.detect import wagner
from fstgec.detect.chart import Parser
from fstgec.detect.grammar import Counts
from fstgec.evaluate.brackets import bracket_f1
from fstgec.evaluate.detection import Verdicts
from fstgec.formats.trees import read_trees
from fstgec.text.tokens import split_words
from fstgec.train.corrupt import Wagner, corrupt
from fstgec.train.treebank import corrupted

LEXICON = Lexicon.read(SHIPPED)
CLEAN = (ROOT / "notebooks/sentences.txt").read_text().splitlines()
FAULTY = [old for old, new in corrupt(CLEAN, Wagner("mix", LEXICON), 0) if old != new]


@pytest.fixture(scope="module")
def stages():
    return wagner.TwoStageParser(wagner.SHIPPED, LEXICON)


def test_the_lattice_flags_sentences_and_tokens(pipeline):
    text = "My sister works in a small bakery. I ate a apple with teh children."
    right, wrong = pipeline.detect(text)
    assert text[wrong.start : wrong.end] == "I ate a apple with teh children."
    assert (right.flagged, wrong.flagged) == (False, True)
    *others, first, second = sorted(wrong.tokens, key=lambda each: each.probability)
    assert {text[each.start : each.end] for each in (first, second)} == {"a", "teh"}
    assert (second.flagged, any(each.flagged for each in others)) == (True, False)


@given(sentence=sentences())
@settings(max_examples=25)
def test_each_line_gets_a_probability_and_each_token_too(ngram, sentence):
    own, empty = ngram.detect(" ".join(sentence.words) + "\n\n", tokenized=True)
    assert (0 <= own.probability <= 1, empty.probability) == (True, 0)
    assert len(own.tokens) == len(sentence.words)


@pytest.mark.parametrize(
    ("method", "least"), [("lattice", 78), ("parse-svm", 62), ("parse-knn", 60)]
)
def test_each_shipped_method_tells_faulty_from_clean(neural, method, least):
    detector = neural if method == "lattice" else build_detector(method)
    found = detector.detect(
        "\n".join(" ".join(split_words(s)) for s in CLEAN + FAULTY), tokenized=True
    )
    labels = [False] * len(CLEAN) + [True] * len(FAULTY)
    assert Verdicts.of([each.flagged for each in found], labels).accuracy > least


def test_the_commands_print_a_line_for_each_line():
    text = b"She has wrote teh letter .\n\nIt ( still ) works .\n"
    rows = run("detect", "--preset", "ngram", "--tokenized", stdin=text).stdout.splitlines()
    assert [row.split(b"\t")[0] for row in rows[:2]] == [b"1", b"0"]
    trees = run("parse", "--tokenized", stdin=text).stdout.decode().splitlines()
    assert (len(trees), trees[1], "(-LRB- -LRB-)" in trees[2]) == (3, "", True)
    for wrong in ["--method", "cnn"], ["--method", "word", "--model", ROOT], ["--model", ROOT]:
        assert run("detect", *wrong, stdin=text).returncode == 2


def test_the_two_parses_are_the_likeliest_two():
    binary = {"ROOT NP VP": 1, "VP V NP": 3, "VP VP PP": 1, "NP NP PP": 1, "PP P NP": 1}
    words = Counter({"N dogs": 9, "N cats": 9, "N hats": 9, "V chase": 9, "P with": 9})
    parser = Parser(Counts(Counter(binary), Counter({"NP N": 9}), words), LEXICON)
    ((best, second),) = parser.parse(["dogs chase cats with hats".split()])
    assert str(best.tree).startswith("(ROOT (NP (N dogs)) (VP (VP (V chase) (NP (N cats))) (PP")
    assert "(NP (NP (N cats)) (PP" in str(second.tree)
    assert best.score - second.score == pytest.approx(math.log(0.25 / 0.1), abs=1e-4)


@given(sentence=sentences(12))
@settings(max_examples=25)
def test_every_sentence_has_parses_that_spell_it(stages, sentence):
    ((_, parses),) = stages.parse([sentence.words])
    best, second = parses[0], parses[-1]
    assert best.tree.words() == second.tree.words() == [*sentence.words]
    assert -math.inf < second.score <= best.score + 1e-3


def test_a_parse_does_not_depend_on_its_batch(stages):
    words = [*map(split_words, CLEAN[:12])]
    assert stages.first.parse(words) == [stages.first.parse([each])[0] for each in words]


def test_training_on_trees_gives_a_parser_that_finds_them(stages, tmp_path):
    trees = [parses[0].tree for parses in stages.first.parse([*map(split_words, CLEAN)])]
    (tmp_path / "own.ptb").write_text("\n".join(map(str, trees)))
    assert read_trees(tmp_path / "own.ptb") == trees
    text = ROOT / "notebooks/sentences.txt"
    assert run("train", "parser", tmp_path / "own.ptb", text, "-o", tmp_path / "m").returncode == 0
    own = wagner.TwoStageParser(tmp_path / "m", LEXICON)
    faulty = [*corrupted(trees, Wagner("mix", LEXICON), Random(1))]
    first, second, clean = (
        bracket_f1(golds, (each[0].tree for each in parser.parse([t.words() for t in golds])))
        for parser, golds in ((own.first, faulty), (own.second, faulty), (own.first, trees))
    )
    assert first < second < clean > 95


@pytest.mark.parametrize("text", ["", "(S (NP a)", "a b", "(S (NN a) b)", "(" * 999])
def test_a_broken_treebank_is_refused(text, tmp_path):
    (tmp_path / "t").write_text(text)
    with pytest.raises(InputError):
        read_trees(tmp_path / "t")


def test_calibration_writes_a_config_that_detects(tmp_path):
    pairs = [*corrupt(CLEAN, Wagner("real-word", LEXICON), 0), *zip(CLEAN, CLEAN, strict=True)]
    (tmp_path / "p.tsv").write_text("".join(f"{old}\t{new}\n" for old, new in pairs))
    run("train", "lattice", tmp_path / "p.tsv", "--preset", "ngram", "-o", tmp_path / "c.toml")
    done = run("detect", "--config", tmp_path / "c.toml", stdin=b"I want too go their now.")
    assert done.stdout[:2] == b"1\t"
