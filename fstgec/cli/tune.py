"""`fstgec tune`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fstgec.cli import options
from fstgec.errors import InputError
from fstgec.files import replacing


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
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    device: options.Device = None,
    threads: options.Threads = None,
    dictionary: options.Dictionary = None,
) -> None:
    """Fit penalties and weights to your own dev sets, and write them as a config."""
    from fstgec.config import as_toml, merged, read_overrides
    from fstgec.train.devsets import read_dev_set
    from fstgec.train.tune import tune

    shares = share or [1.0] * len(dev_sets)
    if len(shares) != len(dev_sets) or not 0 < sum(shares) < float("inf"):
        raise InputError(f"give --share once for each of the {len(dev_sets)} sets, and not all 0")
    sets = [read_dev_set(path) for path in dev_sets]
    with replacing(output) as target:
        pipeline = options.open_pipeline(preset, config, device, threads, dictionary)
        tuned = tune(pipeline, sets, shares, rounds, options.report)
        table = merged(read_overrides(config, preset), tuned)
        target.write_text(as_toml(table, output.parent), encoding="utf-8")
