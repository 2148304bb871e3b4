"""The files that `correct` and `check` are given, read one by one. A bad one stops no other."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fstgec.cli import options
from fstgec.errors import InputError
from fstgec.files import decode, read_bytes

if TYPE_CHECKING:
    from fstgec.corrector import Pipeline
    from fstgec.project import Project
    from fstgec.results import Correction
    from fstgec.text.documents import Document

STDIN = Path("-")


@dataclass
class Inputs:
    """`choices` are `build_pipeline`'s arguments."""

    paths: list[Path]
    project: Project
    choices: dict[str, Any]
    format: str | None
    tokenized: bool
    force_exclude: bool
    has_failed: bool = field(default=False, init=False)

    def fail(self, problem: object) -> None:
        options.complain(problem)
        self.has_failed = True

    def _files(self) -> Iterator[Path]:
        for path in self.paths:
            if path != STDIN and path.is_dir():
                yield from self.project.walk(path, self.fail)
            elif not (self.force_exclude and self.project.excludes(path)):
                yield path

    def _texts(self) -> Iterator[tuple[Path, str, str]]:
        for path in self._files():
            try:
                yield path, *read_document(path, self.format, self.tokenized)
            except InputError as error:
                self.fail(error)

    def groups(self) -> Iterator[tuple[Pipeline, Iterator[tuple[Path, Document]]]]:
        """Yield each run of files that share their settings, with the pipeline for them."""
        opened = lru_cache(maxsize=2)(lambda path: self.project.pipeline(path, self.choices))
        for settings, texts in groupby(self._texts(), lambda text: self.project.settings(text[0])):
            yield (pipeline := opened(settings)), self._parsed(pipeline, texts)

    def _parsed(
        self, pipeline: Pipeline, texts: Iterable[tuple[Path, str, str]]
    ) -> Iterator[tuple[Path, Document]]:
        for path, text, format in texts:
            try:
                yield path, pipeline.read(text, format, self.tokenized)
            except InputError as error:
                self.fail(f"{path}: {error}")

    def corrected(self) -> Iterator[tuple[Path, Document, Correction]]:
        paths: deque[Path] = deque()

        def noted(files: Iterable[tuple[Path, Document]]) -> Iterator[Document]:
            for path, document in files:
                paths.append(path)
                yield document

        for pipeline, files in self.groups():
            for document, correction in pipeline.correct_documents(noted(files)):
                yield paths.popleft(), document, correction


def read_document(path: Path, format: str | None, tokenized: bool) -> tuple[str, str]:
    """Return a file's text, and its format if that is not given."""
    from fstgec.project import format_of

    text = decode(sys.stdin.buffer.read() if path == STDIN else read_bytes(path), path)
    try:
        return text, format or ("txt" if tokenized or path == STDIN else format_of(path, text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def choices(
    dictionary: Path | None,
    disable: list[str] | None,
    device: str | None,
    threads: int | None,
    dialect: str | None = None,
    min_confidence: float | None = None,
) -> dict[str, Any]:
    kinds = [kind for listed in disable or () for kind in listed.replace(",", " ").split()]
    wishes = {"disable": kinds, "dialect": dialect, "min_confidence": min_confidence}
    return {"dictionary": dictionary or (), "device": device, "threads": threads, **wishes}
