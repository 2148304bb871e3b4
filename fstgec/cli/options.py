"""What the commands share: options, and the way they print."""

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

from typer import Argument, Exit, Option

from fstgec.errors import InputError
from fstgec.files import decode, read_lines, split_lines

if TYPE_CHECKING:
    from fstgec.corrector import Pipeline
    from fstgec.outside import Lattices

Preset = Annotated[
    str | None, Option(help="neural (the default), ngram, supervised or supervised-fast.")
]
ConfigFile = Annotated[Path | None, Option("--config", help="A TOML file that overrides a preset.")]
Device = Annotated[str | None, Option(help="cpu, cuda or cuda:N. Default: CUDA when present.")]
Threads = Annotated[int | None, Option(min=1, help="CPU cores to use. Default: all, up to 8.")]
Dictionary = Annotated[Path | None, Option(help="A file of words to accept, one on each line.")]
Tokenized = Annotated[bool, Option("--tokenized", help="One tokenised sentence on each line.")]
Files = Annotated[list[Path] | None, Argument(help="Files or folders. Default: standard input.")]
Format = Annotated[Literal["txt", "md", "tex"] | None, Option(help="Default: by extension.")]
Dialect = Annotated[Literal["any", "us", "gb"] | None, Option(help="The spelling to enforce.")]
Disable = Annotated[
    list[str] | None, Option(help="Kinds of edit to leave out, such as tense,capital.")
]
MinConfidence = Annotated[float | None, Option(min=0, max=1, help="Leave out less certain edits.")]
ForceExclude = Annotated[
    bool, Option("--force-exclude", help="Apply `exclude` to named files too.")
]
Colour = Annotated[
    Literal["auto", "always", "never"], Option("--color", help="Default: on a terminal.")
]
LatticeFormat = Annotated[
    Literal["moses-nbest", "moses-graph", "plf", "openfst", "far", "slf", "kaldi"] | None,
    Option(help="Default: by content."),
]
Scores = Annotated[
    Literal["log", "probability"] | None, Option(help="What a PLF file's values are.")
]
Symbols = Annotated[Path | None, Option(help="The symbol table of lattices with integer labels.")]
Acceptor = Annotated[
    bool | None, Option("--acceptor/--transducer", help="What OpenFST text of four columns holds.")
]

FAILED = 2


def open_pipeline(
    preset: str | None,
    config: Path | None,
    device: str | None,
    threads: int | None,
    dictionary: Path | None = None,
) -> "Pipeline":
    from fstgec.config import load_config
    from fstgec.pipeline import build_pipeline

    settings = load_config(config, preset)
    return build_pipeline(settings, device=device, threads=threads, dictionary=dictionary or ())


def open_lattices(
    path: Path, format: str | None, scores: str | None, symbols: Path | None, acceptor: bool | None
) -> "Lattices":
    from fstgec.formats.lattices import read_lattices
    from fstgec.outside import Lattices

    found = read_lattices(path, format, scores=scores, symbols=symbols, acceptor=acceptor)
    return Lattices(found, str(path))


def read_input_lines(path: Path) -> list[str]:
    """Return the lines of a file, or of standard input for `-`."""
    if str(path) == "-":
        return split_lines(decode(sys.stdin.buffer.read(), "standard input"))
    return read_lines(path)


def report(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def write(text: str, stream: TextIO | None = None) -> None:
    """Print UTF-8 whatever the locale, with line ends as they are."""
    stream = stream or sys.stdout
    try:
        stream.buffer.write(text.encode(errors="surrogateescape"))
        stream.buffer.flush()
    except OSError as error:
        # Python would otherwise try what is left in the buffer again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if isinstance(error, BrokenPipeError):
            raise Exit(128 + signal.SIGPIPE) from None
        raise InputError(f"standard output: {error.strerror}") from error


def is_coloured(choice: str, stream: TextIO) -> bool:
    is_wanted = stream.isatty() and not os.environ.get("NO_COLOR")
    return is_wanted if choice == "auto" else choice == "always"


def complain(problem: object) -> None:
    print(f"fstgec: {problem}", file=sys.stderr)
