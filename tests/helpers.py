"""Strategies and small tools that several test files use."""

import shutil
import subprocess
import sys
from pathlib import Path

import pynini
import pytest
import torch
from hypothesis import strategies as st

from fstgec import ModelError
from fstgec.text.sentences import Sentence
from fstgec.text.tokens import read_tokens
from fstgec.train.ngram import find_tool


def _has_kenlm_tools():
    try:
        return bool(find_tool("lmplz") and find_tool("build_binary"))
    except ModelError:
        return False


ROOT = Path(__file__).parent.parent
WORDS = """the a an dog dogs He he go goes to in of school apple is are was their there eated teh
wrtiing alot do n't 's , . ? " ( ) - $ 12 café Okonjo every day""".split()
HOSTILE = "<s> </s> <unk> <corr> <corr:spelling> <eps> <|endoftext|> <word> [x] \\ \\<eps>".split()
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="no Graphviz")
needs_lmplz = pytest.mark.skipif(not _has_kenlm_tools(), reason="KenLM's tools are not built")
needs_avx2 = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="no AVX2")


def sentences(longest=8):
    words = st.lists(st.sampled_from(WORDS + HOSTILE), min_size=1, max_size=longest)
    return words.map(lambda words: Sentence(tuple(read_tokens(" ".join(words))), opens=True))


def prose():
    gaps = st.sampled_from([" "] * 6 + ["", "  ", "\n", "\r\n", "\t", "\n\n", "\u00a0", " \n "])
    pieces = st.sampled_from(WORDS * 2 + HOSTILE) | st.text(max_size=3)
    return st.lists(st.tuples(pieces, gaps).map("".join), max_size=14).map("".join)


def paths(fst, limit=50):
    """The cheapest paths, as output labels and cost."""
    found = pynini.shortestpath(fst, nshortest=limit).paths()
    listed = []
    while not found.done():
        listed.append((tuple(filter(None, found.olabels())), float(found.weight())))
        found.next()
    return sorted(listed, key=lambda path: path[1])


def run(*arguments, stdin=b"", env=None):
    command = [sys.executable, "-m", "fstgec", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, env=env, check=False)
