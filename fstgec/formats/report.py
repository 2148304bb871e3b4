"""A document's edits, written for other programs."""

import json
from bisect import bisect_right
from dataclasses import asdict

from fstgec.results import Correction
from fstgec.text.sentences import line_spans


class Places:
    """Turns offsets in a text into lines and columns, from 1, as an editor counts them."""

    def __init__(self, text: str) -> None:
        self._starts = [start for start, _ in line_spans(text)] or [0]
        self._starts[0] = int(text.startswith("\ufeff"))

    def __call__(self, offset: int) -> tuple[int, int]:
        line = max(1, bisect_right(self._starts, offset))
        return line, offset - self._starts[line - 1] + 1


def json_line(path: str, text: str, correction: Correction) -> str:
    place = Places(text)
    edits = [
        asdict(edit) | dict(zip(("line", "column"), place(edit.start), strict=True))
        for edit in correction.edits
    ]
    record = {"path": path, "text": correction.text, "edits": edits}
    return json.dumps(record) + "\n"
