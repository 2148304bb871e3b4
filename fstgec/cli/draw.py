"""`fstgec draw`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from fstgec.cli import options
from fstgec.errors import InputError


def draw(
    sentence: Annotated[str | None, Argument(help="Leave it out to draw --lattice itself.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Default: print it.")] = None,
    format: Annotated[
        Literal["svg", "pdf", "dot"] | None, Option(help="Default: by extension, or svg.")
    ] = None,
    stage: Annotated[str, Option(help="I, E, P, L, T, IE, IEP, lattice or IEPLT.")] = "lattice",
    arcs: Annotated[int, Option(min=0, help="Arcs to show beside the chosen path.")] = 40,
    lattice: Annotated[Path | None, Option(help="A lattice file; with a sentence, its I.")] = None,
    number: Annotated[int, Option(min=1, help="Which of the file's lattices, from 1.")] = 1,
    lattice_format: options.LatticeFormat = None,
    scores: options.Scores = None,
    symbols: options.Symbols = None,
    acceptor: options.Acceptor = None,
    tokenized: options.Tokenized = False,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    device: options.Device = None,
    dictionary: options.Dictionary = None,
) -> None:
    """Draw a stage of a sentence's cascade, or a lattice from a file."""
    from fstgec.fst.drawing import draw

    given = None
    if lattice:
        found = options.open_lattices(lattice, lattice_format, scores, symbols, acceptor).lattices
        if number > len(found):
            raise InputError(
                f"{lattice} has {len(found)} lattices, so none has the number {number}"
            )
        given = found[number - 1]
    if sentence is not None:
        pipeline = options.open_pipeline(preset, config, device, None, dictionary)
        drawing = pipeline.cascade(sentence, tokenized=tokenized, lattice=given).draw(stage, arcs)
    elif given is not None:
        drawing = draw(given, arcs)
    else:
        raise InputError("give a sentence to draw, or --lattice FILE")
    if output:
        drawing.save(output, format)
    else:
        options.write(drawing.render(format or "svg").decode(errors="surrogateescape"))
