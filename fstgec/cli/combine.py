"""`fstgec combine`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from fstgec.cli import options
from fstgec.files import join_lines, read_parallel


def combine(
    source: Annotated[Path, Argument(help="One tokenised sentence on each line.")],
    hypotheses: Annotated[list[Path], Argument(help="Each system's output, line for line.")],
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    device: options.Device = None,
    threads: options.Threads = None,
) -> None:
    """Merge several systems' outputs into one."""
    text, *outputs = map(join_lines, read_parallel([source, *hypotheses]))
    options.write(
        options.open_pipeline(preset, config, device, threads).combine(text, outputs).text
    )
