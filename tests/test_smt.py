import gzip
import math
import shutil
import subprocess
import sys

import numpy as np
import pynini
import pytest
from helpers import HOSTILE, ROOT, WORDS, paths, run
from hypothesis import given
from hypothesis import strategies as st

from fstgec.errors import InputError, ModelError
from fstgec.formats.grammars import Rule, read_grammar, terminal, word_of, write_grammar
from fstgec.formats.lattices import read_lattices
from fstgec.formats.pairs import Pair
from fstgec.fst.symbols import escape
from fstgec.smt.align import NULL, Aligner
from fstgec.smt.clean import clean
from fstgec.smt.decoder import EXTRA_ARCS, Decoder, Translator
from fstgec.smt.estimate import estimate
from fstgec.smt.lines import Language, line_lattice, translate_line
from fstgec.smt.model import GLUE_RULES, SHIPPED, Model, read_model, write_model
from fstgec.smt.morphology import Morphology
from fstgec.smt.phrases import FEATURES, PhraseReading, count_phrases
from fstgec.text.diff import Span
from fstgec.train.mert import Lists, line_search
from fstgec.train.smt import DEFAULT_WEIGHTS, BleuSet, train_smt, tune

SAMPLES = ROOT.parent / "shared/data/formats"
ODD = [*HOSTILE, "|||", "[X,1]", "[STEM,1]", "[X]", "+verb.third", "\\|||", "a|||b", "#", "x=1"]
PAIRS = [
    ("Only a few has arrived .", "Only a few have arrived ."),
    ("A few has left already .", "A few have left already ."),
    ("He like milk .", "He likes milk ."),
    ("He want tea .", "He wants tea ."),
    ("He need water .", "He needs water ."),
    ("They hate the pollution .", "They hate pollution ."),
    (
        "The court deemed necessary that she respond .",
        "The court deemed it necessary that she respond .",
    ),
    ("We deemed necessary to wait .", "We deemed it necessary to wait ."),
    ("I deemed necessary to ask .", "I deemed it necessary to ask ."),
    ("She deemed necessary to pay .", "She deemed it necessary to pay ."),
    ("The judge deemed wise to stop .", "The judge deemed it wise to stop ."),
    ("At work never we miss deadlines .", "At work we never miss deadlines ."),
    ("So never they eat meat .", "So they never eat meat ."),
    ("But never you call me .", "But you never call me ."),
    ("She has a dog .", "She has a dog ."),
]
DEV = [
    ("He love tea .", "He loves tea ."),
    ("Very few has stayed .", "Very few have stayed ."),
    ("The staff deemed necessary that we go .", "The staff deemed it necessary that we go ."),
    ("You deemed necessary to write .", "You deemed it necessary to write ."),
    ("Now never I drive .", "Now I never drive ."),
    ("They like the song .", "They like the song ."),
    ("She has two sons .", "She has two sons ."),
]
tokens = st.lists(st.sampled_from(WORDS + ODD), max_size=9).map(tuple)


@pytest.fixture(scope="module")
def language():
    return Language.shipped()


@pytest.fixture(scope="module")
def folder(language, tmp_path_factory):
    path = tmp_path_factory.mktemp("smt")
    pairs, dev = ([Pair(*pair, True) for pair in each] for each in (PAIRS, DEV))
    write_model(path, train_smt(pairs, language, print, [BleuSet("dev", dev)]))
    return path


@pytest.fixture(scope="module")
def small(folder, language):
    return Decoder(folder, *language)


@pytest.fixture(scope="module")
def shipped(language):
    return Decoder(SHIPPED, *language)


def sentences_of(lattice):
    name = lattice.output_symbols().find
    return [(tuple(map(name, labels)), cost) for labels, cost in paths(lattice, 2000)]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("few has arrived", "few have arrived"),
        ("He hate milk", "He hates milk"),
        ("He carry the bags .", "He carries the bags ."),
        ("They deemed necessary to leave .", "They deemed it necessary to leave ."),
        ("never we miss deadlines", "we never miss deadlines"),
        ("And never the children lie .", "And the children never lie ."),
        ("She has a cat .", "She has a cat ."),
    ],
)
def test_a_few_pairs_teach_the_papers_cases(small, source, target):
    assert translate_line(small, source) == target


def test_rules_have_gaps_stems_and_glue(folder):
    model = read_model(folder)
    sides = {(" ".join(rule.source), " ".join(rule.target)) for rule in model.rules}
    assert ("few has", "few have") in sides
    assert ("He [STEM,1] +verb.base", "He [STEM,1] +verb.third") in sides
    assert ("never [X,1]", "[X,1] never") in sides
    assert {rule.gaps for rule in model.rules} == {0, 1, 2}
    assert len(model.glue) == 3


def test_a_gap_holds_another_rules_correction(language):
    rules = [
        Rule("X", ("[X,1]", "of", "[X,2]"), ("[X,2]", "'s", "[X,1]"), {"tm0": -9}),
        Rule("X", ("hous",), ("house",), {"tm0": -1}),
    ]
    translator = Translator(Model({"tm0": 1}, rules), *language)
    assert translator.best(["hous", "of", "Ann"]) == ("Ann", "'s", "house")


def test_cleaning_strips_noise_and_sets_unchanged_pairs_apart():
    pairs = [
        ("It work ( Ben , 2008 ) http://a.org/b .", "It works ( Ben , 2008 ) http://a.org/b ."),
        ("A card { CAC ( DoD ) } helps .", "A card { CAC ( DOD ) } helps ."),
        ("Say so now .", "Say so ( now ) ."),
        ("Delete me .", ""),
        ("It work .", "It works ."),
    ]
    corpus = clean((source.split(), target.split()) for source, target in pairs)
    assert corpus.changed == [(("It", "work", "."), ("It", "works", "."))]
    assert corpus.unchanged == [("A", "card", "helps", ".")]


def test_alignment_links_changed_and_moved_words():
    aligner = Aligner(clean((source.split(), target.split()) for source, target in PAIRS))
    links = aligner.align(("never", "he", "like", "it"), ("he", "never", "likes", "it"))
    assert links == [(0, 1), (1, 0), (2, 2), (3, 3)]
    assert aligner.table["has"] == pytest.approx({"have": 2 / 3, "has": 1 / 3})
    assert aligner.table["the"] == {NULL: 1}
    assert [*aligner.table[NULL]] == ["it"]


def test_breaking_a_phrase_that_correctors_keep_costs_more():
    pairs = [(f"{who} like swimming", f"{who} like swimming") for who in ("I", "we", "you")]
    pairs += [(f"{who} can swimming", f"{who} can swim") for who in ("I", "we", "you")]
    phrases = count_phrases(clean((old.split(), new.split()) for old, new in pairs))
    assert phrases["can swimming"] == (0, 3, 3)
    kept, mended = (
        PhraseReading(phrases, ("they", verb, "swimming")).change(Span(2, 3, ("swim",)))
        for verb in ("like", "can")
    )
    assert all(kept[at] > mended[at] for at in map(FEATURES.index, ("bigrams", "intact")))


@given(pairs=st.lists(st.tuples(tokens, tokens), max_size=3))
def test_any_corpus_gives_a_model_that_reads_back_the_same(language, tmp_path_factory, pairs):
    corpus = clean(pairs)
    rules = estimate(corpus, Morphology(language.lexicon))
    model = Model(DEFAULT_WEIGHTS, rules, count_phrases(corpus), [*GLUE_RULES])
    write_model(path := tmp_path_factory.mktemp("model"), model)
    assert read_model(path) == model


@pytest.mark.parametrize("word", ODD)
def test_any_token_is_just_a_word(language, word):
    assert word_of(terminal(word)) == word
    rules = estimate(clean([((word, "is"), ("is", word))]), Morphology(language.lexicon))
    translator = Translator(Model({"glue": -1, "gaps": 2}, rules), *language)
    assert translator.best([word, "is"]) == ("is", word)
    assert translator.best(["dog", "is"]) == ("dog", "is")


@given(words=tokens)
def test_a_lattice_holds_the_source_and_its_best_path_is_the_translation(shipped, words):
    lattice = shipped.lattice(words)
    wanted = pynini.ACYCLIC | pynini.ACCEPTOR
    assert lattice.properties(wanted, True) == wanted
    found, best = sentences_of(lattice), shipped.nbest(words, 1)[0]
    assert tuple(map(escape, words)) in dict(found)
    assert found[0][1] == pytest.approx(best.cost, abs=1e-2)
    assert dict(found[::-1])[*map(escape, shipped.best(words))] == pytest.approx(
        best.cost, abs=1e-2
    )


@given(words=tokens)
def test_a_cost_is_the_weighted_sum_of_exact_features(small, folder, language, words):
    weights = read_model(folder).weights
    for found in small.nbest(words, 5):
        total = sum(weights[name] * value for name, value in found.features.items())
        exact = language.words.cost(found.words) + language.words.rarity(found.words)
        assert found.cost == pytest.approx(total)
        assert found.features["words"] == pytest.approx(exact, abs=1e-3)


def test_the_shipped_model_mends_errors_in_a_small_lattice(shipped):
    assert translate_line(shipped, "There are many problem .") == "There are many problems ."
    words = ("he", "go", "to", "a", "schools", "in", "monday", "and") * 16
    lattice = shipped.lattice(words)
    best = len(shipped.best(words))
    assert sum(map(lattice.num_arcs, lattice.states())) <= len(words) + best + 2 * EXTRA_ARCS


def test_long_lines_and_odd_tokens_come_back_as_typed(small):
    line = " ".join(["``", "x" * 60, "''", "-", "don’t"] * 40)
    assert translate_line(small, line) == line
    assert {len(words) for words, _ in sentences_of(line_lattice(small, line))} == {200}
    assert sentences_of(line_lattice(small, ""))[0][0] == ()


@given(seed=st.integers(0, 1000))
def test_no_step_on_a_grid_beats_the_line_search(seed):
    random = np.random.default_rng(seed)
    lists = Lists(random.normal(size=(6, 4, 3)), random.random((6, 4, 1)), lambda sums: sums[0])
    weights, direction = random.normal(size=(2, 3))
    step = line_search([lists], weights, direction, smoothing=0)
    grid = max(lists.score(weights + at * direction) for at in np.linspace(-1.4, 1.4, 57))
    assert lists.score(weights + step * direction) >= grid - 1e-9


def test_mert_mends_bad_weights(folder, language):
    dev = BleuSet("dev", [Pair(*pair, True) for pair in PAIRS])
    model = read_model(folder)
    timid = model._replace(weights={**DEFAULT_WEIGHTS, "glue": 4.0})
    tuned = tune(timid, language, [dev], 3, print)
    before, after = (
        dev.score([translate_line(Translator(each, *language), line) for line in dev.sources])
        for each in (timid, tuned)
    )
    assert after > before
    assert tuned.weights["words"] + tuned.weights["classes"] == pytest.approx(1, abs=0.01)
    counts = np.sum([dev.counts(*pair) for pair in enumerate(dev.sources)], axis=0)
    assert dev.from_counts(counts) == pytest.approx(dev.score(dev.sources))


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs ../shared")
@pytest.mark.parametrize(
    ("name", "size", "without_gaps"),
    [
        ("grammar/joshua.grammar", 204, 124),
        ("grammar/joshua.glue", 3, 1),
        ("grammar/cdec.grammar.gz", 483, 107),
        ("grammar/hifst.grammar", 45, 28),
        ("phrase-table/aligned.gz", 4813, 4813),
        ("phrase-table/counts.txt", 8, 8),
    ],
)
def test_other_tools_files_are_read(tmp_path, name, size, without_gaps):
    rules = read_grammar(SAMPLES / name)
    assert (len(rules), [rule.gaps for rule in rules].count(0)) == (size, without_gaps)
    write_grammar(tmp_path / "copy.gz", rules)
    for rule, copy in zip(rules, read_grammar(tmp_path / "copy.gz"), strict=True):
        assert copy == rule._replace(features=pytest.approx(rule.features))


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("[X] ||| a ||| ||| 1 p=2", Rule("X", ("a",), (), {"tm0": 1, "p": 2})),
        ("a ||| b ||| 0.5 ||| 0-0 ||| 2 1", Rule("X", ("a",), ("b",), {"tm0": math.log(2)}, "0-0")),
        ("V M2_7_M1 M1_M2 3", Rule("V", ("[M,1]", "7", "[M,2]"), ("[M,2]", "[M,1]"), {"tm0": 3})),
    ],
)
def test_each_format_is_recognised(tmp_path, line, rule):
    (tmp_path / "rules").write_text(line)
    assert read_grammar(tmp_path / "rules") == [rule]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("[X] ||| a ||| b", "expected"),
        ("[X] |||  ||| b ||| 1", "source side is empty"),
        ("[X] ||| a [X,1] ||| b [X,2] ||| 1", "once on each side"),
        ("[X] ||| a ||| b ||| p=nan", "not a finite number"),
    ],
)
def test_a_bad_rule_is_named_by_file_and_line(tmp_path, line, message):
    (tmp_path / "rules").write_text(f"[X] ||| a ||| b ||| 1\n{line}\n")
    with pytest.raises(InputError, match=f"rules: line 2: .*{message}"):
        read_grammar(tmp_path / "rules")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("smt.toml", None, "not an SMT model"),
        ("smt.toml", b"version = 2", "version 2 is unknown"),
        ("smt.toml", b"version = ", "smt.toml"),
        ("smt.toml", b"version = 1", "no .weights. table"),
        ("smt.toml", b"version = 1\nweights.words = nan", "weights.words must be a number"),
        ("grammar.gz", None, "grammar.gz: No such file"),
        ("grammar.gz", gzip.compress(b"[X] ||| a ||| b ||| 1", mtime=0)[:-6], "cut-off"),
        ("grammar.gz", b"[NP] ||| a ||| b ||| 1", "rule 1: .*only the label X"),
        ("grammar.gz", b"[X] ||| [STEM,1] +a.b ||| [STEM,1] ||| 1", "followed by its suffix"),
        ("phrases.gz", b"a b\t1 2 -3", "line 1: expected"),
        ("glue.grammar", b"[S] ||| [S,1] [X,2] ||| [X,2] [S,1] ||| 1", "keep the order"),
    ],
)
def test_a_bad_model_gets_a_clear_error(folder, tmp_path, name, content, message):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).unlink()
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ModelError, match=message):
        read_model(tmp_path)


def test_the_commands_train_tune_and_translate(tmp_path):
    pairs, model = tmp_path / "pairs.tsv", tmp_path / "model"
    pairs.write_text("".join(f"{source}\t{target}\n" for source, target in PAIRS))
    trained = run("train", "smt", pairs, "-o", model, "--dev", pairs, "--bleu", "--rounds", 1)
    assert b"round 1: pairs.tsv BLEU" in trained.stderr
    done = run("translate", "--model", model, stdin=b"A few has come .\n\n<s> |||\n")
    assert done.stdout == b"A few have come .\n\n<s> |||\n"
    run("translate", "--write-lattices", tmp_path / "all.far", stdin=b"It works .\n\n")
    assert len([*read_lattices(tmp_path / "all.far")]) == 2
    pairs.write_text("Fine .\tFine .\n")
    failed = run("train", "smt", pairs, "-o", model)
    assert (failed.returncode, b"no rules were found" in failed.stderr) == (2, True)


def test_the_decoder_loads_no_torch():
    code = "import sys, fstgec.smt.lines; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
