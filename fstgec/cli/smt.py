"""`fstgec train smt` and `fstgec translate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fstgec.cli import options
from fstgec.cli.train import Folder, Pairs
from fstgec.errors import InputError
from fstgec.files import make_folder


def smt(
    pairs: Pairs,
    output: Folder,
    dev: Annotated[
        list[Path] | None,
        Option(
            help="A set to tune on: NAME.m2 for F0.5, or NAME.src with NAME.ref0, … beside it "
            "for GLEU. May be repeated."
        ),
    ] = None,
    bleu: Annotated[
        bool, Option("--bleu", help="Tune for BLEU. Each --dev is then a file of pairs.")
    ] = False,
    rounds: Annotated[int, Option(min=1, help="How often the n-best lists are renewed.")] = 4,
    max_rules: Annotated[int, Option(min=1, help="Keep this many of the best rules.")] = 70_000,
    tokenized: options.Tokenized = False,
) -> None:
    """A hierarchical SMT system: a grammar, and with --dev its weights."""
    from fstgec.formats.pairs import read_pairs
    from fstgec.smt.lines import Language
    from fstgec.smt.model import write_model
    from fstgec.train.devsets import read_dev_set
    from fstgec.train.smt import BleuSet, train_smt

    if bleu and not dev:
        raise InputError("--bleu is the metric to tune for, so it needs --dev")
    data = read_pairs(pairs, tokenized)
    sets = [
        BleuSet(path.name, read_pairs([path], tokenized)) if bleu else read_dev_set(path)
        for path in dev or ()
    ]
    make_folder(output)
    model = train_smt(data, Language.shipped(), options.report, sets, rounds, max_rules)
    write_model(output, model)


def translate(
    file: Annotated[Path, Argument(help="One tokenised sentence a line.")] = Path("-"),
    model: Annotated[
        Path | None, Option(help="A folder from `train smt`. Default: the shipped model.")
    ] = None,
    write_lattices: Annotated[Path | None, Option(help="Also write each line's lattice.")] = None,
) -> None:
    """Correct tokenised sentences with the SMT system alone."""
    from fstgec.progress import progress
    from fstgec.smt.decoder import Decoder
    from fstgec.smt.lines import Language, line_lattice, translate_line
    from fstgec.smt.model import SHIPPED

    lines = options.read_input_lines(file)
    decoder = Decoder(model or SHIPPED, *Language.shipped())
    if write_lattices:
        from fstgec.formats import lattices

        found = (line_lattice(decoder, line) for line in progress(lines, "Writing lattices"))
        lattices.write_lattices(write_lattices, found)
    for line in progress(lines, "Translating"):
        options.write(translate_line(decoder, line) + "\n")
