import gzip
from pathlib import Path

import pytest
from helpers import needs_lmplz, run

from fstgec import build_pipeline
from fstgec.candidates.lexicon import UNLISTED, Lexicon
from fstgec.ngram import NgramModel

SENTENCES = [
    f"The {subject} {verb} {thing}."
    for subject in ("cat", "dog", "farmer", "teacher")
    for verb in ("eats", "sees", "wants")
    for thing in ("an apple", "an hour", "a house", "a unit", "<s>")
]
FAULTS = [
    ("She have two cats .", "She has two cats ."),
    ("They is very happy .", "They are very happy ."),
    ("We recieved the letter .", "We received the letter ."),
    ("He bought three book .", "He bought three books ."),
]


@pytest.fixture
def corpus(tmp_path):
    (path := tmp_path / "text.txt").write_text("\n".join([*SENTENCES, "Heldout heldout."]))
    return path


@needs_lmplz
@pytest.mark.parametrize("name", ["lm.arpa", "lm.kenlm"])
def test_train_ngram(ngram, corpus, tmp_path, name):
    options = "--order", 3, "--min-count", 1, "--hold-out", 1
    assert run("train", "ngram", corpus, "-o", tmp_path / name, *options).returncode == 0
    model = NgramModel(tmp_path / name, ngram.engine.screen.lexicon)
    assert model.cost("The cat eats an apple .".split()) < model.cost(
        "The cat eats a apple .".split()
    )
    assert "heldout" not in model.model


def test_train_lexicon(corpus, tmp_path):
    (tmp_path / "english-words.10").write_text("cat\ncats\ncat's\n")
    (table := tmp_path / "infl.csv.gz").write_bytes(gzip.compress(b"cat,noun,cats/catses\n"))
    sources = "--scowl", tmp_path, "--inflections", table
    assert run("train", "lexicon", corpus, "-o", tmp_path / "l.zip", *sources).returncode == 0
    lexicon = Lexicon.read(tmp_path / "l.zip")
    assert (lexicon.entry("cat")[:2], lexicon.level("dog")) == ((10, 15), UNLISTED)
    assert lexicon.paradigms("cats") == [("noun", (("base", "cat"), ("plural", "cats")))]
    assert [*map(lexicon.starts_with_vowel, ("hour", "house"))] == [True, False]


def as_m2(source, target):
    at = next(
        n
        for n, pair in enumerate(zip(source.split(), target.split(), strict=True))
        if len({*pair}) > 1
    )
    return f"S {source}\nA {at} {at + 1}|||X|||{target.split()[at]}|||REQUIRED|||-NONE-|||0\n\n"


@pytest.mark.parametrize("name", ["dev.m2", "dev.src"])
def test_tuning_learns_to_leave_alone_what_the_dev_set_leaves(ngram, tmp_path, name):
    house_style = "He walk to the office ."
    pairs = ([*FAULTS[2:], (house_style, house_style)]) * 20
    blocks = (as_m2(*pair) if len({*pair}) > 1 else f"S {pair[0]}\n\n" for pair in pairs)
    (tmp_path / "dev.m2").write_text("".join(blocks))
    for side, end in enumerate(("src", "ref0")):
        (tmp_path / f"dev.{end}").write_text("".join(pair[side] + "\n" for pair in pairs))
    done = run("tune", tmp_path / name, "-o", tmp_path / "my.toml", "--preset", "ngram")
    assert done.returncode == 0, done.stderr
    text, wanted = ("\n".join(side) for side in zip(*pairs, strict=True))
    assert ngram.correct(text, tokenized=True).text != wanted
    assert build_pipeline(Path(tmp_path / "my.toml")).correct(text, tokenized=True).text == wanted


def test_a_failed_tuning_run_leaves_the_output_as_it_was(tmp_path):
    (tmp_path / "dev.m2").write_text(as_m2(*FAULTS[0]))
    (output := tmp_path / "my.toml").write_text("# mine")
    assert run("tune", tmp_path / "dev.m2", "-o", output, "--preset", "nope").returncode == 2
    assert output.read_text() == "# mine"
    assert {path.name for path in tmp_path.iterdir()} == {"dev.m2", "my.toml"}
