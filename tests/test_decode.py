import ast
import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from helpers import ROOT, needs_avx2, needs_gpu, paths, run, sentences
from hypothesis import assume, given, settings

from fstgec import ConfigError, InputError, Member, ModelError, PrefixTree, build_pipeline
from fstgec.candidates.candidate import apply_candidates
from fstgec.decode.hub import locate
from fstgec.decode.load import Place, load_scorer
from fstgec.decode.paths import best_path
from fstgec.decode.plain import PlainScorer
from fstgec.decode.tree_scorer import TreeScorer
from fstgec.text.spacing import detokenize

SMOL, GPT2 = "HuggingFaceTB/SmolLM2-135M", "distilbert/distilgpt2"
PROMPT = "A note.\n"


@pytest.fixture(scope="module")
def fast():
    return load_scorer(SMOL, PROMPT, Place("cpu", "fp32"))


@pytest.fixture(scope="module")
def exact(configured, fast):
    members = [Member(fast, 0.6), Member(load_scorer(GPT2, place=Place(precision="fp32")), 0.3)]
    return build_pipeline(configured("[search]\nexact = true", "neural"), members=members)


def grow(tree, scorer, text):
    node = -1
    for piece in scorer.encode(text):
        node = tree.child(node, piece)
    return tree


def scores_in_two_rounds(scorer, repeats=300):
    trees = [grow(PrefixTree(), scorer, text) for text in ("He go to school.", "A <|endoftext|> b")]
    scorer.score(["", ""], trees)
    grow(trees[0], scorer, "He goes to the school.")
    grow(trees[0], scorer, "She went " + "far and " * repeats)
    trees.append(grow(PrefixTree(), scorer, "New"))
    return [score for tree in scorer.score([""] * 3, trees) for score in tree]


def test_the_fast_back_end_equals_transformers(fast):
    plain = PlainScorer(locate(SMOL), None, PROMPT, torch.device("cpu"), torch.float32)
    assert isinstance(fast, TreeScorer)
    assert scores_in_two_rounds(fast) == pytest.approx(scores_in_two_rounds(plain), abs=2e-3)
    assert 0 not in fast.encode("<|endoftext|>") + plain.encode("<|endoftext|>")


@pytest.mark.parametrize(
    ("device", "precision", "error"),
    [
        ("cpu", "bf16", 0.5),
        pytest.param("cpu", "int16", 0.05, marks=needs_avx2),
        pytest.param("cuda", "bf16", 0.5, marks=needs_gpu),
        pytest.param("cuda", "fp32", 2e-3, marks=needs_gpu),
    ],
)
def test_each_format_is_close_to_fp32(fast, device, precision, error):
    narrow = load_scorer(SMOL, PROMPT, Place(device, precision))
    wanted = scores_in_two_rounds(fast, repeats=5)
    assert scores_in_two_rounds(narrow, repeats=5) == pytest.approx(wanted, abs=error)


@settings(max_examples=15)
@given(sentences(5))
def test_exact_search_equals_rescoring_every_path(exact, sentence):
    engine = exact.engine
    space = engine.space(*engine.propose([sentence]))
    listed = paths(space.lattice, 41)
    assume(1 < len(listed) <= 40)
    totals = {}
    for labels, cost in reversed(listed):
        text = detokenize([space.symbols.words[label] for label in labels])
        totals[text] = cost
        for member in engine.members:
            tree = grow(PrefixTree(), member.scorer, text)
            totals[text] -= member.weight * sum(member.scorer.score([""], [tree])[0])
    (searched,) = engine.search([sentence])
    best = best_path(searched.lattice, [0.0] * len(searched.candidates))
    words = apply_candidates(sentence.words, [searched.candidates[edit] for edit in best.edits])
    assert best.cost == pytest.approx(min(totals.values()), abs=2e-3)
    assert totals[detokenize(words)] == pytest.approx(best.cost, abs=2e-3)


def test_exact_search_refuses_too_many_paths(exact):
    with pytest.raises(InputError, match="past the limit"):
        exact.correct("he go to shool and " * 20)


def test_an_ensemble_of_two_vocabularies_corrects(neural, exact):
    pipeline = build_pipeline(neural.config, members=exact.engine.members)
    best = pipeline.nbest("She have a apple.", 2)[0]
    assert best.text == "She has an apple."
    assert set(best.features) == {"penalty", "ngram", "neural0", "neural1"}


def test_a_sentencepiece_model_in_a_folder_is_a_member(tmp_path, configured):
    from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

    tokenizer = AutoTokenizer.from_pretrained(locate("google/flan-t5-small"))
    tokenizer.save_pretrained(tmp_path)
    torch.manual_seed(0)
    sizes = {"n_embd": 8, "n_layer": 1, "n_head": 1, "bos_token_id": 1, "eos_token_id": 1}
    GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), **sizes)).save_pretrained(tmp_path)
    pipeline = build_pipeline(configured(f'[[scorers]]\nmodel = "{tmp_path}"\nweight = 0.01'))
    assert pipeline.correct("We recieved it.").text == "We received it."
    assert pipeline.cascade("We recieved it.").T.output_symbols().member("▁received")


def test_batching_does_not_change_the_output(neural, fast):
    text = (ROOT / "examples/essay.txt").read_text()
    small = replace(neural.config, search=replace(neural.config.search, batch=1))
    whole, single = (
        build_pipeline(config, members=[Member(fast, 0.8)]).correct(text).text
        for config in (neural.config, small)
    )
    assert whole == single != text


def test_decode_needs_neither_pynini_nor_kenlm_nor_new_syntax():
    files = sorted((ROOT / "fstgec/decode").glob("[a-z]*.py"))
    for path in files:
        ast.parse(path.read_text(), feature_version=(3, 12))
    imports = "; ".join(f"import fstgec.decode.{path.stem}" for path in files)
    code = f"import sys; sys.modules.update(pynini=None, kenlm=None); {imports}"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_ngram_loads_no_torch():
    code = (
        "import sys, fstgec; fstgec.build_pipeline('ngram').correct('He go.'); print(*sys.modules)"
    )
    assert "torch" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_without_network_or_cache_neural_fails_and_names_ngram(tmp_path):
    env = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = run("correct", stdin=b"He go.", env=env)
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"--preset ngram" in done.stderr
    assert b"Traceback" not in done.stderr


def test_a_download_survives_a_huge_timeout(tmp_path):
    env = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_ETAG_TIMEOUT": "2000000000"}
    script = "from fstgec.decode import hub; hub._FILES = ['config.json']; hub.locate(%r)"
    done = subprocess.run([sys.executable, "-c", script % GPT2], env=env, capture_output=True)
    assert b"has no .safetensors weights" in done.stderr


def test_a_folder_of_pickled_weights_is_refused(tmp_path):
    for name in ("config.json", "tokenizer.json", "pytorch_model.bin"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(ModelError, match="safetensors"):
        load_scorer(str(tmp_path))


def test_a_missing_device_is_named():
    with pytest.raises(ConfigError, match="cuda:99"):
        build_pipeline(device="cuda:99")
