import math
from dataclasses import replace
from itertools import count, islice, pairwise

import pytest
from helpers import HOSTILE, ROOT, prose
from hypothesis import given

from fstgec import InputError, apply_edits, build_pipeline

CLEAN = "The library opened in a disused chapel, and two retired teachers ran it. "
FAULTY = "We recieved teh parcel becuase she have a apple. "


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the dog eated the bone", "the dog ate the bone"),
        ("an abjad is a wrtiing system", "an abjad is a writing system"),
        ("He go to school.", "He goes to school."),
        ("She have a apple.", "She has an apple."),
        ("Put the the keys back.", "Put the keys back."),
        ("\ufeffWe recieved  it.\r\n\r\n\tShe ate a\r\norange. ", None),
        ("", ""),
        (" \n", " \n"),
    ],
)
def test_corrections(pipeline, text, expected):
    expected = text.replace("cie", "cei").replace(" a\r", " an\r") if expected is None else expected
    assert pipeline.correct(text).text == expected


def test_a_lone_sentence_is_mended(neural):
    (edit,) = neural.correct("He go to school.").edits
    assert (edit.start, edit.end, edit.replacement, edit.kind) == (3, 5, "goes", "agreement")


def test_a_past_context_still_gets_the_past(neural):
    assert neural.correct("Yesterday he go to school.").text == "Yesterday he went to school."


def test_reserved_symbols_are_just_words(pipeline):
    text = f"We recieved {' and '.join(HOSTILE)} today."
    assert pipeline.correct(text).text == text.replace("cie", "cei")


@given(text=prose())
def test_edits_applied_to_the_input_give_the_output(pipeline, text):
    result = pipeline.correct(text)
    rebuilt = text
    for edit in reversed(result.edits):
        assert text[edit.start : edit.end] == edit.original != edit.replacement
        assert 0 <= edit.confidence <= 1
        rebuilt = rebuilt[: edit.start] + edit.replacement + rebuilt[edit.end :]
    assert all(left.end <= right.start for left, right in pairwise(result.edits))
    assert rebuilt == result.text
    assert (rebuilt.count("\n"), rebuilt.count("\r")) == (text.count("\n"), text.count("\r"))


@pytest.fixture(scope="module")
def forbidding(pipeline):
    config = replace(pipeline.config, penalties=dict.fromkeys(pipeline.config.penalties, math.inf))
    return build_pipeline(config, members=pipeline.engine.members)


@given(text=prose())
def test_infinite_penalties_give_the_identity(forbidding, text):
    assert forbidding.correct(text).text == text


def test_tokenised_lines_stay_tokenised_lines(pipeline):
    text = "We dont have a apple . \n\nWe recieved it .\n"
    expected = "We do n't have an apple . \n\nWe received it .\n"
    assert pipeline.correct(text, tokenized=True).text == expected


def test_correct_many_is_lazy_and_in_order(ngram):
    texts = (f"We recieved {number} letters." for number in count(2))
    first = [result.text for result in islice(ngram.correct_many(texts), 3)]
    assert first == [f"We received {number} letters." for number in (2, 3, 4)]


def test_one_document_never_affects_another(ngram):
    texts = [FAULTY * 5, "He go to school.", CLEAN * 5, "", "He go to school."]
    assert list(ngram.correct_many(texts)) == [*map(ngram.correct, texts)]


def test_the_penalty_follows_the_documents_error_rate(pipeline):
    def surcharges(text):
        return [sum(surcharge) for _, surcharge in next(pipeline.search([pipeline.read(text)]))[1]]

    assert surcharges(FAULTY * 9)[4] < surcharges(CLEAN)[0] < surcharges(CLEAN * 9)[4]
    assert surcharges(FAULTY + CLEAN * 21)[21] == surcharges(CLEAN * 22)[21]


def test_nbest_is_distinct_sorted_and_starts_with_the_correction(pipeline):
    text = "He go to school.  She have a apple.\n"
    found = pipeline.nbest(text, 12)
    assert len({each.text for each in found}) == 12
    assert found[0].text == pipeline.correct(text).text
    assert [each.cost for each in found] == sorted(each.cost for each in found)
    for each in found:
        assert apply_edits(text, each.edits) == each.text
        assert sum(each.features.values()) == pytest.approx(each.cost, abs=1e-3)


def test_nbest_of_a_clean_sentence_has_alternatives(pipeline):
    found = pipeline.nbest("The sun is shining.", 5)
    assert len(found) == 5
    assert found[0].edits == ()


def test_a_plain_typo_is_surer_than_a_close_call(neural):
    sure = neural.correct("Thank you becuase it helps.").edits[0]
    runner_up = neural.nbest("The sun is shining.", 2)[1].edits[0]
    assert sure.confidence > 0.5 > runner_up.confidence


def test_the_essay_is_mended(neural):
    text = neural.correct((ROOT / "examples/essay.txt").read_text()).text
    for mended in (
        "beginning",
        "didn't know",
        "colder than",
        "a small",
        "a lot",
        "taught",
        "made.",
    ):
        assert mended in text


def test_long_input_is_kept_whole(ngram):
    text = "x" * 10_000 + " " + "teh—" * 300 + " , a" * 300 + " (" * 300
    result = ngram.correct(text)
    assert result.text.startswith("x" * 10_000)
    assert result.text.count("—") == result.text.count("(") == 300


@pytest.mark.parametrize(
    "call",
    [
        lambda pipeline: pipeline.correct(b"bytes"),
        lambda pipeline: pipeline.correct("text", format="docx"),
        lambda pipeline: pipeline.correct_many("one text"),
        lambda pipeline: pipeline.nbest("text", 0),
    ],
)
def test_bad_arguments(ngram, call):
    with pytest.raises(InputError):
        call(ngram)
