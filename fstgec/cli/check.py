"""`fstgec check`."""

import sys
from typing import Annotated

from typer import Exit, Option

from fstgec.cli import options
from fstgec.cli.inputs import STDIN, Inputs, choices


def check(
    files: options.Files = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    device: options.Device = None,
    threads: options.Threads = None,
    dictionary: options.Dictionary = None,
    dialect: options.Dialect = None,
    disable: options.Disable = None,
    min_confidence: options.MinConfidence = None,
    format: options.Format = None,
    tokenized: options.Tokenized = False,
    force_exclude: options.ForceExclude = False,
    explain: Annotated[
        bool | None, Option(help="Add each edit's reason and line. Default: on a terminal.")
    ] = None,
    colour: options.Colour = "auto",
) -> None:
    """List the edits that `correct` would make. Exits with 1 if there are any."""
    from fstgec.formats.diffs import word_diff
    from fstgec.formats.report import Places, finding
    from fstgec.project import Project

    chosen = choices(dictionary, disable, device, threads, dialect, min_confidence)
    inputs = Inputs(
        files or [STDIN], Project(config, preset), chosen, format, tokenized, force_exclude
    )
    coloured, has_found = options.is_coloured(colour, sys.stdout), False
    explain = (coloured or sys.stdout.isatty()) if explain is None else explain
    for path, document, correction in inputs.corrected():
        places, lines = Places(document.text), []
        for edit in correction.edits:
            lines.append(finding(str(path), places, edit) + "\n")
            if explain:
                lines.append(f"    {edit.reason}: {word_diff(document.text, edit, coloured)}\n")
        options.write("".join(lines))
        has_found |= bool(lines)
    raise Exit(options.FAILED if inputs.has_failed else int(has_found))
