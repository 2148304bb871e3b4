"""`fstgec tune`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fstgec.cli import options
from fstgec.errors import InputError
from fstgec.files import join_lines, read_lines, replacing


def tune(
    dev_sets: Annotated[
        list[Path],
        Argument(help="NAME.m2 for F0.5, or NAME.src with NAME.ref0, … beside it for GLEU."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The config to write.")],
    share: Annotated[
        list[float] | None, Option(min=0, help="How much each set counts; once for each set.")
    ] = None,
    rounds: Annotated[int, Option(min=1, help="How often the n-best lists are renewed.")] = 4,
    only: Annotated[
        list[str] | None, Option(help="Fit only the keys that match, such as 'features.smt*'.")
    ] = None,
    lattice: Annotated[
        list[Path] | None, Option(help="Another system's lattices; once for each set.")
    ] = None,
    lattice_format: options.LatticeFormat = None,
    scores: options.Scores = None,
    symbols: options.Symbols = None,
    acceptor: options.Acceptor = None,
    system: Annotated[
        list[Path] | None, Option(help="A system's output on the one set; once for each system.")
    ] = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    device: options.Device = None,
    threads: options.Threads = None,
    dictionary: options.Dictionary = None,
) -> None:
    """Fit penalties and weights to your own dev sets, and write them as a config."""
    from fstgec.config import as_toml, merged, read_overrides
    from fstgec.outside import Outside, Systems
    from fstgec.train.devsets import read_dev_set
    from fstgec.train.tune import Cache, tune

    shares = share or [1.0] * len(dev_sets)
    if len(shares) != len(dev_sets) or not 0 < sum(shares) < float("inf"):
        raise InputError(f"give --share once for each of the {len(dev_sets)} sets, and not all 0")
    sets = [read_dev_set(path) for path in dev_sets]
    if lattice and len(lattice) != len(sets):
        raise InputError(f"give --lattice once for each of the {len(sets)} sets")
    if system and (lattice or len(sets) > 1):
        raise InputError("--system goes with one dev set, and not with --lattice")
    outsides: list[Outside | None] = [
        options.open_lattices(path, lattice_format, scores, symbols, acceptor)
        for path in lattice or ()
    ] or [None] * len(sets)
    if system:
        outsides = [Systems([join_lines(read_lines(path)) for path in system])]
    with replacing(output) as target:
        pipeline = options.open_pipeline(preset, config, device, threads, dictionary)
        caches = [Cache(pipeline, *pair) for pair in zip(sets, outsides, strict=True)]
        tuned = tune(pipeline, caches, shares, rounds, options.report, only or ["*"])
        table = merged(read_overrides(config, preset), tuned)
        target.write_text(as_toml(table, output.parent), encoding="utf-8")
