import math

import pytest

from fstgec import ConfigError, build_pipeline
from fstgec.candidates.distance import distance
from fstgec.candidates.inflection import regularised
from fstgec.candidates.sets import parse_rules
from fstgec.text.tokens import split_words


def offered(pipeline, text):
    words, proposer = tuple(split_words(text)), pipeline.engine.screen.proposer
    return {
        (" ".join(words[at : at + offer.length]), " ".join(offer.words), offer.kind)
        for at in range(len(words))
        for offer in proposer.spellings(words, at, True) + proposer.others(words, at, True)
    }


@pytest.mark.parametrize(
    ("text", "old", "new", "kind"),
    [
        ("We recieve it.", "recieve", "receive", "spelling"),
        ("Tommorow we go.", "Tommorow", "Tomorrow", "spelling"),
        ("I dont know.", "dont", "do n't", "spelling"),
        ("We swimmed home.", "swimmed", "swam", "inflection"),
        ("He go home.", "go", "goes", "agreement"),
        ("Two child came.", "child", "children", "noun-number"),
        ("She has wrote it.", "wrote", "written", "verb-form"),
        ("He runs quick.", "quick", "quickly", "word-form"),
        ("It is a hour.", "a", "an", "article"),
        ("It is an union.", "an", "a", "article"),
        ("I saw dog.", "", "a", "determiner"),
        ("Dog barked.", "Dog", "The dog", "determiner"),
        ("The nature is nice.", "The nature", "Nature", "determiner"),
        ("It depends of you.", "of", "on", "preposition"),
        ("The man which came.", "which", "who", "pronoun"),
        ("It is their.", "their", "there", "confusion"),
        ("We can not go.", "can not", "cannot", "merge"),
        ("I ate alot.", "alot", "a lot", "split"),
        ("In the the end.", "the", "", "repeat"),
        ("we left.", "we", "We", "capital"),
        ("So i speak english.", "english", "English", "capital"),
    ],
)
def test_offers(ngram, text, old, new, kind):
    assert (old, new, kind) in offered(ngram, text)


@pytest.mark.parametrize("text", ["It is an hour.", "It is a union.", "It is an MRI."])
def test_a_right_article_has_no_rival(ngram, text):
    assert "article" not in {kind for _, _, kind in offered(ngram, text)}


def test_a_contraction_stays_a_contraction(ngram):
    hosts = {
        new for old, new, _ in offered(ngram, "He do n't".replace(" n't", "n't")) if old == "do"
    }
    assert hosts == {"does", "did"}


def test_no_rude_word_is_offered(ngram):
    assert not {"ass", "shit"} & {new for _, new, _ in offered(ngram, "the rss and shiit")}


def test_a_made_up_regular_form_leads_to_the_true_one(ngram):
    lexicon = ngram.engine.screen.lexicon
    assert regularised("eated", lexicon)[:2] == ["ate", "eaten"]
    assert "children" in regularised("childs", lexicon)


def test_common_slips_are_nearer_than_others():
    assert distance("word", "word") == 0
    assert distance("begining", "beginning") < distance("beginping", "beginning")
    assert distance("wrtie", "write") < distance("wrote", "wrath")


def test_grammar_candidates_build_on_the_respelt_word(ngram):
    asked = tuple(split_words("I have two sisstter.")), True
    ((found, _),) = ngram.engine.screen.candidates([asked], math.inf)
    assert {("sister",), ("sisters",)} <= {candidate.words for candidate in found}


def test_a_users_grammar_adds_a_kind(tmp_path, configured):
    (tmp_path / "house-style.tsv").write_bytes(b"\xef\xbb\xbf# ours\r\nutilize\tuse\r\n")
    config = configured(f'grammars = ["{tmp_path}"]\n[penalties]\nhouse-style = -20')
    (edit,) = build_pipeline(config).correct("We utilize it.").edits
    assert (edit.replacement, edit.kind) == ("use", "house-style")


@pytest.mark.parametrize("line", ["lonely", "a\tb\tnan", "a||b", "a\tb\t1\t2"])
def test_a_bad_grammar_line_is_named(line):
    with pytest.raises(ConfigError, match=r"x\.tsv: line 2"):
        list(parse_rules(["a|b", line], "x", "x.tsv"))


def test_dictionary_words_stay_and_are_offered():
    pipeline = build_pipeline("ngram", dictionary=["recieve", "kubelet"])
    assert not pipeline.correct("We recieve it.").edits
    assert ("kubelett", "kubelet", "spelling") in offered(pipeline, "the kubelett")
