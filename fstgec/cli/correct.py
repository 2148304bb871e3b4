"""`fstgec correct`."""

import sys
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from fstgec.cli import options
from fstgec.errors import InputError
from fstgec.files import decode, read_bytes

if TYPE_CHECKING:
    from fstgec.outside import Lattices
    from fstgec.pipeline import Pipeline
    from fstgec.results import Correction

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
    lattice: Annotated[
        Path | None, Option(help="Another system's lattice for each line. Implies --tokenized.")
    ] = None,
    lattice_format: options.LatticeFormat = None,
    scores: options.Scores = None,
    symbols: options.Symbols = None,
    acceptor: options.Acceptor = None,
    write_lattices: Annotated[
        Path | None, Option(help="Store the word lattices, in NAME.far or a folder.")
    ] = None,
) -> None:
    """Print the corrected text."""
    from fstgec.formats.nbest import nbest_line
    from fstgec.formats.report import json_line

    if nbest and output_format != "text":
        raise InputError("--nbest has its own format, so it does not go with --output-format")
    paths = files or [Path("-")]
    if (lattice or write_lattices) and len(paths) > 1:
        raise InputError("--lattice and --write-lattices go with one file of sentences")
    if nbest and write_lattices:
        raise InputError("--nbest does not go with --write-lattices")
    if not lattice and (lattice_format or scores or symbols or acceptor is not None):
        raise InputError("the options that describe a lattice file need --lattice")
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
        given = None
        if lattice:
            given = options.open_lattices(lattice, lattice_format, scores, symbols, acceptor)
        pipeline = options.open_pipeline(preset, config, device, threads, dictionary)
        texts = [text for _, text in documents]
        if nbest:
            numbers = count()
            for text in texts:
                lists = pipeline.nbest_by_sentence(text, nbest, tokenized=tokenized, lattice=given)
                for hypotheses, number in zip(lists, numbers, strict=False):
                    options.write("".join(nbest_line(number, each) for each in hypotheses))
        else:
            results = _results(pipeline, texts, tokenized, given, write_lattices)
            for (path, text), result in zip(documents, results, strict=True):
                is_json = output_format == "json"
                options.write(json_line(str(path), text, result) if is_json else result.text)
    if len(documents) < len(paths):
        raise Exit(options.FAILED)


def _results(
    pipeline: "Pipeline",
    texts: list[str],
    tokenized: bool,
    given: "Lattices | None",
    store: Path | None,
) -> Iterable["Correction"]:
    if not store:
        if given:
            return [pipeline.correct(texts[0], lattice=given)]
        return pipeline.correct_many(texts, tokenized=tokenized)
    from fstgec.formats.lattices import write_lattices

    results = []

    # The writer checks its target before it asks for the first lattice.
    def lattices() -> Iterator[object]:
        result, found = pipeline.correct_with_lattices(texts[0], tokenized=tokenized, lattice=given)
        results.append(result)
        yield from found

    write_lattices(store, lattices())
    return results
