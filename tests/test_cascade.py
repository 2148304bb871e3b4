import math
from functools import cache

import kenlm
import pynini
import pytest
from helpers import paths, sentences
from hypothesis import given
from tokenizers import Tokenizer

from fstgec import InputError, ModelError, build_pipeline
from fstgec.candidates.candidate import apply_candidates
from fstgec.decode.hub import locate
from fstgec.decode.paths import best_path, best_paths
from fstgec.fst.cascade import SearchSpace
from fstgec.fst.flatten import flatten
from fstgec.fst.graph import Graph
from fstgec.fst.machines import input_transducer
from fstgec.fst.subwords import Subwords
from fstgec.text.spacing import detokenize

ARPA = """\\data\\
ngram 1=5
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-3\t<unk>
-1\tcold\t-0.1
-0.5\tthan\t-0.1

\\2-grams:
-0.2\t<s> cold
-2.5\tcold than

\\end\\
"""


class Pieces:
    """The tokenizer of a real model, without its weights."""

    def __init__(self, model):
        self.tokenizer = Tokenizer.from_file(str(locate(model) / "tokenizer.json"))
        self.tokenizer.encode_special_tokens = True

    def encode(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False).ids


@cache
def byte_level_and_sentencepiece():
    return [Pieces("HuggingFaceTB/SmolLM2-135M"), Pieces("google/flan-t5-small")]


def space_of(pipeline, sentence, tokenizers=()):
    screen = pipeline.engine.screen
    ((_, graph, candidates, *_),) = pipeline.engine.widened(8).propose([sentence])
    members = [*map(Subwords, tokenizers)]
    return SearchSpace(
        sentence.words, graph, candidates, screen.prices.penalty, screen.words, 1, members
    )


def input_acceptor(words, symbols):
    return input_transducer(words, Graph.chain(len(words)), symbols)


def accepts(space, words):
    return pynini.compose(space.lattice, input_acceptor(words, space.symbols)).num_states() > 0


@given(sentences())
def test_the_source_is_always_a_path(ngram, sentence):
    assert accepts(space_of(ngram, sentence), sentence.words)


@given(sentence=sentences())
def test_the_output_is_always_a_path(pipeline, sentence):
    (searched,) = pipeline.engine.search([sentence])
    path = best_path(searched.lattice, [0.0] * len(searched.candidates))
    output = apply_candidates(sentence.words, [searched.candidates[edit] for edit in path.edits])
    assert accepts(pipeline.engine.space(searched), output)


@given(sentences())
def test_a_path_through_l_costs_what_kenlm_says(ngram, sentence):
    space, model = space_of(ngram, sentence), ngram.engine.screen.words
    for labels, _ in paths(space.lattice, 10):
        words = [space.symbols.words[label] for label in labels]
        ((_, cost),) = paths(input_acceptor(words, space.symbols) @ space.ngram)
        score = model.model.score(" ".join(map(model.escape, words)))
        assert cost == pytest.approx(-score * math.log(10), abs=1e-3)


@given(sentences())
def test_t_writes_the_tokenizers_own_pieces_in_one_way(ngram, sentence):
    tokenizers = byte_level_and_sentencepiece()
    space = space_of(ngram, sentence, tokenizers)
    for labels, _ in paths(space.lattice, 10):
        words = [space.symbols.words[label] for label in labels]
        for subwords, tokenizer in zip(space.subwords, tokenizers, strict=True):
            ((pieces, _),) = paths(input_acceptor(words, space.symbols) @ subwords)
            assert [label - 1 for label in pieces] == tokenizer.encode(detokenize(words))


@given(sentences(5))
def test_flat_lattices_keep_the_paths_their_costs_and_their_pieces(ngram, sentence):
    tokenizers = byte_level_and_sentencepiece()
    space = space_of(ngram, sentence, tokenizers)
    lattice = flatten(space)
    flat = zip(paths(space.lattice, 20), best_paths(lattice, [0.0] * 99), strict=False)
    for (_, cost), path in flat:
        assert path.cost == pytest.approx(cost, abs=1e-3)
    node, taken = 0, []
    while lattice.arcs[node]:
        taken.append(max(lattice.arcs[node], key=lambda arc: arc.edits))
        node = taken[-1].target
    chosen = [space.candidates[edit] for arc in taken for edit in arc.edits]
    text = detokenize(apply_candidates(sentence.words, chosen))
    for member, tokenizer in enumerate(tokenizers):
        assert [piece for arc in taken for piece in arc.pieces[member]] == tokenizer.encode(text)


def test_the_parts_compose_to_the_lattice_with_plain_pynini(pipeline):
    cascade = pipeline.cascade("He go to <eps> school.")
    composed = cascade.I @ cascade.E @ cascade.P @ cascade.L
    assert paths(composed) == paths(cascade.lattice)
    assert len(paths(cascade.lattice @ cascade.T)) == len(paths(cascade.lattice)) > 1
    assert cascade.E.output_symbols().member("<corr:agreement>")
    assert cascade.I.string(cascade.I.output_symbols()) == "He go to \\<eps> school ."


def test_without_neural_members_the_shortest_path_is_the_correction(ngram):
    text = "She have a apple ."
    lattice = ngram.cascade(text, tokenized=True).lattice
    best = pynini.shortestpath(lattice).string(lattice.output_symbols())
    assert best == ngram.correct(text, tokenized=True).text == "She has an apple ."


def test_a_cascade_is_of_one_sentence(ngram):
    with pytest.raises(InputError, match="has 2"):
        ngram.cascade("I came. I saw.")


def test_l_takes_an_arpa_file_and_never_backs_off_past_a_listed_ngram(tmp_path, configured):
    (path := tmp_path / "tiny.arpa").write_text(ARPA)
    pipeline = build_pipeline(configured(f'[ngram]\nmodel = "{path}"\nweight = 1'))
    cascade = pipeline.cascade("cold than")
    ((_, cost),) = paths(cascade.I @ cascade.L)
    assert cost == pytest.approx(-kenlm.Model(str(path)).score("cold than") * math.log(10))
    assert cost == pytest.approx((0.2 + 2.5 + 1.1) * math.log(10))


def test_a_file_that_kenlm_refuses_is_named(tmp_path, configured):
    (path := tmp_path / "spaces.arpa").write_text(ARPA.replace("\t", " "))
    with pytest.raises(ModelError, match=r"spaces\.arpa"):
        build_pipeline(configured(f'[ngram]\nmodel = "{path}"'))
