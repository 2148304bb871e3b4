"""The CNN, WORD, CHAR and RNNsearch, trained here on a toy language with one kind of error."""

import shutil
from random import Random

import pytest
import torch
from helpers import needs_gpu
from typer.testing import CliRunner

from fstgec import ModelError, PrefixTree, build_detector, build_pipeline
from fstgec.candidates.lexicon import SHIPPED, Lexicon
from fstgec.cli.main import app
from fstgec.decode.load import Place, load_scorer
from fstgec.formats.misspellings import read_misspellings
from fstgec.formats.pairs import read_pairs
from fstgec.recurrent.beam import beam_search
from fstgec.recurrent.network import EncoderDecoder, Shape
from fstgec.recurrent.rnnsearch import RnnCorrector, RnnSearch
from fstgec.recurrent.tagging import TagWriter, tagged
from fstgec.recurrent.vocabulary import END, Vocabulary
from fstgec.train.recurrent import read_vectors

TEXT = "he like the dog .\nhe likes the dog .\nthey like a cat today .\nthey likes a cat today .\n"


def train(*arguments):
    result = CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random, lines = tmp_path_factory.mktemp("recurrent"), Random(0), []
    for number in range(1200):
        subject, verb = random.choice([("he", "likes"), ("she", "likes"), ("they", "like")])
        noun = random.choice(["dog", "cat", "book", f"thing{number}"])
        rest = f"{random.choice(['the', 'a'])} {noun}{random.choice(['', ' today'])} ."
        lines.append(
            f"{subject} {random.choice(['like', 'likes'])} {rest}\t{subject} {verb} {rest}\n"
        )
    lines += ["they like the wrld .\tthey like the world .\n"] * 3
    (folder / "pairs.tsv").write_text("".join(lines))
    (folder / "clean.txt").write_text("".join(line.split("\t")[1] for line in lines))
    (folder / "typos.dat").write_text("$world\nwrld 2\nwordl\n$because\nbecuase\n" * 20)
    train("vectors", folder / "clean.txt", "--size", 16, "--threads", 1, "-o", folder / "words.vec")
    data = folder / "pairs.tsv", "--tokenized", "--batch", 200, "--device", "cpu"
    small = "--hidden", 32, "--epochs", 4, "--rate", 0.01
    train("cnn", *data, "--vectors", folder / "words.vec", "--epochs", 5, "-o", folder / "cnn")
    train("word", *data, *small, "--sample", 0.5, "-o", folder / "word")
    train("char", *data, *small, "-o", folder / "char")
    members = (folder / name for name in ("cnn", "word", "char"))
    train("combination", *members, "--dev", folder / "pairs.tsv", "-o", folder / "combination")
    train(
        "speller",
        folder / "typos.dat",
        "--hidden",
        64,
        "--epochs",
        70,
        "--batch",
        400,
        "-o",
        folder / "speller",
    )
    train("rnnsearch", *data, *small, "--speller", folder / "speller", "-o", folder / "rnn")
    return folder


@pytest.mark.parametrize("method", ["cnn", "word", "char", "combination"])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_each_detector_learns_agreement(folder, method, device):
    detector = build_detector(method, folder / method, device=device)
    found = detector.detect(TEXT + "\n", tokenized=True)
    assert [each.flagged for each in found] == [True, False, False, True, False]
    alone = detector.detect(TEXT.splitlines()[0], tokenized=True)
    assert alone[0].probability == pytest.approx(found[0].probability, abs=1e-3)


def test_a_wrong_or_damaged_folder_is_named(folder, tmp_path):
    with pytest.raises(ModelError, match="holds a cnn model"):
        build_detector("word", folder / "cnn")
    shutil.copytree(folder / "word", tmp_path / "m")
    (tmp_path / "m/model.safetensors").write_bytes(b"cut")
    with pytest.raises(ModelError, match="not a model"):
        build_detector("word", tmp_path / "m")


def test_tags_mark_the_edits():
    vocabulary = Vocabulary(["a", "b", "c", "<del>"])
    ids = tagged("a <del> x b".split(), "c a <del> b".split(), vocabulary)
    wanted = "<ins> c </ins> a <del> <del> <UNK> </del> b </s>"
    assert " ".join(vocabulary.names[n] for n in ids) == wanted
    assert ids[4] != ids[5]


@pytest.mark.parametrize("seed", range(6))
def test_even_an_untrained_model_writes_its_source_between_well_formed_tags(seed):
    torch.manual_seed(seed)
    vocabulary = Vocabulary([*"abcdef"])
    model = EncoderDecoder(Shape(len(vocabulary.names), 11, 8, 8)).eval()
    written = " ".join(TagWriter(model, vocabulary, seed / 2).write([*"faea"]))
    kept = " ".join(part.partition("<ins>")[0] for part in written.split("</ins>"))
    assert kept.replace("<del>", "").replace("</del>", "").split() == [*"faea"]
    assert written.count("<del>") == written.count("</del>")


@pytest.mark.parametrize(
    ("way", "wanted"),
    [("none", "<UNK>"), ("copy", "wrld"), ("table", "world"), ("speller", "world")],
)
def test_each_way_fills_in_unknown_words(folder, way, wanted):
    corrector = RnnCorrector(folder / "rnn", Lexicon.read(SHIPPED), way, "cpu")
    lists = corrector.nbest(["he like the wrld .".split(), "he like a Zork .".split()])
    assert lists[0][0][0] == ["he", "likes", "the", wanted, "."]
    assert lists[1][0][0][3] == ("<UNK>" if way == "none" else "Zork")


def test_rnnsearch_corrects_alone_and_as_a_member(folder):
    alone = build_pipeline(folder / "rnn/alone.toml", device="cpu")
    assert alone.correct("he like the wrld .", tokenized=True).text == "he likes the world ."
    config = {"preset": "ngram", "scorers": [{"model": str(folder / "rnn"), "weight": 3.0}]}
    best = build_pipeline(config, device="cpu").nbest("So she like the dog.", 2)[0]
    assert ("she likes" in best.text, "neural0" in best.features) == (True, True)


def test_the_scorer_gives_the_beams_scores(folder):
    search, source = RnnSearch(folder / "rnn", "cpu"), "he like the dog today ."
    (outputs,) = beam_search(search.model, search.vocabulary.sources([source.split()]), 3)
    scorer, tree, tips = load_scorer(str(folder / "rnn"), place=Place("cpu")), PrefixTree(), []
    for output in outputs:
        tips.append(-1)
        for word in *output.words, END:
            tips[-1] = tree.child(tips[-1], word)
        (scores,) = scorer.score([source], [tree])
    totals = [sum(scores[node] for node in tree.path(tip)) for tip in tips]
    assert totals == pytest.approx([output.score for output in outputs], abs=1e-2)


def test_aesw_spelling_lists_and_vectors_are_read(folder, tmp_path):
    (tmp_path / "a.xml").write_text(
        '<training><par pid="1"><sentence sid="1.0">We <del>shows</del><ins>show</ins> that '
        "_MATH_ &lt; 1<ins>,</ins> always.</sentence></par></training>"
    )
    wanted = "We shows that _MATH_ < 1 always.", "We show that _MATH_ < 1, always.", False
    assert read_pairs([tmp_path / "a.xml"]) == [wanted]
    assert [*read_misspellings(folder / "typos.dat")][:2] == [("wrld", "world"), ("wordl", "world")]
    assert read_vectors(folder / "words.vec")["likes"].shape == (16,)
