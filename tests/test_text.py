import pytest
from helpers import prose
from hypothesis import given

from fstgec import apply_edits
from fstgec.text.rewrite import Change, Rewriter
from fstgec.text.sentences import MAX_TOKENS, Sentence, prose_sentences, tokenized_sentences
from fstgec.text.spacing import detokenize
from fstgec.text.tokens import read_tokens, split_words, tokenize


def split(text):
    found = prose_sentences(text, lambda word: word in ("home", "then"))
    return [text[each.tokens[0].start : each.tokens[-1].end] for each in found]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I don’t know.", "I do n't know ."),
        ('"Dr. Li\'s (new) U.K. job," he said', "“ Dr. Li 's ( new ) U.K. job , \" he said"),
        ("see https://a.org/x--y?b=1, or a_b.py", "see https://a.org/x--y?b=1 , or a_b.py"),
        ("well-known—and nice😍", "well-known — and nice 😍"),
        ("\ufeffcafe\u0301 costs $3.50!", "café costs $ 3.50 !"),
    ],
)
def test_words(text, words):
    assert split_words(text) == words.split()


@given(prose())
def test_tokens_cover_everything_but_white_space_in_order(text):
    covered = "".join(text[token.start : token.end] for token in tokenize(text))
    assert covered == "".join(text.replace("\ufeff", " ").split())


def test_tokenised_text_is_scored_as_it_would_be_typed():
    tokens = read_tokens('He said , " I do n\'t pay $ 5 ( well - known ) . "')
    assert detokenize([t.word for t in tokens]) == 'He said, "I don\'t pay $5 (well-known)."'


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Li came at 9 a.m. on Monday.", "She left."],
        ['He asked, "Why?"', "Nobody knew."],
        ["We went home.", "then we slept."],
        ["Buy 12 yd. of cable."],
        ["It was a long and tiring walk back to\nLondon from the station."],
    ],
)
def test_sentences(expected):
    assert split(" ".join(expected)) == expected


def test_titles_and_list_items_stand_alone_and_need_no_capital():
    text = "A title\nThis is the first sentence of the text.\n- warm socks.\n- a torch\n"
    assert split(text) == ["A title", text.split("\n")[1], "warm socks.", "a torch"]
    assert [each.opens for each in prose_sentences(text, bool)] == [False, True, False, False]


def test_a_long_line_is_cut_into_parts_and_loses_nothing():
    sizes = [len(part.tokens) for part in tokenized_sentences("word " * 1000)]
    assert sum(sizes) == 1000
    assert max(sizes) <= MAX_TOKENS


@pytest.mark.parametrize(
    ("text", "start", "end", "words", "expected"),
    [
        ("a  b c", 1, 2, "", "a  c"),
        ("a b\r\nc", 1, 2, "", "a\r\nc"),
        ("a\nb c", 1, 2, "", "a\nc"),
        ("a b.", 1, 2, "", "a."),
        ("(a b)", 1, 2, "", "(b)"),
        ("a, b", 1, 2, "", "a b"),
        ("a\nb", 1, 1, ",", "a,\nb"),
        ("a\nb", 1, 1, "the", "a\nthe b"),
        ("some\ntimes we go", 0, 2, "sometimes", "sometimes\nwe go"),
        ("we go some\ntimes.", 2, 4, "sometimes", "we go \nsometimes."),
        ("it’s ok, dont", 4, 5, "do n't", "it’s ok, don’t"),
    ],
)
def test_a_change_keeps_the_layout(text, start, end, words, expected):
    change = Change(start, end, tuple(words.split()), "kind", 1.0)
    assert (
        apply_edits(text, Rewriter(text, False).edits(Sentence((*tokenize(text),), True), [change]))
        == expected
    )
