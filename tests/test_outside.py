"""Lattices from other systems as I, and the combination of systems."""

import math
import random
import tomllib
from dataclasses import replace

import pynini
import pytest
from helpers import HOSTILE, ROOT, paths, run
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from fstgec import InputError, apply_edits, build_pipeline, read_lattices
from fstgec.fst.symbols import escape, unescape

EXAMPLES = ROOT / "lattices"
MENDED = "He goes to school .\nShe has an apple .\nI agree with you .\n"
WORDS = st.sampled_from("the a dog dogs go goes , . n't ( teh".split() + HOSTILE[2:6])


def lattice(arcs, finals):
    fst, table = pynini.Fst(), pynini.SymbolTable()
    table.add_symbol("<eps>")
    fst.add_states(1 + max([*finals, *(max(arc[:2]) for arc in arcs)]))
    for start, end, word, cost in arcs:
        label = table.add_symbol(escape(word)) if word else 0
        fst.add_arc(start, pynini.Arc(label, label, cost, end))
    for state in finals:
        fst.set_final(state)
    return fst.set_start(0).set_input_symbols(table).set_output_symbols(table)


def nbest(costs):
    arcs, state = [], 1
    for text, cost in costs.items():
        arcs.append((0, state := state + 1, "", cost))
        arcs += [(state, state := state + 1, word, 0) for word in text.split()]
        arcs.append((state, 1, "", 0))
    return lattice(arcs, [1])


def wordings(fst, limit=2000):
    found = {}
    for labels, cost in paths(fst, limit):
        found.setdefault(tuple(map(fst.output_symbols().find, labels)), cost)
    return found


@pytest.fixture(scope="module")
def without_e(pipeline):
    penalties = dict.fromkeys(pipeline.config.penalties, math.inf) | {"smt": 0.0}
    features = dict.fromkeys(pipeline.config.features, 0.0) | {"smt": 1.0}
    config = replace(pipeline.config, penalties=penalties, features=features)
    config = replace(config, lattice=replace(config.lattice, density=20))
    return build_pipeline(config, members=pipeline.engine.members)


@pytest.mark.parametrize("name", ["nbest", "graph", "plf", "fst.txt", "slf"])
def test_every_example_is_mended(pipeline, name):
    source = (EXAMPLES / "source.txt").read_text()
    result = pipeline.correct(source, lattice=read_lattices(EXAMPLES / f"example.{name}"))
    assert result.text == MENDED == apply_edits(source, result.edits)


@settings(max_examples=40)
@given(
    source=st.lists(WORDS, min_size=1, max_size=5),
    arcs=st.lists(
        st.tuples(st.integers(0, 4), st.integers(1, 3), WORDS | st.just(""), st.integers(-3, 9)),
        max_size=9,
    ),
)
def test_i_has_the_lattices_paths_and_costs_and_the_source(without_e, source, arcs):
    given = lattice([(start, min(5, start + jump), *rest) for start, jump, *rest in arcs], [4, 5])
    own = {tuple(map(unescape, words)): cost for words, cost in wordings(given).items()}
    wanted = {words: cost - min(own.values()) for words, cost in own.items()}
    wanted.setdefault((*source,), without_e.config.lattice.missing if own else 0)
    found = {
        tuple(unescape(word) for word in marked if word != "<mcorr>"): (marked, cost)
        for marked, cost in wordings(without_e.cascade(" ".join(source), lattice=given).I).items()
    }
    assert {words: cost for words, (_, cost) in found.items()} == pytest.approx(wanted, abs=1e-2)
    for words, (marked, _) in found.items():
        assert marked.count("<mcorr>") >= Levenshtein.distance(source, words)
    assert "<mcorr>" not in found[(*source,)][0]
    assert tuple(without_e.correct(" ".join(source), lattice=given).text.split()) in wanted


def test_mcorr_counts_the_edit_distance(ngram):
    source = "I am agree with you about of this"
    texts = ["I agree with you about this", "Well , I do agree with you on this .", "this", source]
    cascade = ngram.cascade(source, lattice=nbest(dict.fromkeys(texts, 0)))
    counts = {
        " ".join(word for word in marked if word != "<mcorr>"): marked.count("<mcorr>")
        for marked in wordings(cascade.I)
    }
    assert counts == {text: Levenshtein.distance(source.split(), text.split()) for text in texts}


def test_a_lattice_brings_what_e_lacks_and_e_applies_on_top(pipeline):
    source = "We recieved a fruit yesterday at the last ."
    given = nbest({"We recieved a apple yesterday at last .": 0, source: 30})
    result = pipeline.correct(source, lattice=given)
    assert result.text == "We received an apple yesterday at last ."
    assert {"spelling", "smt"} <= {edit.kind for edit in result.edits}
    best = pipeline.nbest(source, 3, lattice=given)[0]
    assert (best.text, sum(best.features.values())) == (result.text, pytest.approx(best.cost, 1e-3))


def test_e_mends_a_word_that_the_lattice_brought(pipeline):
    given = nbest({"I like this wrtiing system .": 0, "I like this cooking system .": 40})
    assert "writing" in pipeline.correct("I like this cooking system .", lattice=given).text


def test_the_ensemble_overrules_a_bad_best_path(pipeline):
    source = "The sun is shining today ."
    for offered in nbest({"The sun is of shining today .": 0}), pynini.Fst():
        assert pipeline.correct(source, lattice=offered).text == source


def test_boundary_marks_and_quotes_are_not_changes(pipeline):
    source = 'He said " well - known " .'
    assert pipeline.correct(source, lattice=nbest({f"<s> {source} </s>": 0})).edits == ()


@pytest.mark.parametrize("vocabulary", [", . ! ) ;", "a b", " ".join(map(str, range(4000)))])
def test_a_huge_lattice_is_pruned(ngram, vocabulary):
    draw, words = random.Random(0), vocabulary.split()
    starts = [draw.randrange(60) for _ in range(100_000)]
    arcs = [
        (at, min(60, at + draw.randint(1, 6)), draw.choice(words), draw.random()) for at in starts
    ]
    cascade = ngram.cascade("The sun is shining today .", lattice=lattice(arcs, [60]))
    assert 6 < cascade.I.num_states() < 1000


def test_bad_lattices_name_the_sentence(ngram):
    good, cyclic = nbest({"a": 0}), lattice([(0, 0, "a", 1)], [0])
    for offered, message in [
        ([good, cyclic], "sentence 2: the lattice is cyclic"),
        ([good], "1 lattices for 2 lines"),
        ([good, pynini.accep("a")], "sentence 2: .* symbol table"),
        ([good, nbest({"a " * 700: 0})], "sentence 2: .* limit"),
        ("file.plf", "takes a pynini.Fst"),
    ]:
        with pytest.raises(InputError, match=message):
            ngram.correct("a\na\n", lattice=offered)


@pytest.mark.parametrize("name", ["out.far", "out"])
def test_written_lattices_come_back(tmp_path, name):
    source = tmp_path / "source.txt"
    source.write_text("She have a apple .\n\n" + "We recieved it , " * 40 + "<eps> .\n")
    command = "correct", "--preset", "ngram", source
    first = run(*command, "--tokenized", "--write-lattices", tmp_path / name)
    written = read_lattices(tmp_path / name)
    assert [len(next(iter(wordings(each, 1)))) for each in written] == [5, 0, 162]
    assert run(*command, "--lattice", tmp_path / name).stdout == first.stdout
    refused = run("correct", "--preset", "ngram", "--lattice", tmp_path / name, stdin=b"a\n")
    assert (refused.returncode, refused.stdout) == (2, b"")
    assert f"{name}: 3 lattices for 1 lines" in refused.stderr.decode()


SOURCE = "She have a apple and he go home .\nThe sun is shining .\n\n"
OUTPUTS = [
    "She has an apple and he go home .\nThe sun is shining .\n\n",
    "She has a apple and he goes home .\nThe sun is of shining .\n\n",
    "She have an apple and he goes home .\n\n\n",
]


def test_combine_takes_the_best_edits_of_each(pipeline):
    wanted = "She has an apple and he goes home .\nThe sun is shining .\n\n"
    assert pipeline.combine(SOURCE, OUTPUTS).text == wanted


def test_combine_makes_no_edit_of_its_own(pipeline):
    assert pipeline.combine(SOURCE, [SOURCE, SOURCE]).text == SOURCE


@given(
    source=st.lists(WORDS, min_size=1, max_size=7), output=st.lists(WORDS, min_size=1, max_size=7)
)
def test_votes_that_outweigh_all_else_give_the_systems_output(trusting, source, output):
    assert trusting.combine(" ".join(source), [" ".join(output)] * 2).text.split() == output


@pytest.fixture(scope="module")
def trusting(configured):
    return build_pipeline(configured("[features]\nvotes = -500"))


def test_tune_learns_which_system_to_trust(tmp_path):
    def write(name, *lines):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines) * 20)
        return tmp_path / name

    edit = "A 2 3|||R|||red|||REQUIRED|||-NONE-|||0"
    gold = write("dev.m2", "S I like blue cars .", edit, "")
    source = write("dev.src", "I like blue cars .")
    systems = write("good", "I like red cars ."), write("bad", "I like the cars .")
    config = tmp_path / "tuned.toml"
    flags = [part for system in systems for part in ("--system", system)]
    run("tune", gold, *flags, "--only", "features.system-*", "--preset", "ngram", "-o", config)
    weights = tomllib.loads(config.read_text())["features"]
    assert weights["system-1"] < 0 <= weights["system-2"]
    assert run("combine", source, *systems, "--config", config).stdout == systems[0].read_bytes()
    assert b"tuned for 2 systems" in run("combine", source, source, "--config", config).stderr


def test_a_path_of_many_edits_survives_the_beam(neural):
    source = "Car is convenient for human , but it bring damage for human also ."
    wanted = "Cars are convenient for humans , but they also cause damage to humans ."
    assert neural.correct(source, lattice=nbest({wanted: 0, source: 1})).text == wanted


def test_our_own_smt_feeds_the_cascade(configured, tmp_path):
    source = b"We discussed about it .\n\n"
    run("translate", "--write-lattices", tmp_path / "smt.far", stdin=source)
    done = run("correct", "--preset", "ngram", "--lattice", tmp_path / "smt.far", stdin=source)
    assert done.stdout == b"We discussed it .\n\n"
    pipeline = build_pipeline(configured('lattice.smt = "shipped:smt"\ncaution.surcharge = 0'))
    assert pipeline.correct("We discussed about\nit.").text == "We discussed\nit."
    assert pipeline.cascade("We discussed about it.").I.output_symbols().member("<mcorr>")
