"""`fstgec train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from fstgec.errors import InputError

app = Typer(help="Train a model.", no_args_is_help=True)
Texts = Annotated[list[Path], Argument(help="Files of one untokenised sentence a line.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
HoldOut = Annotated[int, Option(min=0, help="Leave out this many last lines of each file.")]


@app.command()
def ngram(
    texts: Texts,
    output: Output,
    order: Annotated[int, Option(min=2, max=6)] = 5,
    prune: Annotated[str, Option(help="Counts to drop at each order, such as 0,2,4.")] = "0",
    min_count: Annotated[int, Option(min=1, help="Rarer words are pooled by shape.")] = 2,
    classes: Annotated[Path | None, Option(help="Model this lexicon's word classes.")] = None,
    hold_out: HoldOut = 0,
) -> None:
    """An n-gram model: ARPA if the output ends in .arpa, else a KenLM binary."""
    from fstgec.candidates.lexicon import Lexicon
    from fstgec.train.corpus import read_corpus
    from fstgec.train.ngram import find_tool, train_ngram

    thresholds = prune.replace(",", " ").split()
    if not all(map(str.isdecimal, thresholds)):
        raise InputError(f"--prune takes whole numbers, such as 0,2,4, not {prune!r}")
    find_tool("lmplz")
    lexicon = Lexicon.read(classes) if classes else None
    corpus, counts = read_corpus(texts, hold_out), [*map(int, thresholds)]
    train_ngram(corpus, output, order=order, prune=counts, min_count=min_count, classes=lexicon)


@app.command()
def lexicon(
    texts: Texts,
    output: Output,
    scowl: Annotated[Path, Option(help="The folder of SCOWL's word lists, in UTF-8.")],
    inflections: Annotated[Path, Option(help="LemmInflect's infl_lu.csv.gz.")],
    hold_out: HoldOut = 0,
) -> None:
    """A lexicon: word lists, inflections, and a corpus's counts and word classes."""
    from fstgec.train.corpus import read_corpus
    from fstgec.train.lexicon import train_lexicon

    train_lexicon(read_corpus(texts, hold_out), scowl, inflections, output)
