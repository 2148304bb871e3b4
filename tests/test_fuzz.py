"""Damaged input gives a result or one of our errors, in every reader that we wrote."""

import os
from contextlib import suppress

import pytest
from helpers import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from fstgec import FstgecError, read_lattices
from fstgec.candidates.sets import parse_rules
from fstgec.config import load_config
from fstgec.files import read_lines
from fstgec.formats.m2 import read_m2

EXAMPLES = int(os.environ.get("FSTGEC_FUZZ", "40"))
BITS = [
    *b"0 -1 1e999 nan inf 99999999999999999999 -0 true <eps> \\u0000".split(),
    *b"( ) [ ] [[ ]] ' \" \\ = , | ||| # {} ~".split(),
    *(b"", b" ", b"\t", b"\n", b"\r", b"\0", b"\xff", b"9" * 5000, "²٣".encode()),
]
M2 = b"""S He go .
A 1 2|||R|||goes||went|||REQUIRED|||-NONE-|||0
A -1 -1|||noop|||-NONE-|||-|||-|||1
"""
CONFIG = b"""preset = "ngram"
grammars = ["."]
disable = ["tense"]
exclude = ["a"]
scorers = [{ model = "a", weight = 1.0 }]
ngram.model = "~/a"
[search]
beam = 3
precision = "fp32"
[penalties]
tense = 1
"""


def read_lattice_file(path):
    return read_lattices(path, symbols=ROOT / "lattices/words.txt" if ".ark" in path.name else None)


SAMPLES = [
    *(
        (path.name, path.read_bytes(), read_lattice_file)
        for path in sorted(ROOT.glob("lattices/example*"))
        if path.is_file()
    ),
    ("a.m2", M2, lambda path: [block.corrected() for block in read_m2(path)]),
    (
        "a.tsv",
        b"a|b c\t<eps>|d\t1.5\n# e\nf|'s\n",
        lambda path: [*parse_rules(read_lines(path), "a", "a")],
    ),
    ("a.toml", CONFIG, load_config),
]


@pytest.mark.parametrize(("name", "sample", "reader"), SAMPLES, ids=[each[0] for each in SAMPLES])
def test_a_damaged_file_is_read_or_refused(tmp_path, name, sample, reader):
    (tmp_path / "tense.tsv").write_text("a|b\n")
    (path := tmp_path / name).write_bytes(sample)
    assert reader(path)
    cuts = st.tuples(st.integers(0, len(sample)), st.integers(0, 12), st.sampled_from(BITS))

    @settings(max_examples=EXAMPLES)
    @given(st.lists(cuts, min_size=1, max_size=3))
    def check(changes):
        data = sample
        for at, length, new in changes:
            data = data[:at] + new + data[at + length :]
        path.write_bytes(data)
        with suppress(FstgecError):
            reader(path)

    check()


def test_a_home_that_does_not_exist_is_a_plain_path(tmp_path):
    (path := tmp_path / "a.toml").write_text('ngram.model = "~no-such-user/a"')
    assert load_config(path).ngram.model == tmp_path / "~no-such-user/a"
