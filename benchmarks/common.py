"""What the benchmark scripts share: the data folder, the two test sets, and Markdown rows."""

import argparse
from pathlib import Path

from fstgec import Pipeline
from fstgec.train.devsets import DevSet, GleuSet, MaxMatchSet


def parser(description: str | None) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description)
    found.add_argument("data", type=Path, help="the data folder; see docs/results.md")
    return found


def corrected(pipeline: Pipeline, dev: DevSet) -> list[str]:
    return pipeline.correct("\n".join(dev.sources), tokenized=True).text.split("\n")


def test_sets(data: Path) -> tuple[MaxMatchSet, GleuSet]:
    return MaxMatchSet(data / "test/conll14.m2"), GleuSet(data / "test/jfleg-test.src")


def print_row(*cells: object) -> None:
    shown = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|" + "---|" * len(names))
