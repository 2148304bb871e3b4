"""Asking the writer about each edit."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from fstgec.cli import options
from fstgec.formats.diffs import word_diff
from fstgec.formats.report import Places, finding
from fstgec.results import Edit

_QUESTION = "Accept? [y]es, [n]o, [a]ll in this file, [q]uit: "


class Review:
    """`is_over` once the writer has quit, which keeps what was accepted until then."""

    def __init__(self, coloured: bool) -> None:
        self._coloured, self.is_over, self.was_interrupted = coloured, False, False

    def accepted(self, path: Path, text: str, edits: Sequence[Edit]) -> list[Edit]:
        places = Places(text)
        taken: list[Edit] = []
        for number, edit in enumerate(edits):
            options.report(finding(str(path), places, edit))
            options.report(f"    {edit.reason}: {word_diff(text, edit, self._coloured)}")
            answer = self._ask()
            self.is_over = answer == "q"
            if answer in "aq":
                return taken + [*edits[number:]] * (answer == "a")
            taken += [edit] * (answer == "y")
        return taken

    def _ask(self) -> str:
        try:
            while True:
                print(_QUESTION, end="", file=sys.stderr, flush=True)
                if (answer := (sys.stdin.readline() or "q").strip().lower()[:1]) in [*"ynaq"]:
                    return answer
        except KeyboardInterrupt:
            self.was_interrupted = True
            return "q"
