"""The entry point. Commands import the library when they run, which keeps start-up short."""

import sys
from typing import Annotated

from typer import Exit, Option, Typer

from fstgec import __version__
from fstgec.cli import detect, evaluate, options, train, train_recurrent  # noqa: F401
from fstgec.cli.check import check
from fstgec.cli.combine import combine
from fstgec.cli.correct import correct
from fstgec.cli.corrupt import corrupt
from fstgec.cli.draw import draw
from fstgec.cli.serve import serve
from fstgec.cli.smt import smt, translate
from fstgec.cli.tune import tune
from fstgec.errors import FstgecError

app = Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(correct)
app.command()(check)
app.command()(combine)
app.command()(corrupt)
app.command()(detect.detect)
app.command()(detect.parse)
app.command()(draw)
app.command()(serve)
app.command()(translate)
app.command()(tune)
for command in smt, detect.parser, detect.lattice:
    train.app.command()(command)
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(train.app, name="train")


def _version(asked: bool) -> None:
    if asked:
        print(f"fstgec {__version__}")
        raise Exit


@app.callback()
def _top(version: Annotated[bool, Option("--version", callback=_version)] = False) -> None:
    """Correct the grammar and spelling of English."""


def main() -> None:
    try:
        app(prog_name="fstgec")
    except (FstgecError, OSError) as error:
        options.complain(error)
        sys.exit(options.FAILED)
