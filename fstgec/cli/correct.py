"""`fstgec correct`."""

import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option

from fstgec.cli import options
from fstgec.cli.inputs import STDIN, Inputs, choices
from fstgec.cli.shards import correct_shards
from fstgec.errors import InputError
from fstgec.files import rewrite

if TYPE_CHECKING:
    from fstgec.outside import Lattices
    from fstgec.results import Correction
    from fstgec.text.documents import Document

type Results = Iterator[tuple[Path, Document, Correction]]


def correct(
    files: options.Files = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    device: options.Device = None,
    threads: options.Threads = None,
    dictionary: options.Dictionary = None,
    dialect: options.Dialect = None,
    disable: options.Disable = None,
    min_confidence: options.MinConfidence = None,
    tokenized: options.Tokenized = False,
    format: options.Format = None,
    force_exclude: options.ForceExclude = False,
    output_format: Annotated[
        Literal["text", "json", "diff", "words", "m2"], Option(help="What to print.")
    ] = "text",
    colour: options.Colour = "auto",
    in_place: Annotated[bool, Option("--in-place", help="Rewrite the files.")] = False,
    interactive: Annotated[
        bool, Option("--interactive", help="Ask about each edit, and rewrite the files.")
    ] = False,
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
    output_dir: Annotated[
        Path | None, Option(help="Write each file's output here, and skip what is finished.")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on a Ray cluster, a file to a task.")
    ] = None,
    field: Annotated[str, Option(help="The key of the text in JSON Lines records.")] = "text",
) -> None:
    """Print the corrected text, or rewrite the files."""
    from fstgec.project import RECORDS, Project

    paths, in_place = files or [STDIN], in_place or interactive
    if nbest and (output_format != "text" or in_place or write_lattices):
        raise InputError("--nbest does not go with --output-format, --in-place or --write-lattices")
    if (lattice or write_lattices) and (len(paths) > 1 or paths[0].is_dir()):
        raise InputError("--lattice and --write-lattices go with one file of sentences")
    if not lattice and (lattice_format or scores or symbols or acceptor is not None):
        raise InputError("the options that describe a lattice file need --lattice")
    if in_place and STDIN in paths:
        raise InputError("--in-place and --interactive need files, not standard input")
    has_records = any(path.suffix.lower() in RECORDS for path in paths)
    if is_sharded := ray is not None or output_dir or has_records:
        if in_place or nbest or lattice or write_lattices or output_format not in ("text", "json"):
            raise InputError(
                "--ray, --output-dir and JSON Lines give text or json, "
                "and do not go with --in-place, --nbest or lattices"
            )
    given = None
    if lattice:
        given = options.open_lattices(lattice, lattice_format, scores, symbols, acceptor)
    chosen = choices(dictionary, disable, device, threads, dialect, min_confidence)
    inputs = Inputs(
        paths, Project(config, preset), chosen, format, tokenized or bool(given), force_exclude
    )
    if is_sharded:
        correct_shards(inputs, ray, output_dir, field, output_format == "json")
    elif nbest:
        _print_nbest(inputs, nbest, given)
    else:
        results = (
            _with_lattices(inputs, given, write_lattices)
            if given or write_lattices
            else inputs.corrected()
        )
        if interactive:
            results = _reviewed(results, options.is_coloured(colour, sys.stderr))
        if in_place:
            results = _rewritten(results, inputs)
        for result in results:
            if not in_place or output_format != "text":
                options.write(
                    _shown(*result, output_format, options.is_coloured(colour, sys.stdout))
                )
    if inputs.has_failed:
        raise Exit(options.FAILED)


def _shown(
    path: Path, document: "Document", result: "Correction", form: str, coloured: bool
) -> str:
    from fstgec.formats import diffs, report

    text, edits = document.text, result.edits
    match form:
        case "json":
            return report.json_line(str(path), text, result)
        case "diff":
            return diffs.unified_diff(path, text, edits)
        case "m2":
            return report.m2_blocks(document, edits)
        case "words":
            line = report.Places(text)
            return "".join(
                f"{path}:{line(e.start)[0]}: {diffs.word_diff(text, e, coloured)}  ({e.reason})\n"
                for e in edits
            )
    return result.text


def _reviewed(results: Results, coloured: bool) -> Results:
    from fstgec.cli.review import Review
    from fstgec.results import Correction, apply_edits

    review = Review(coloured)
    for path, document, result in results:
        edits = document.harmless(review.accepted(path, document.text, result.edits))
        yield path, document, Correction(apply_edits(document.text, edits), (*edits,))
        if review.was_interrupted:
            raise KeyboardInterrupt
        if review.is_over:
            return


def _rewritten(results: Results, inputs: Inputs) -> Results:
    done: set[Path] = set()
    for path, document, result in results:
        try:
            if result.edits and path.resolve() not in done:
                rewrite(path, document.text, result.text)
                done.add(path.resolve())
        except InputError as error:
            inputs.fail(error)
        else:
            yield path, document, result


def _print_nbest(inputs: Inputs, size: int, given: "Lattices | None") -> None:
    from fstgec.formats.nbest import nbest_line

    numbers = count()
    for pipeline, files in inputs.groups():
        for _, each in files:
            lists = pipeline.nbest_by_sentence(
                each.text, size, format=each.format, tokenized=each.tokenized, lattice=given
            )
            for hypotheses, number in zip(lists, numbers, strict=False):
                options.write("".join(nbest_line(number, found) for found in hypotheses))


def _with_lattices(inputs: Inputs, given: "Lattices | None", store: Path | None) -> Results:
    from fstgec.formats.lattices import write_lattices

    results = []

    # The writer checks its target before it asks for the first lattice.
    def lattices() -> Iterator[object]:
        result, found = pipeline.correct_with_lattices(
            each.text, format=each.format, tokenized=each.tokenized, lattice=given
        )
        results.append(result)
        yield from found

    for pipeline, files in inputs.groups():
        for path, each in files:
            if store:
                write_lattices(store, lattices())
            else:
                results.append(pipeline.correct(each.text, format=each.format, lattice=given))
            yield path, each, results.pop()
