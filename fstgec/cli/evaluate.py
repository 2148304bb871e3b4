"""`fstgec evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from fstgec.errors import InputError
from fstgec.files import read_lines, read_parallel

app = Typer(help="Score tokenised output, in percent.", no_args_is_help=True)
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]


def _show(as_json: bool, scores: dict[str, float]) -> None:
    if as_json:
        print(json.dumps({name.lower(): round(score, 2) for name, score in scores.items()}))
    else:
        print("\n".join(f"{name}: {score:.2f}" for name, score in scores.items()))


def _sentences(paths: list[Path]) -> list[list[str]]:
    files = read_parallel(paths)
    if not files[0]:
        raise InputError(f"{paths[0]}: there are no sentences to score")
    return files


@app.command()
def m2(gold: Path, hypothesis: Path, as_json: AsJson = False) -> None:
    """MaxMatch precision, recall and F0.5 against an M2 file."""
    from fstgec.evaluate.maxmatch import maxmatch
    from fstgec.formats.m2 import read_m2

    blocks, lines = read_m2(gold), read_lines(hypothesis)
    if not blocks:
        raise InputError(f"{gold}: there are no sentences to score")
    if len(blocks) != len(lines):
        raise InputError(
            f"{hypothesis} has {len(lines)} lines, but {gold} has {len(blocks)} sentences"
        )
    counts = maxmatch(blocks, lines)
    _show(as_json, {"Precision": counts.precision, "Recall": counts.recall, "F0.5": counts.f_score})


@app.command()
def gleu(source: Path, hypothesis: Path, references: list[Path], as_json: AsJson = False) -> None:
    """GLEU, as JFLEG's scorer computes it."""
    from fstgec.evaluate.gleu import gleu

    sources, hypotheses, *wanted = _sentences([source, hypothesis, *references])
    _show(as_json, {"GLEU": gleu(sources, hypotheses, wanted)})


@app.command()
def bleu(hypothesis: Path, references: list[Path], as_json: AsJson = False) -> None:
    """Corpus BLEU of the tokens as they are."""
    from fstgec.evaluate.bleu import bleu

    hypotheses, *wanted = _sentences([hypothesis, *references])
    _show(as_json, {"BLEU": bleu(hypotheses, wanted)})
