"""Word vectors, trained by fastText and stored in word2vec's text format."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from fstgec.errors import InputError
from fstgec.extras import extra
from fstgec.files import read_lines, replacing
from fstgec.progress import progress
from fstgec.text.spacing import plain
from fstgec.text.tokens import split_words


def train_vectors(
    paths: Sequence[Path],
    output: Path,
    *,
    size: int,
    words: int,
    epochs: int,
    hold_out: int,
    threads: int,
) -> None:
    """Write vectors of the commonest `words`. A narrow window keeps them close to syntax."""
    with extra("train"):
        import fasttext
    with replacing(output) as target, tempfile.NamedTemporaryFile("w", encoding="utf-8") as text:
        for path in paths:
            lines = read_lines(path)
            for line in progress(lines[: max(0, len(lines) - hold_out)], f"Reading {path.name}"):
                print(*map(plain, split_words(line)), file=text)
        text.flush()
        settings = {"ws": 2, "maxn": 0, "minCount": 5, "t": 1e-3, "lr": 0.1, "verbose": 0}
        try:
            model = fasttext.train_unsupervised(
                text.name, model="cbow", dim=size, epoch=epochs, thread=threads, **settings
            )
        except (ValueError, RuntimeError) as error:
            raise InputError(f"too little text to train word vectors on: {error}") from error
        kept = model.words[:words]
        rows = (" ".join([word, *(f"{value:.4f}" for value in model[word])]) for word in kept)
        target.write_text("\n".join([f"{len(kept)} {size}", *rows, ""]), encoding="utf-8")
