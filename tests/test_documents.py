"""Real documents: markup, and what is left alone in every format."""

import json
import re
import unicodedata
from itertools import pairwise

import pytest
from helpers import ROOT
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pylatexenc.latexwalker import LatexWalker

from fstgec import ConfigError, Edit, InputError, apply_edits, build_pipeline

SHARED = ROOT.parent / "shared/data/cases/documents.jsonl"
MARK = re.compile("⟦([^→]*)→([^⟧]*)⟧")


def own_cases():
    for line in (ROOT / "tests/cases/documents.txt").read_text().splitlines():
        if not line.startswith("#"):
            format, text = line.replace("⏎", "\n").split(" ", 1)
            yield format, MARK.sub(r"\1", text), MARK.sub(r"\2", text)


def shared_cases():
    if not SHARED.exists():
        pytest.skip("no shared data")
    for case in map(json.loads, SHARED.read_text().splitlines()):
        yield case["format"], case["input"], case["expected"]


def outcomes(pipeline, cases):
    cases = list(cases)
    found = pipeline.correct_documents(pipeline.read(text, format) for format, text, _ in cases)
    return [(result.text, case[2]) for case, (_, result) in zip(cases, found, strict=True)]


@pytest.mark.parametrize("cases", [own_cases, shared_cases])
def test_correct_documents_stay_as_they_are(pipeline, cases):
    found = outcomes(pipeline, (case for case in cases() if case[1] == case[2]))
    assert [output for output, wanted in found if output != wanted] == []


@pytest.mark.parametrize("cases", [own_cases, shared_cases])
def test_nine_in_ten_faulty_documents_come_out_right(neural, cases):
    found = outcomes(neural, (case for case in cases() if case[1] != case[2]))
    wrong = [output for output, wanted in found if output != wanted]
    assert len(wrong) <= len(found) / 10, wrong


def read(pipeline, text, format):
    return [" ".join(each.words) for each in pipeline.read(text, format).sentences()]


@pytest.mark.parametrize(
    ("format", "text", "sentences"),
    [
        ("md", "A *b* `c d` [e](f)\n> g\n> h", ["A b Foo e", "g h"]),
        ("md", "| a | b `c\\|d` |\n|-|-|\n| e | e |", ["a", "b Foo", "e", "e"]),
        ("md", "See ![a *b*](c) d $e$.", ["See Foo d x .", "a b"]),
        ("md", "<div lang=de>\n\nein Satz\n\n</div>\n\n<p>One <i>two</i></p>", ["Foo", "One two"]),
        ("md", "un**believ**able 2 * 3 snake_case_name", ["unbelievable 2 * 3 snake_case_name"]),
        ("md", ":::note\nText {#id}\n:::\n\n- [x] done", ["Text", "done"]),
        ("tex", "A \\emph{b} $c$~\\cite{d}.\r\n\r\nE% f\n  g", ["A b x [ 1 ] .", "Eg"]),
        ("tex", "A\\footnote{B c.} d.", ["A d .", "B c ."]),
        ("tex", "\\title{A b}\\foo c\n\\begin{document}D\\end{document}e", ["A b", "D"]),
        ("tex", "A \\href{b%c}{d} {\\tt e f} \\enquote{g}.", ['A d Foo “ g " .']),
        ("tex", "So\n\\[ a = b, \\]\nwhere $a\n\nNext } one.", ["So x , where x", "Next one ."]),
        ("tex", "\\lstnewenvironment{py}{}{}\\begin{py}a $ b\\end{py}Go.", ["Go ."]),
    ],
)
def test_readers_find_the_prose(ngram, format, text, sentences):
    assert read(ngram, text, format) == sentences


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("md", "<!-- fstgec: off -->\nWe recieved it.\n<!-- fstgec: on -->\n\nWe {} it."),
        ("md", "We recieved it. <!-- fstgec: ignore -->\nWe {} it."),
        ("md", "`<!-- fstgec: off -->`\n\nWe {} it."),
        ("tex", "% fstgec: ignore\r\nWe recieved it.\r\nWe {} it."),
        ("tex", "We {} it.\n% fstgec: off\nWe recieved it."),
        ("txt", "# fstgec: ignore\nWe recieved it.\n\nWe {} it."),
    ],
)
def test_comments_switch_correction_off(ngram, format, text):
    assert ngram.correct(text.format("recieved"), format=format).text == text.format("received")


def test_an_unknown_word_used_again_and_again_is_a_term(ngram):
    uses = "Each recieved has a name. We built a recieved today. They like the recieved a lot."
    assert ngram.correct(uses).text == uses
    assert ngram.correct(uses + " We received it." * 4).edits
    assert "recieved" not in ngram.correct("We recieved it. " * 5).text


def test_a_dialect_is_enforced_only_when_asked_for(ngram):
    text = "The colour of the center is grey at Pearl Harbor, and we organized a well-behaved team."
    assert ngram.correct(text).text == text
    us, gb = (build_pipeline("ngram", dialect=name).correct(text).text for name in ("us", "gb"))
    assert us == text.replace("colour", "color").replace("grey", "gray")
    assert gb == text.replace("center", "centre").replace("organized", "organised")


def test_kinds_and_doubtful_edits_can_be_left_out(ngram):
    text = "We recieved a apple."
    low, high = sorted(edit.confidence for edit in ngram.correct(text).edits)
    assert build_pipeline("ngram", disable=["article"]).correct(text).text == "We received a apple."
    sure = build_pipeline("ngram", min_confidence=high).correct(text).edits
    assert [edit.confidence for edit in sure] == [high] * (1 + (low == high))
    with pytest.raises(ConfigError, match="did you mean `spelling`"):
        build_pipeline("ngram", disable=["speling"])


@pytest.mark.parametrize("text", ["The rss feed is new.", "It is a shiit.", "Fuk this.", "A bich."])
def test_no_edit_brings_in_a_rude_word(pipeline, text):
    rude = set((ROOT / "grammars/never.txt").read_text().partition("\n")[2].split())
    for hypothesis in pipeline.nbest(text, 20):
        assert rude.isdisjoint(re.findall(r"\w+", hypothesis.text.lower()))


def test_every_kind_has_a_reason(ngram):
    for kind in set(ngram.config.penalties) - {"default"}:
        assert "grammar `" not in Edit(0, 1, "a", "b", kind, 1.0).reason


def test_an_edit_that_would_break_markup_is_dropped(ngram):
    document = ngram.read("one\ntwo\nthree *four*", "md")
    emptying, fine = Edit(4, 7, "two", "", "repeat", 1.0), Edit(15, 19, "four", "five", "x", 1.0)
    assert document.harmless([emptying, fine]) == [fine]


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("md", "> " * 5000 + "a"),
        ("md", "".join(" " * 2 * n + "- a\n" for n in range(200))),
        ("tex", "{" * 5000),
    ],
    ids=["quotes", "lists", "braces"],
)
def test_deep_markup_is_refused(ngram, format, text):
    with pytest.raises(InputError, match="limit of 50 levels"):
        ngram.correct(text, format=format)


WORDS = "the the a apple We recieved it teh is are dog , . ! an".split()
MARKDOWN = [
    *"* ** _ ` ~~ [ ] ](u) ![ <b> </b> <code> $ \\ | &amp; [^1] <!-- --> # {{ }}".split(),
    *(
        "\n",
        "\n\n",
        "\n> ",
        "\n- ",
        "\n# ",
        "\n```\n",
        "\n|-|-|\n",
        "\n    ",
        "  \n",
        "\r\n",
        "\n===\n",
    ),
]
LATEX = [
    *"{ } \\emph{ \\foo \\foo{ \\cite{ $ $$".split(),
    *"\\[ \\] \\) % \\% ~ & \\\\ \\' \\verb| | \\ [ ] \\item".split(),
    *"\\footnote{ \\section{ \\begin{x} \\end{x} \\begin{equation} \\tt \\def `` '' ---".split(),
    *("\n", "\n\n", "\r\n"),
]


def marked_up(marks):
    pieces = st.sampled_from([word + " " for word in WORDS] * 2 + WORDS + marks) | st.text(
        max_size=1
    )
    return st.lists(pieces, max_size=25).map("".join)


def markdown_tree(text):
    def flat(tokens):
        for token in tokens:
            if token.type != "text":
                is_prose = token.children is not None or token.type == "html_block"
                yield token.type, token.attrs, "" if is_prose else token.content
                yield from flat(token.children or ())

    return list(flat(MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)))


def latex_tree(text):
    def shape(node):
        kind = type(node).__name__
        if kind in ("LatexMathNode", "LatexCommentNode"):
            return node.latex_verbatim().strip()
        arguments = getattr(getattr(node, "nodeargd", None), "argnlist", None)
        inner = [*(arguments or ()), *getattr(node, "nodelist", ())]
        return (
            kind,
            getattr(node, "macroname", ""),
            [shape(n) for n in inner if n and not hasattr(n, "chars")],
        )

    return [shape(n) for n in LatexWalker(text).get_latex_nodes()[0] if not hasattr(n, "chars")]


def checked(pipeline, text, format):
    result = pipeline.correct(text, format=format)
    assert apply_edits(text, result.edits) == result.text
    assert all(text[edit.start : edit.end] == edit.original for edit in result.edits)
    assert all(left.end <= right.start for left, right in pairwise(result.edits))
    return result.text


@settings(max_examples=300)
@given(marked_up(MARKDOWN))
@example("the \n    the ")
def test_markdown_keeps_its_tree(ngram, text):
    assert markdown_tree(checked(ngram, text, "md")) == markdown_tree(text)


@settings(max_examples=300)
@given(marked_up(LATEX))
def test_any_latex_keeps_its_commands(ngram, text):
    markup = re.compile(r"\\[A-Za-z]+|[\\{}$%&~\n]")
    assert markup.findall(checked(ngram, text, "tex")) == markup.findall(text)


WELL_FORMED = st.recursive(
    st.lists(st.sampled_from([*WORDS, "$a a$", "\\cite{teh}", "% teh\n", "\n\n"]), max_size=6).map(
        " ".join
    ),
    lambda inner: st.tuples(
        inner, st.sampled_from(["", "\\emph", "\\footnote", "\\section"]), inner
    ).map(lambda parts: "{} {}{{{}}} ".format(*parts)),
    max_leaves=5,
)


@given(WELL_FORMED)
def test_latex_keeps_its_tree(ngram, text):
    assert latex_tree(checked(ngram, text, "tex")) == latex_tree(text)


PLAIN = 'Zoé said "we recieved a apple" at the café, and it hadn\'t occured to her at the the end.'


@pytest.mark.parametrize("format", ["txt", "md", "tex"])
@given(breaks=st.sets(st.integers(0, 18)), end=st.sampled_from(["\n", "\r\n"]), data=st.data())
def test_the_way_a_text_is_saved_changes_no_edit(ngram, format, breaks, end, data):
    def edits(text):
        found = ngram.correct(text, format=format).edits
        return [(each.original.strip(), each.replacement.strip(), each.kind) for each in found]

    words = PLAIN.split(" ")
    # A word alone on its line cannot be deleted without ending the paragraph.
    wraps = {at for at in breaks if at - 1 not in breaks}
    text = "".join(word + (end if at in wraps else " ") for at, word in enumerate(words))
    if data.draw(st.booleans()):
        text = text.replace('"', "“", 1).replace('"', "”").replace("'", "’")
    text = unicodedata.normalize(data.draw(st.sampled_from(["NFC", "NFD"])), text)
    assert edits(data.draw(st.sampled_from(["", "\ufeff"])) + text) == edits(PLAIN) != []
