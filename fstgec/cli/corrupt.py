"""`fstgec corrupt`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from fstgec.cli import options
from fstgec.errors import InputError

Kind = Literal["extra", "missing", "real-word", "agreement", "verb-form", "composite", "mix"]


def corrupt(
    file: Annotated[Path, Argument(help="One clean sentence a line.")] = Path("-"),
    kind: Annotated[Kind, Option(help="The kind of error.")] = "mix",
    like: Annotated[
        list[Path] | None, Option(help="An M2 file whose errors the mix follows; may be repeated.")
    ] = None,
    seed: int = 0,
    tokenized: options.Tokenized = False,
) -> None:
    """Put errors into clean sentences. Prints the faulty sentence, a tab and the original."""
    from fstgec.candidates.lexicon import SHIPPED, Lexicon
    from fstgec.formats.pairs import read_pairs
    from fstgec.progress import progress
    from fstgec.train.corrupt import Wagner, corrupt
    from fstgec.train.imitate import Imitator

    if like and kind != "mix":
        raise InputError(f"--like gives a mix of errors, so it does not go with --kind {kind}")
    lines, lexicon = options.read_input_lines(file), Lexicon.read(SHIPPED)
    corrupter = Imitator(read_pairs(like), lexicon) if like else Wagner(kind, lexicon)
    corrupted = corrupt(progress(lines, "Corrupting"), corrupter, seed, tokenized)
    for faulty, clean in corrupted:
        options.write(f"{faulty}\t{clean}\n")
