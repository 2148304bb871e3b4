"""Tags, the tagger, translation models, and their training."""

import json
from itertools import pairwise

import pytest
import torch
from helpers import WORDS, prose, run
from hypothesis import given, settings
from hypothesis import strategies as st
from peft import PeftModel
from transformers import AutoModel

from fstgec import ModelError, PrefixTree, apply_edits, build_pipeline
from fstgec.candidates.candidate import apply_candidates
from fstgec.candidates.case import uncapitalised
from fstgec.candidates.tags import OTHER, SPELL, expand, tags_of
from fstgec.decode.hub import locate
from fstgec.decode.load import Place, load_scorer, load_tagger
from fstgec.decode.packing import Packed
from fstgec.decode.paths import best_path
from fstgec.decode.plain import PlainScorer
from fstgec.decode.tree_scorer import TreeScorer
from fstgec.formats.pairs import Pair, read_pairs
from fstgec.text.diff import word_edits
from fstgec.text.tokens import split_words
from fstgec.train import loop
from fstgec.train.narrow import narrow_frozen_layers
from fstgec.train.nmt import train_nmt

T5 = "google/flan-t5-small"
PAIRS = [
    ("We like very much tea.", "We like tea very much."),
    ("She needs many informations.", "She needs much information."),
    ("However he stayed.", "However, he stayed."),
]
EXACT = Place("cpu", "fp32")


@given(st.lists(st.sampled_from(WORDS)), st.lists(st.sampled_from(WORDS)))
def test_word_edits_turn_the_source_into_the_target(source, target):
    assert apply_candidates(source, word_edits(source, target)) == target


@pytest.mark.parametrize(
    ("source", "target", "names"),
    [
        ("He eat it.", "He ate it.", ["<verb:past>"]),
        ("The life is hard.", "Life is hard.", ["<delete>"]),
        ("Dog barked.", "The dog barked.", ["the"]),
        ("It rained, we left.", "It rained. We left.", ["."]),
        ("I always am late.", "I am always late.", ["<right:1>"]),
        ("We met in london", "We met in London.", ["<capital>", "."]),
        ("It is a note book.", "It is a notebook.", ["<merge>"]),
    ],
)
def test_tags_spell_the_correction(ngram, source, target, names):
    lexicon, words = ngram.engine.screen.lexicon, split_words(source)
    tags = tags_of(words, split_words(target), lexicon)
    lowered = uncapitalised(words, lexicon)
    edits = [next(expand(words, lowered, tag, lexicon)) for tag in tags]
    assert [tag[2] for tag in tags] == names
    assert apply_candidates(words, edits) == split_words(target)


def test_what_no_tag_spells_is_still_marked(ngram):
    source, target = ["We", "recieved", "it"], ["We", "received", "<b>"]
    assert [tag[2] for tag in tags_of(source, target, ngram.engine.screen.lexicon)] == [
        SPELL,
        OTHER,
    ]


@pytest.fixture(scope="module")
def pairs_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("pairs") / "pairs.tsv"
    path.write_text("".join(f"{faulty}\t{right}\n" for faulty, right in PAIRS * 2))
    return path


@pytest.fixture(scope="module")
def tagger_folder(pairs_file):
    folder = pairs_file.with_name("tagger")
    done = run("train", "tagger", pairs_file, "-o", folder, "--epochs", 24, "--rate", 0.002)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="module")
def nmt_folder(pairs_file):
    folder = pairs_file.with_name("nmt")
    done = run(
        "train", "nmt", pairs_file, "-o", folder, "--model", T5, "--epochs", 12, "--rate", 0.003
    )
    assert done.returncode == 0, done.stderr
    return folder


def test_a_trained_tagger_mends_its_pairs(tagger_folder, configured):
    pipeline = build_pipeline(
        configured(f'[tagger]\nmodel = "{tagger_folder}"\n[features]\ntagger = 9')
    )
    found = {
        (each.kind, *each.words)
        for faulty, _ in PAIRS
        for searched, _ in next(pipeline.search([pipeline.read(faulty)]))[1]
        for each in searched.candidates
    }
    assert {("word-order", "tea", "very", "much"), ("punctuation", ",")} <= found


def test_the_taggers_encoder_equals_transformers(tagger_folder):
    tagger = load_tagger(str(tagger_folder), EXACT)
    base = AutoModel.from_pretrained(locate("FacebookAI/roberta-base"), add_pooling_layer=False)
    model, rows = (
        PeftModel.from_pretrained(base, tagger_folder).eval(),
        [[0, 91, 213, 2], [0, 38, 2]],
    )
    with torch.inference_mode():
        wanted = torch.cat([model(torch.tensor([row])).last_hidden_state[0] for row in rows])
        found = tagger._encode(Packed(rows, torch.device("cpu"), torch.float32))[:7]
    assert torch.allclose(found, wanted, atol=1e-3)


def scores(scorer, source, *rounds):
    trees = [PrefixTree(), PrefixTree()]
    for text in rounds:
        for tree in trees:
            node = -1
            for piece in [*scorer.encode(text), *scorer.ending]:
                node = tree.child(node, piece)
        found = scorer.score([source, "Another source" + ", and more" * 40], trees)
    return [*found[0], *found[1]]


def test_the_fast_translator_equals_transformers(nmt_folder):
    fast = load_scorer(str(nmt_folder), "Fix: ", EXACT)
    plain = PlainScorer(locate(T5), nmt_folder, "Fix: ", torch.device("cpu"), torch.float32)
    case = "He go home.", "He go home.", "He goes home.", "She went" + " far and" * 70
    assert isinstance(fast, TreeScorer)
    assert scores(fast, *case) == pytest.approx(scores(plain, *case), abs=5e-3)
    assert fast.ending[0] not in fast.encode("</s>")


def test_a_trained_translator_prefers_its_corrections(nmt_folder):
    scorer = load_scorer(str(nmt_folder))
    for faulty, right in PAIRS:
        wrong, mended = (scores(scorer, faulty, text) for text in (faulty, right))
        assert sum(mended[: len(mended) // 2]) > sum(wrong[: len(wrong) // 2])


def test_translators_and_language_models_decode_together(nmt_folder, configured):
    models = nmt_folder, "google-t5/t5-small", "distilbert/distilgpt2"
    config = "".join(f'[[scorers]]\nmodel = "{model}"\nweight = 0.3\n' for model in models)
    best = build_pipeline(configured(config, "neural")).nbest("We recieved it.", 1)[0]
    assert best.text == "We received it."
    assert all(best.features[f"neural{number}"] > 0 for number in range(3))


def test_training_resumes_where_it_stopped(tmp_path):
    pairs, schedule = (
        [Pair(*pair, False) for pair in PAIRS],
        loop.Schedule(4, 99, 1e-3, save_every=0),
    )

    def train(name, report, data=pairs):
        train_nmt(data, tmp_path / name, T5, 2, schedule, "cpu", report)
        return (tmp_path / name / "adapter_model.safetensors").read_bytes()

    def stop(line):
        if line.startswith("step 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("cut", stop)
    with pytest.raises(ModelError, match="other data or settings"):
        train("cut", print, pairs[:2])
    lines = []
    assert train("cut", lines.append) == train("whole", print)
    assert lines[0] == "resuming at step 2 of 4"
    assert not (tmp_path / "cut" / loop.CHECKPOINT).exists()


def test_pairs_come_from_m2_parallel_and_tabbed_files(tmp_path):
    files = {
        "a.m2": "S I do n't knows\nA 3 4|||R|||know|||REQUIRED|||-NONE-|||0\n",
        "b.src": "I don't knows\n",
        "b.tgt": "I don't know\n",
        "c.tsv": "\ufeffI don't knows\tI don't know\r\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, newline="")
    found = [
        pair.words() for pair in read_pairs([tmp_path / n for n in ("a.m2", "b.src", "c.tsv")])
    ]
    assert found == [(["I", "do", "n't", "knows"], ["I", "do", "n't", "know"])] * 3
    assert b"b.tgt: line 1" in run("train", "nmt", tmp_path / "b.tgt", "-o", tmp_path).stderr


def test_a_folder_that_is_no_tagger_is_named(tmp_path, nmt_folder):
    for folder in tmp_path, nmt_folder:
        with pytest.raises(ModelError, match=folder.name):
            load_tagger(str(folder))
    (tmp_path / "adapter_config.json").write_text(json.dumps({"peft_type": "IA3"}))
    with pytest.raises(ModelError, match="not LoRA"):
        load_scorer(str(tmp_path))


@pytest.fixture(scope="module", params=["supervised", "supervised-fast"])
def supervised(request):
    return build_pipeline(request.param)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He go to shool.", "He goes to school."),
        ("We recieved  it.\r\nShe have a\r\napple. ", "We received  it.\r\nShe has an\r\napple. "),
        ("He have alot of friend.", "He has a lot of friends."),
        ("the dog eated the bone", "the dog ate the bone"),
        ("The build of 2019 is at https://example.org/a_b, in /usr/lib.", None),
        ("", None),
    ],
)
def test_the_presets_correct(supervised, text, expected):
    assert supervised.correct(text).text == (expected or text)


def test_the_smt_lattice_respects_the_writers_words(configured):
    config = configured('lattice.smt = "shipped:smt"\npenalties.smt = -9')
    text = "She needs many informations about the colour."
    assert "informations" not in build_pipeline(config).correct(text).text
    kept = build_pipeline(config, dictionary=["informations"]).correct(text).text
    assert "informations" in kept
    assert "colour" in kept


def test_leaving_out_the_shared_tail_changes_no_choice(supervised):
    text = "She have lived in the old house by the river for a very long time, as you know."
    short, whole = (
        best_path(searched.lattice, [0.0] * len(searched.candidates))
        for costs in (False, True)
        for searched, _ in next(supervised.search([supervised.read(text)], need_costs=costs))[1]
    )
    assert short.edits == whole.edits != ()
    assert short.cost < whole.cost


@settings(max_examples=20)
@given(text=prose())
def test_the_presets_edits_give_their_output(supervised, text):
    result = supervised.correct(text)
    assert apply_edits(text, result.edits) == result.text
    assert all(left.end <= right.start for left, right in pairwise(result.edits))
    assert result.text.count("\n") == text.count("\n")


def test_int8_layers_give_nearly_the_same_gradients():
    torch.manual_seed(0)
    model = torch.nn.Linear(64, 48).requires_grad_(False)
    values = torch.randn(3, 5, 64, requires_grad=True)

    def output_and_slope():
        output = model(values)
        return output, torch.autograd.grad(output.square().sum(), values)[0]

    wanted = output_and_slope()
    narrow_frozen_layers(model)
    for found, exact in zip(output_and_slope(), wanted, strict=True):
        assert 0 < (found - exact).norm() < 0.03 * exact.norm()
