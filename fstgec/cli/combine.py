"""`fstgec combine`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from fstgec.cli import options
from fstgec.files import read_parallel


def combine(
    source: Annotated[Path, Argument(help="One tokenised sentence on each line.")],
    hypotheses: Annotated[list[Path], Argument(help="Each system's output, line for line.")],
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    device: options.Device = None,
    threads: options.Threads = None,
) -> None:
    """Merge several systems' outputs into one."""
    files = read_parallel([source, *hypotheses])
    text, *outputs = ("".join(f"{line}\n" for line in lines) for lines in files)
    options.write(
        options.open_pipeline(preset, config, device, threads).combine(text, outputs).text
    )
