"""n-gram models, estimated by KenLM's own tools."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fstgec.candidates.lexicon import Lexicon, shape
from fstgec.errors import ModelError
from fstgec.files import replacing
from fstgec.ngram import RESERVED
from fstgec.train.corpus import Corpus


def find_tool(name: str) -> str:
    """Return the path of a KenLM program, looking beside this Python first."""
    found = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
    if found is None:
        raise ModelError(
            f"KenLM's `{name}` is not on the PATH; scripts/build-kenlm.sh in the source builds it"
        )
    return found


def train_ngram(
    corpus: Corpus,
    output: Path,
    *,
    order: int = 5,
    prune: Sequence[int] = (),
    min_count: int = 1,
    classes: Lexicon | None = None,
) -> None:
    """Write a Kneser-Ney model: ARPA if `output` ends in .arpa, else a quantised trie.

    Words seen fewer than `min_count` times are pooled by shape. With `classes`, the model is one
    of that lexicon's word classes.
    """
    if classes:
        names = [classes.classify(word).word_class for word in corpus.words]
    else:
        names = [
            word if seen >= min_count and word not in RESERVED else shape(word)
            for word, seen in zip(corpus.words, corpus.counts, strict=True)
        ]
    spelling = np.array([b"\n", *(f"{name} ".encode() for name in names[1:])], dtype=object)
    with replacing(output) as target, tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "text")
        arpa = target if output.suffix == ".arpa" else Path(folder, "arpa")
        with text.open("wb") as file:
            for start in range(0, len(corpus.ids), 1 << 20):
                file.write(b"".join(spelling[corpus.ids[start : start + (1 << 20)]]))
        memory = f"{min(4096, 64 + len(corpus.ids) // 10_000)}M"
        pruning = ["--prune", *prune[:order]] if prune else []
        settings = ["-o", order, "-S", memory, "-T", folder, "--discount_fallback", *pruning]
        _run("lmplz", *settings, "--text", text, "--arpa", arpa)
        if arpa != target:
            packing = ["-q", 8, "-b", 6, "-a", 255, "-S", memory, "-T", folder]
            _run("build_binary", *packing, "trie", arpa, target)


def _run(tool: str, *arguments: object) -> None:
    done = subprocess.run([find_tool(tool), *map(str, arguments)], capture_output=True, check=False)
    if done.returncode:
        reason = " ".join(done.stderr.decode(errors="replace").splitlines()[-3:])
        raise ModelError(f"{tool} failed: {reason}")
