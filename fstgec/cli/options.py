"""What the commands share: options, and the way they print."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from fstgec.files import decode, read_lines, split_lines

if TYPE_CHECKING:
    from fstgec.pipeline import Pipeline

Preset = Annotated[
    str | None, Option(help="neural (the default), or ngram, which needs no download.")
]
ConfigFile = Annotated[Path | None, Option("--config", help="A TOML file that overrides a preset.")]
Device = Annotated[str | None, Option(help="cpu, cuda or cuda:N. Default: CUDA when present.")]
Threads = Annotated[int | None, Option(min=1, help="CPU threads for the neural models.")]
Dictionary = Annotated[Path | None, Option(help="A file of words to accept, one on each line.")]
Tokenized = Annotated[bool, Option("--tokenized", help="One tokenised sentence on each line.")]

FAILED = 2


def open_pipeline(
    preset: str | None,
    config: Path | None,
    device: str | None,
    threads: int | None,
    dictionary: Path | None = None,
) -> "Pipeline":  # noqa: UP037
    from fstgec.config import load_config
    from fstgec.pipeline import build_pipeline

    settings = load_config(config, preset)
    return build_pipeline(settings, device=device, threads=threads, dictionary=dictionary or ())


def read_input_lines(path: Path) -> list[str]:
    """Return the lines of a file, or of standard input for `-`."""
    if str(path) == "-":
        return split_lines(decode(sys.stdin.buffer.read(), "standard input"))
    return read_lines(path)


def report(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def write(text: str) -> None:
    """Print UTF-8 whatever the locale, with line ends as they are."""
    sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()


def complain(problem: object) -> None:
    print(f"fstgec: {problem}", file=sys.stderr)
