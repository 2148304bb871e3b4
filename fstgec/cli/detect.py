"""`fstgec detect` and `fstgec parse`, and the training of what they use."""

from itertools import batched
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from fstgec.cli import options
from fstgec.cli.inputs import STDIN, choices, read_document
from fstgec.cli.train import Folder, HoldOut, Output, Pairs, Texts
from fstgec.errors import InputError
from fstgec.files import read_lines, replacing

File = Annotated[Path, Argument(help="Default: standard input.", show_default=False)]
Method = Literal["lattice", "parse-knn", "parse-svm", "cnn", "word", "char", "combination"]
Model = Annotated[Path | None, Option(help="A folder from `fstgec train`.")]


def detect(
    file: File = STDIN,
    method: Method = "lattice",
    model: Model = None,
    tokens: Annotated[bool, Option("--tokens", help="Label each token, under `lattice`.")] = False,
    tokenized: options.Tokenized = False,
    format: options.Format = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    device: options.Device = None,
    threads: options.Threads = None,
    dictionary: options.Dictionary = None,
) -> None:
    """Print for each sentence 0 or 1, a tab, and the probability that it needs an edit."""
    if method == "lattice" and model:
        raise InputError("--model goes with another --method; `lattice` takes --preset or --config")
    if method != "lattice" and (tokens or preset or config or dictionary):
        raise InputError("--tokens, --preset, --config and --dictionary go with --method lattice")
    text, form = read_document(file, format, tokenized)
    if method == "lattice":
        from fstgec.project import Project

        project = Project(config, preset)
        chosen = choices(dictionary, None, device, threads)
        ask = project.pipeline(project.settings(file), chosen).detect
    else:
        from fstgec.detect.methods import build_detector

        ask = build_detector(method, model, device=device, threads=threads).detect
    for each in ask(text, format=form, tokenized=tokenized):
        if tokens:
            lines = (
                f"{text[t.start : t.end]}\t{t.flagged:d}\t{t.probability:.4f}\n"
                for t in each.tokens
            )
            options.write("".join(lines) + "\n")
        else:
            options.write(f"{each.flagged:d}\t{each.probability:.4f}\n")


def parse(
    file: File = STDIN,
    model: Model = None,
    nbest: Annotated[
        int | None, Option(min=1, max=2, help="Print number, stage and log-probability too.")
    ] = None,
    tokenized: options.Tokenized = False,
    format: options.Format = None,
) -> None:
    """Print each sentence's tree. One that seems faulty gets a grammar that knows errors."""
    from fstgec.candidates import lexicon
    from fstgec.detect.methods import BATCH
    from fstgec.detect.wagner import SHIPPED, TwoStageParser
    from fstgec.text.documents import Document, by_line
    from fstgec.text.spacing import plain

    words = lexicon.Lexicon.read(lexicon.SHIPPED)
    document = Document(*read_document(file, format, tokenized), tokenized, words.is_whole_word)
    parser = TwoStageParser(model or SHIPPED, words)
    parsed = (
        pair
        for batch in batched(document.sentences(), BATCH, strict=False)
        for pair in zip(batch, parser.parse([[*map(plain, s.words)] for s in batch]), strict=True)
    )
    for number, (*_, parts) in enumerate(by_line(document, parsed)):
        if not nbest:
            options.write(" ".join(str(parses[0].tree) for _, (_, parses) in parts) + "\n")
        for _, (stage, parses) in parts if nbest else ():
            options.write(
                "".join(f"{number}\t{stage}\t{p.score:.2f}\t{p.tree}\n" for p in parses[:nbest])
            )


def parser(
    trees: Annotated[Path, Argument(help="A treebank in Penn Treebank brackets.")],
    texts: Texts,
    output: Folder,
    sentences: Annotated[int, Option(min=1, help="How many to train the detectors on.")] = 5000,
    hold_out: HoldOut = 0,
    hold_out_trees: Annotated[int, Option(min=0, help="Leave out this many last trees.")] = 0,
) -> None:
    """The two grammars of `parse`, and the detectors parse-knn and parse-svm."""
    from fstgec.candidates.lexicon import SHIPPED, Lexicon
    from fstgec.formats.trees import read_trees
    from fstgec.train.parser import train_parser

    if not (bank := read_trees(trees)[: -hold_out_trees or None]):
        raise InputError(f"{trees}: no tree is left to train on")
    heads = [read_lines(path)[: -hold_out or None][: 2 * sentences] for path in texts]
    lines = (head[at] for at in range(2 * sentences) for head in heads if at < len(head))
    train_parser(bank, lines, sentences, Lexicon.read(SHIPPED), output, options.report)


def lattice(
    pairs: Pairs,
    output: Output,
    tokenized: options.Tokenized = False,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    device: options.Device = None,
    threads: options.Threads = None,
) -> None:
    """A config that calibrates `detect --method lattice`. Each file is a document."""
    from fstgec.config import as_toml, merged, read_overrides
    from fstgec.train.calibrate import calibrate, examples, read_labelled

    sets = [read_labelled(path, tokenized) for path in pairs]
    with replacing(output) as target:
        pipeline = options.open_pipeline(preset, config, device, threads)
        fitted = calibrate(
            [each for own in sets for each in examples(pipeline, own)], options.report
        )
        table = merged(read_overrides(config, preset), fitted)
        target.write_text(as_toml(table, output.parent), encoding="utf-8")
