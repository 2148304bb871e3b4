import math

import pytest
from helpers import ROOT

from fstgec import InputError
from fstgec.evaluate.bleu import bleu
from fstgec.evaluate.gleu import gleu
from fstgec.evaluate.maxmatch import maxmatch
from fstgec.files import read_lines
from fstgec.formats.m2 import parse_m2, read_m2

DATA = ROOT.parent / "shared/data"
needs_data = pytest.mark.skipif(not DATA.exists(), reason="the benchmark data is not here")


def block(source, *edits):
    lines = [f"A {span}|||X|||{new}|||REQUIRED|||-NONE-|||{who}" for span, new, who in edits]
    return parse_m2([f"S {source}", *lines], "gold.m2")


@pytest.mark.parametrize(
    ("source", "edits", "hypothesis", "counts"),
    [
        ("a b c", [("1 2", "x", 0)], "a x c", (1, 1, 1)),
        ("a b c", [("1 2", "x||y", 0)], "a y c", (1, 1, 1)),
        ("a b c", [("1 2", "-NONE-", 0)], "a c", (1, 1, 1)),
        ("a b c", [("1 2", "x", 0)], "a X c", (0, 1, 1)),
        ("a b c", [("1 2", "the b", 0)], "a the b c", (1, 1, 1)),
        ("a b c", [("1 1", "x", 0)], "a x x b c", (1, 2, 1)),
        ("a b c", [("1 1", "x", 0), ("1 1", "y", 0)], "a y x b c", (2, 2, 2)),
        ("a b c d e", [], "x b c y e", (0, 1, 0)),
        ("a b c d e", [], "x b c d y", (0, 2, 0)),
        ("a b c", [("0 1", "x", 0), ("2 3", "y", 1)], "a b y", (1, 1, 1)),
        ("a b c", [("0 1", "x", 0), ("-1 -1", "-NONE-", 1)], "a b c", (0, 0, 0)),
        ("a b", [], "", (0, 1, 0)),
        ("", [], "a", (0, 1, 0)),
    ],
)
def test_maxmatch_counts(source, edits, hypothesis, counts):
    assert maxmatch(block(source, *edits), [hypothesis]) == counts


def test_a_long_repetitive_hypothesis_is_scored():
    gold = block("the cat sat on the mat " * 5, ("1 2", "dog", 0))
    assert maxmatch(gold, ["the dog " * 500]).correct == 1


@pytest.mark.parametrize("line", ["A 0 9|||X|||y|||R|||-NONE-|||0", "A 0 1|||X", "stray"])
def test_a_bad_m2_line_is_named(line):
    with pytest.raises(InputError, match=r"gold\.m2: line 2"):
        parse_m2(["S a b", line], "gold.m2")


def test_gleu_punishes_errors_that_are_kept():
    source, reference = "x b c d e f g h", "a b c d e f g h"
    assert gleu([source], [reference], [[reference]]) == 100
    kept = 100 * (6 / 8 * 5 / 7 * 4 / 6 * 3 / 5) ** 0.25
    assert gleu([source], [source], [[reference]]) == pytest.approx(kept)


def test_bleu_has_a_brevity_penalty():
    assert bleu(["a b c d"], [["a b c d e"]]) == pytest.approx(100 * math.exp(-0.25))


@needs_data
@pytest.mark.parametrize(
    ("gold", "output", "score"),
    [
        ("test/conll14", "conll14/AMU16", 49.52),
        ("test/conll14", "conll14/vote-of-7", 71.76),
        ("dev/wi-dev", "wi-dev/T5-11B", 67.10),
    ],
)
def test_published_outputs_get_their_known_f_score(gold, output, score):
    counts = maxmatch(read_m2(DATA / f"{gold}.m2"), read_lines(DATA / f"systems/{output}.txt"))
    assert counts.f_score == pytest.approx(score, abs=0.01)


@needs_data
def test_a_published_output_gets_its_known_gleu():
    source, *wanted = (
        read_lines(DATA / f"test/jfleg-test.{end}") for end in "src ref0 ref1 ref2 ref3".split()
    )
    output = read_lines(DATA / "systems/jfleg-test/AMU16.txt")
    assert gleu(source, output, wanted) == pytest.approx(50.09, abs=0.01)
