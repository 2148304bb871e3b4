"""`fstgec train`: the detectors of Schmaltz et al., and RNNsearch."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from fstgec.cli import options
from fstgec.cli.train import (
    BatchWords,
    Dev,
    Epochs,
    Folder,
    HoldOut,
    Output,
    Pairs,
    Rate,
    Texts,
    app,
    read_data,
)
from fstgec.errors import InputError

Vectors = Annotated[Path | None, Option(help="Word vectors to start from, as word2vec text.")]
Tuning = Annotated[Path | None, Option(help="Pairs to tune on. Default: a part of the data.")]
Hidden = Annotated[int, Option(min=2, max=4096, help="The size of the LSTM's state.")]
Sample = Annotated[
    float, Option(min=0, max=1, help="The share of error-free sentences: 1 is +ALL, 0.29 +SAMPLE.")
]


@app.command()
def vectors(
    texts: Texts,
    output: Output,
    size: Annotated[int, Option(min=2, max=1024)] = 128,
    words: Annotated[int, Option(min=1, help="Keep this many of the commonest.")] = 30_000,
    epochs: Annotated[int, Option(min=1)] = 2,
    hold_out: HoldOut = 0,
    threads: options.Threads = None,
) -> None:
    """Word vectors, by fastText."""
    from fstgec.train.vectors import train_vectors
    from fstgec.workers import default_count

    count = threads or default_count()
    train_vectors(
        texts, output, size=size, words=words, epochs=epochs, hold_out=hold_out, threads=count
    )


@app.command()
def cnn(
    pairs: Pairs,
    output: Folder,
    vectors: Vectors = None,
    static: Annotated[bool, Option("--static", help="Leave the vectors as they are.")] = False,
    dev: Tuning = None,
    epochs: Epochs = 3,
    batch: BatchWords = 1500,
    rate: Rate = 2e-3,
    seed: int = 0,
    tokenized: options.Tokenized = False,
    device: options.Device = None,
) -> None:
    """A convolutional classifier of sentences, for `detect --method cnn`."""
    if static and not vectors:
        raise InputError("--static needs --vectors")
    data, held = read_data(pairs, dev, tokenized)
    from fstgec.train.detectors import train_cnn, with_tuning
    from fstgec.train.loop import Schedule
    from fstgec.train.recurrent import Run, read_vectors

    run = Run(output, Schedule(epochs, batch, rate, seed), device, options.report)
    train_cnn(*with_tuning(data, held), read_vectors(vectors), static, run)


@app.command("word", help="A tagging encoder-decoder on words, for `detect --method word`.")
@app.command("char", help="A tagging encoder-decoder on spellings, for `detect --method char`.")
def tag_writer(
    context: Context,
    pairs: Pairs,
    output: Folder,
    vectors: Vectors = None,
    sample: Sample = 1.0,
    dev: Tuning = None,
    hidden: Hidden = 160,
    epochs: Epochs = 3,
    batch: BatchWords = 1200,
    rate: Rate = 5e-3,
    seed: int = 0,
    tokenized: options.Tokenized = False,
    device: options.Device = None,
) -> None:
    data, held = read_data(pairs, dev, tokenized)
    from fstgec.train.detectors import sampled, train_tag_writer, with_tuning
    from fstgec.train.loop import Schedule
    from fstgec.train.recurrent import Run, read_vectors

    run = Run(output, Schedule(epochs, batch, rate, seed), device, options.report)
    kept, tuning = with_tuning(data, held)
    kind = str(context.command.name)
    train_tag_writer(sampled(kept, sample, seed), tuning, read_vectors(vectors), kind, hidden, run)


@app.command()
def combination(
    members: Annotated[list[Path], Argument(help="Folders of cnn, word and char models.")],
    output: Folder,
    dev: Annotated[Path, Option(help="Pairs that no member was trained on.")],
    tokenized: options.Tokenized = False,
    device: options.Device = None,
) -> None:
    """Several detectors as one, for `detect --method combination`."""
    from fstgec.formats.pairs import read_pairs
    from fstgec.train.detectors import Tuning, train_combination

    train_combination(members, Tuning(read_pairs([dev], tokenized)), output, device, options.report)


@app.command()
def rnnsearch(
    pairs: Pairs,
    output: Folder,
    vectors: Vectors = None,
    speller: Annotated[Path | None, Option(help="A folder from `train speller`.")] = None,
    dev: Dev = None,
    hidden: Hidden = 192,
    epochs: Epochs = 5,
    batch: BatchWords = 1000,
    rate: Rate = 5e-3,
    seed: int = 0,
    tokenized: options.Tokenized = False,
    device: options.Device = None,
) -> None:
    """A recurrent corrector of words, with the config alone.toml beside it."""
    data, held = read_data(pairs, dev, tokenized)
    from fstgec.train.loop import Schedule
    from fstgec.train.recurrent import Run, read_vectors
    from fstgec.train.rnnsearch import train_rnnsearch

    run = Run(output, Schedule(epochs, batch, rate, seed), device, options.report)
    train_rnnsearch(data, held, read_vectors(vectors), speller, hidden, run)


@app.command()
def speller(
    lists: Annotated[list[Path], Argument(help="Mitton's lists, or lines of wrong<TAB>right.")],
    output: Folder,
    hidden: Hidden = 160,
    epochs: Epochs = 2,
    batch: BatchWords = 1500,
    rate: Rate = 5e-3,
    seed: int = 0,
    device: options.Device = None,
) -> None:
    """A recurrent corrector of letters, for RNNsearch's unknown words."""
    from fstgec.candidates.lexicon import SHIPPED, Lexicon
    from fstgec.formats.misspellings import read_misspellings

    if not (pairs := [pair for path in lists for pair in read_misspellings(path)]):
        raise InputError(f"no misspellings in {', '.join(map(str, lists))}")
    from fstgec.train.loop import Schedule
    from fstgec.train.recurrent import Run
    from fstgec.train.rnnsearch import train_speller

    run = Run(output, Schedule(epochs, batch, rate, seed), device, options.report)
    train_speller(pairs, Lexicon.read(SHIPPED), hidden, run)
