"""Drawings, displays, explanations, and the user's own E and constraint."""

import os
from xml.etree import ElementTree

import pynini
import pytest
from helpers import ROOT, needs_dot, run, sentences
from hypothesis import given, settings
from markdown_it.common.utils import unescapeAll

from fstgec import InputError, build_pipeline, draw, read_lattices
from fstgec.fst.stages import STAGES
from fstgec.fst.strokes import path_of, strokes_of
from fstgec.text.spacing import detokenize

LONG = (
    "Last year my brother go to London with his freinds, and they has visited many museum "
    "before they came back in a early train."
)
HOSTILE = ["<script>alert(1)</script>", '"', "\\N", "a\\", "&lt;", "&", "{x|y}", "<eps>", "\\n"]


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def words_fst(arcs, finals=(0,)):
    table, fst = pynini.SymbolTable(), pynini.Fst()
    table.add_symbol("<eps>")
    fst.add_states(1 + max(max(arc[:2]) for arc in arcs))
    for origin, target, read, written, *cost in arcs:
        labels = table.add_symbol(read), table.add_symbol(written)
        fst.add_arc(origin, pynini.Arc(*labels, sum(cost), target))
    for state in finals:
        fst.set_final(state)
    return fst.set_start(0).set_input_symbols(table).set_output_symbols(table)


@needs_dot
@pytest.mark.parametrize("stage", STAGES)
def test_every_stage_has_words_and_a_bold_path_and_fits_a_page(pipeline, stage):
    drawing = pipeline.cascade(LONG).draw(stage)
    svg = drawing.svg()
    assert "brother" in " ".join(texts(svg))
    assert "penwidth" in drawing.dot
    assert float(ElementTree.fromstring(svg).get("viewBox").split()[2]) < 1100


@needs_dot
@pytest.mark.parametrize("word", HOSTILE)
def test_text_stays_text_in_drawings(ngram, word):
    cascade = ngram.cascade(f"He go {word} there", tokenized=True)
    assert word in texts(cascade.draw().svg())
    assert "<script>" not in cascade._repr_html_()


def test_text_stays_text_in_html(ngram):
    text = 'He go to <b>shool</b> & "pay" $3 <script>x</script> for teh bus.'
    shown = ngram.correct(text), ngram.nbest(text, 3), ngram.explain(text, "<script> b")
    for markup in (each._repr_html_() for each in shown):
        assert "<script>" not in markup
        assert "<script>" in unescapeAll(markup)


def test_an_inline_diff_spells_both_texts(ngram):
    text = "Fine. He go to teh the shool with a apple."
    correction = ngram.correct(text)
    tree = ElementTree.fromstring(correction._repr_html_())[0]
    for hidden, wanted in ("ins", text), ("del", correction.text):
        parts = (("" if each.tag == hidden else each.text) + (each.tail or "") for each in tree)
        assert tree.text + "".join(parts) == wanted
    later = [*ngram.nbest_by_sentence(text, 1)][1][0]
    assert "".join(ElementTree.fromstring(later._repr_html_()).itertext()).startswith("He go")


def test_an_nbest_table_has_a_column_for_each_feature(neural):
    lattice = read_lattices(ROOT / "lattices/example.plf")[0]
    source = (ROOT / "lattices/source.txt").read_text().splitlines()[0]
    table = ElementTree.fromstring(neural.nbest(source, 3, lattice=lattice)._repr_html_())
    assert [th.text for th in table.iter("th")][1:] == "cost penalty ngram smt neural0".split()
    assert len(table.findall("tbody/tr")) == 3


@settings(max_examples=25)
@given(sentence=sentences())
def test_strokes_keep_the_lattices_costs_and_the_decoders_path(ngram, sentence):
    text = " ".join(sentence.words)
    cascade = ngram.cascade(text, tokenized=True)
    cost = sum(each.cost for each in path_of(strokes_of(cascade.lattice), cascade.chosen))
    best = pynini.shortestdistance(cascade.stage("IEPL"), reverse=True)[0]
    assert cost == pytest.approx(float(best), abs=0.01)


def test_a_large_lattice_is_pruned_and_says_so(ngram):
    cascade = ngram.cascade(LONG)
    assert "Pruned for display" in cascade.draw(arcs=3).dot
    assert "Pruned" not in cascade.draw(arcs=2000).dot
    assert "freinds →\\nfriends" in cascade.draw(arcs=0).dot


@needs_dot
def test_any_transducer_can_be_drawn():
    assert "No paths" in texts(draw(pynini.Fst()).svg())
    assert "a → b" in texts(draw(pynini.cross("a", "b").closure().optimize()).svg())


def test_a_missing_graphviz_says_how_to_install_it(ngram, monkeypatch):
    env = os.environ | {"PATH": "/nowhere"}
    done = run("draw", "--preset", "ngram", "He go.", env=env)
    assert (done.returncode, b"apt install graphviz" in done.stderr) == (2, True)
    monkeypatch.setenv("PATH", "/nowhere")
    assert "apt install graphviz" in ngram.cascade("He go.")._repr_html_()


@needs_dot
def test_the_command_writes_each_format(tmp_path):
    for name, start in ("a.svg", b"<?xml"), ("a.pdf", b"%PDF"), ("a.dot", b"digraph"):
        run(
            "draw", "--lattice", ROOT / "lattices/example.plf", "--number", 2, "-o", tmp_path / name
        )
        assert (tmp_path / name).read_bytes().startswith(start)
    assert (
        run("draw", "--preset", "ngram", "--stage", "P", "--format", "pdf", "A b.").stdout[:4]
        == b"%PDF"
    )
    for wrong in ["--stage", "X", "A."], ["A.", "-o", tmp_path / "a.png"], []:
        assert run("draw", "--preset", "ngram", *wrong).returncode == 2


def test_explanations_tell_the_ways_to_lose(pipeline):
    sentence = "He go to shool."
    assert pipeline.explain(sentence, pipeline.correct(sentence).text).verdict == "chosen"
    lost = pipeline.explain(sentence, sentence)
    assert (lost.verdict, lost.feature in ("ngram", "neural0")) == ("outscored", True)
    assert pipeline.explain(sentence, "He goes at school.").verdict == "pruned"
    absent = pipeline.explain(sentence, "He goes to Paris.")
    assert (absent.verdict, '"shool" → "Paris"' in absent.reason) == ("not in the lattice", True)


def test_an_explanations_margins_are_the_nbest_lists(ngram):
    sentence = "He go to shool with a apple."
    best, *others = ngram.nbest(sentence, 6)
    for each in others:
        margins = ngram.explain(sentence, each.text).margins
        assert sum(margins.values()) == pytest.approx(each.cost - best.cost, abs=0.01)


FLOWER = [(0, 0, w, w) for w in "We the file .".split()]
OWN = {
    "bytes": pynini.cross("get rid of", "delete") + pynini.accep("", weight=-9),
    "rule": words_fst(
        [(0, 1, "get", "delete", -9), (1, 2, "rid", "<eps>"), (2, 3, "of", "<eps>")], [3]
    ),
    "flower": words_fst(
        [*FLOWER, (0, 1, "get", "delete", -9), (1, 2, "rid", "<eps>"), (2, 0, "of", "<corr>")]
    ),
}


@pytest.mark.parametrize("form", [*OWN, "tsv"])
def test_own_edits_replace_e_or_add_to_it(form, tmp_path):
    (tmp_path / "My Rules.tsv").write_text("get rid of\tdelete\t-9\n")
    edits = OWN.get(form, tmp_path / "My Rules.tsv")
    alone, both = build_pipeline("ngram", edits=edits), build_pipeline("ngram", more_edits=edits)
    assert alone.correct("We get rid of the file.").text == "We delete the file."
    result = alone.correct("Get rid of teh file.")
    assert (result.text, result.edits[0].kind) == ("Delete teh file.", "custom")
    assert both.correct("Get rid of teh file.").text == "Delete the file."
    assert both.correct("Use `get rid of` here.", format="md").edits == ()


def test_a_cascades_own_e_offers_the_same_edits_again(ngram):
    sentence = "He go to shool with a apple."
    cascade = ngram.cascade(sentence)
    again = build_pipeline("ngram", edits=cascade.E)
    assert again.correct(sentence).text == detokenize(cascade.chosen)
    assert [e.kind for e in again.correct(sentence).edits] == [
        e.kind for e in ngram.correct(sentence).edits
    ]


def test_a_constraint_is_a_function_or_an_acceptor(pipeline):
    text, members = "He go to shool.", pipeline.engine.members
    never_goes = words_fst([(0, 0, "<other>", "<other>"), (0, 1, "goes", "goes")])
    for constraint in never_goes, lambda words, edit: "goes" not in edit.words:
        own = build_pipeline(pipeline.config, members=members, constraint=constraint)
        hypotheses = own.nbest(text, 5)
        assert "school" in hypotheses[0].text
        assert not any("goes" in each.text for each in hypotheses)
    nothing = words_fst([(0, 1, "no", "no")], [1])
    assert (
        build_pipeline(pipeline.config, members=members, constraint=nothing).correct(text).text
        == text
    )


@pytest.mark.parametrize("wrong", [{"edits": 3}, {"edits": pynini.Fst()}, {"constraint": "a"}])
def test_wrong_parts_are_refused(wrong):
    with pytest.raises(InputError):
        build_pipeline("ngram", **wrong)
