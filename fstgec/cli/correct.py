"""`fstgec correct`."""

import sys
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from fstgec.cli import options
from fstgec.errors import InputError
from fstgec.files import decode, read_bytes

_MARKUP = {".md", ".markdown", ".tex"}


def correct(
    files: Annotated[list[Path] | None, Argument(help="Default: standard input.")] = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    device: options.Device = None,
    threads: options.Threads = None,
    dictionary: options.Dictionary = None,
    tokenized: options.Tokenized = False,
    format: Annotated[Literal["txt"] | None, Option(help="Default: by extension.")] = None,
    output_format: Annotated[Literal["text", "json"], Option(help="What to print.")] = "text",
    nbest: Annotated[int | None, Option(min=1, help="Print a Moses n-best list.")] = None,
) -> None:
    """Print the corrected text."""
    from fstgec.formats.nbest import nbest_line
    from fstgec.formats.report import json_line

    if nbest and output_format != "text":
        raise InputError("--nbest has its own format, so it does not go with --output-format")
    paths = files or [Path("-")]
    documents = []
    for path in paths:
        try:
            if format is None and path.suffix.lower() in _MARKUP:
                raise InputError(f"{path}: markup is not supported; --format txt reads it as prose")
            data = sys.stdin.buffer.read() if str(path) == "-" else read_bytes(path)
            documents.append((path, decode(data, path)))
        except InputError as error:
            options.complain(error)
    if documents:
        pipeline = options.open_pipeline(preset, config, device, threads, dictionary)
        if nbest:
            numbers = count()
            for _, text in documents:
                lists = pipeline.nbest_by_sentence(text, nbest, tokenized=tokenized)
                for hypotheses, number in zip(lists, numbers, strict=False):
                    options.write("".join(nbest_line(number, each) for each in hypotheses))
        else:
            results = pipeline.correct_many((text for _, text in documents), tokenized=tokenized)
            for (path, text), result in zip(documents, results, strict=True):
                is_json = output_format == "json"
                options.write(json_line(str(path), text, result) if is_json else result.text)
    if len(documents) < len(paths):
        raise Exit(options.FAILED)
