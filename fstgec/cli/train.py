"""`fstgec train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from fstgec.cli import options
from fstgec.errors import InputError

if TYPE_CHECKING:
    from fstgec.formats.pairs import Pair

app = Typer(help="Train a model.", no_args_is_help=True)
Texts = Annotated[list[Path], Argument(help="Files of one untokenised sentence a line.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
HoldOut = Annotated[int, Option(min=0, help="Leave out this many last lines of each file.")]
Pairs = Annotated[
    list[Path],
    Argument(help="NAME.m2, AESW's NAME.xml, NAME.src with NAME.tgt, or faulty<TAB>correct lines."),
]
Folder = Annotated[Path, Option("--output", "-o", help="The folder to write.")]
Start = Annotated[str, Option(help="A base model, or the folder of an adapter to go on from.")]
Epochs = Annotated[float, Option(min=0.001, max=1000)]
BatchWords = Annotated[int, Option(min=1, help="Words in a batch.")]
Rate = Annotated[float, Option(min=0, max=1, help="The highest learning rate.")]
Rank = Annotated[int, Option(min=1, max=512, help="The rank of a new adapter.")]
Int8 = Annotated[bool, Option("--int8", help="Faster and a little noisier, on a CPU without bf16.")]
Dev = Annotated[Path | None, Option(help="Pairs whose loss is printed at the end.")]


def read_data(
    pairs: list[Path], dev: Path | None, tokenized: bool
) -> "tuple[list[Pair], list[Pair]]":
    """Return the pairs to train on and the dev pairs. A bad file so fails before torch loads."""
    from fstgec.formats.pairs import read_pairs

    return read_pairs(pairs, tokenized), read_pairs([dev], tokenized) if dev else []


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


@app.command()
def dialects(
    output: Output,
    scowl: Annotated[Path, Option(help="The folder of SCOWL's word lists, in UTF-8.")],
) -> None:
    """The table of American and British spellings."""
    from fstgec.train.dialects import train_dialects

    train_dialects(scowl, output)


@app.command()
def tagger(
    pairs: Pairs,
    output: Folder,
    model: Start = "FacebookAI/roberta-base",
    epochs: Epochs = 4,
    batch: BatchWords = 1500,
    rate: Rate = 5e-4,
    rank: Rank = 28,
    seed: int = 0,
    int8: Int8 = False,
    dev: Dev = None,
    tokenized: options.Tokenized = False,
    device: options.Device = None,
) -> None:
    """An edit tagger: a LoRA adapter and a head on a RoBERTa model."""
    data, held = read_data(pairs, dev, tokenized)
    from fstgec.train.loop import Schedule
    from fstgec.train.tagger import train_tagger

    schedule = Schedule(epochs, batch, rate, seed, int8)
    train_tagger(data, output, model, rank, schedule, device, options.report, held)


@app.command()
def nmt(
    pairs: Pairs,
    output: Folder,
    model: Start = "google/flan-t5-base",
    epochs: Epochs = 2,
    batch: BatchWords = 1500,
    rate: Rate = 1e-3,
    rank: Rank = 12,
    seed: int = 0,
    int8: Int8 = False,
    dev: Dev = None,
    tokenized: options.Tokenized = False,
    device: options.Device = None,
) -> None:
    """A translation model from faulty to correct English: a LoRA adapter on an encoder-decoder."""
    data, held = read_data(pairs, dev, tokenized)
    from fstgec.train.loop import Schedule
    from fstgec.train.nmt import train_nmt

    schedule = Schedule(epochs, batch, rate, seed, int8)
    train_nmt(data, output, model, rank, schedule, device, options.report, held)
