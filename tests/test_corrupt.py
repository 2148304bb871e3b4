from collections import Counter
from random import Random

import pytest
from helpers import prose, run
from hypothesis import given
from hypothesis import strategies as st

from fstgec.formats.pairs import Pair
from fstgec.text.diff import word_edits
from fstgec.text.tokens import split_words
from fstgec.train.corrupt import SHARES, Wagner, corrupt
from fstgec.train.imitate import Imitator

SENTENCE = "She has taken their dog to the park, and it will play there."


@pytest.fixture(scope="module")
def wagner(ngram):
    return {kind: Wagner(kind, ngram.engine.screen.lexicon) for kind in [*SHARES, "mix"]}


def faults(corrupter, sentence=SENTENCE, count=200):
    """The edits that mend each corrupted copy, as old and new words."""
    for faulty, clean in corrupt([sentence] * count, corrupter, seed=1):
        words = split_words(faulty.lower())
        edits = word_edits(words, split_words(clean.lower()))
        yield [(" ".join(words[start:end]), " ".join(new)) for start, end, new in edits]


@pytest.mark.parametrize(
    ("kind", "example", "holds"),
    [
        ("missing", ("", "the"), lambda old, new: not old),
        ("extra", ("dog", ""), lambda old, new: not new),
        ("real-word", ("there", "their"), lambda old, new: old and new),
        ("agreement", ("have", "has"), lambda old, new: old == "have"),
        ("verb-form", ("playing", "play"), lambda old, new: new in ("taken", "play")),
    ],
)
def test_each_simple_kind_makes_one_error_of_its_kind(wagner, kind, example, holds):
    found = list(faults(wagner[kind]))
    assert all(len(edits) == 1 and holds(*edits[0]) for edits in found)
    assert [example] in found


def test_extra_has_the_three_sorts(wagner):
    found = {faulty for faulty, _ in corrupt(["We saw the dog."] * 300, wagner["extra"], 0)}
    assert {"We saw saw the dog.", "We saw the any dog.", "We saw and the dog."} <= found


def test_composite_errors_take_two_corrections_or_a_move(wagner):
    for edits in faults(wagner["composite"]):
        assert len(edits) >= 2 or sorted(edits[0][0].split()) == sorted(edits[0][1].split())


def test_the_mix_has_the_papers_shares(wagner):
    def sort(edits):
        old, new = edits[0]
        if len(edits) > 1 or " " in old:
            return "composite"
        return "replaced" if old and new else "extra" if old else "missing"

    shares = Counter(map(sort, faults(wagner["mix"], count=2000)))
    wanted = {"replaced": 48, "missing": 24, "extra": 17, "composite": 11}
    assert {name: count / 20 for name, count in shares.items()} == pytest.approx(wanted, abs=3)


@pytest.mark.parametrize("kind", ["missing", "real-word", "agreement", "verb-form"])
def test_a_sentence_that_admits_no_error_is_unchanged(wagner, kind):
    assert [*corrupt(["Hello!", ""], wagner[kind], 0)] == [("Hello!", "Hello!"), ("", "")]


@given(text=prose(), seed=st.integers(0, 9))
def test_the_seed_decides(wagner, text, seed):
    line = " ".join(text.split())
    first, again = ([*corrupt([line], wagner["mix"], seed)] for _ in range(2))
    assert first == again
    assert first[0][1] == line


def test_errors_follow_a_corpus(ngram):
    corpus = [
        Pair("I sat in bus.", "I sat in the bus.", False),
        Pair(*["I sat in the bus."] * 2, False),
    ]
    imitator, random = Imitator(corpus * 200, ngram.engine.screen.lexicon), Random(0)
    made = Counter(
        (*imitator(["He", "was", "in", "the", "bus", "."], random),) for _ in range(1000)
    )
    assert made.keys() == {(), ((3, 4, ()),)}
    assert made[()] == pytest.approx(500, abs=60)


def test_the_command_prints_pairs():
    done = run("corrupt", "--kind", "agreement", "--tokenized", stdin=b"It is n't so .\r\nHi\n")
    assert done.stdout == b"It are n't so .\tIt is n't so .\nHi\tHi\n"
