"""A document's edits, written for other programs."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import asdict
from operator import attrgetter

from fstgec.results import Correction, Edit
from fstgec.text.documents import Document
from fstgec.text.sentences import line_spans
from fstgec.text.spacing import CLITICS, plain
from fstgec.text.tokens import Token, read_tokens, split_words

_NOOP = "A -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0"


class Places:
    """Turns offsets in a text into lines and columns, from 1, as an editor counts them."""

    def __init__(self, text: str) -> None:
        self._starts = [start for start, _ in line_spans(text)] or [0]
        self._starts[0] = int(text.startswith("\ufeff"))

    def __call__(self, offset: int) -> tuple[int, int]:
        line = max(1, bisect_right(self._starts, offset))
        return line, offset - self._starts[line - 1] + 1


def edit_records(text: str, correction: Correction) -> list[dict[str, object]]:
    place = Places(text)
    return [
        asdict(edit)
        | {"reason": edit.reason}
        | dict(zip(("line", "column"), place(edit.start), strict=True))
        for edit in correction.edits
    ]


def json_line(path: str, text: str, correction: Correction) -> str:
    record = {"path": path, "text": correction.text, "edits": edit_records(text, correction)}
    return json.dumps(record) + "\n"


def finding(path: str, places: Places, edit: Edit) -> str:
    """Return an edit as a compiler would report it, on one line."""
    old, new = (
        re.sub(r"\s+", " ", side.strip()) or '""' for side in (edit.original, edit.replacement)
    )
    return "{}:{}:{}: {}: {} → {}".format(path, *places(edit.start), edit.kind, old, new)


def m2_blocks(document: Document, edits: Sequence[Edit]) -> str:
    """Return a block for each sentence; if tokenised, for each line."""
    text = document.text
    rows: list[Sequence[Token]] = []
    if document.tokenized:
        for line in (read_tokens(text, *span) for span in line_spans(text)):
            rows.append([token._replace(word=text[token.start : token.end]) for token in line])
    else:
        rows += (sentence.tokens for sentence in document.sentences())
    blocks = [["S " + " ".join(plain(token.word) for token in tokens)] for tokens in rows]
    # A footnote lies inside another sentence, so an edit belongs with the token nearest to it.
    spans = sorted((t.start, t.end, row) for row, tokens in enumerate(rows) for t in tokens)
    for edit in edits:
        at = bisect_left(spans, (edit.start,))
        near = spans[max(0, at - 1) : at + 1]
        row = min(near, key=lambda span: max(span[0] - edit.end, edit.start - span[1]))[2]
        start = bisect_right(rows[row], edit.start, key=attrgetter("end"))
        end = max(start, bisect_left(rows[row], edit.end, key=attrgetter("start")))
        new = " ".join(_words(edit.replacement, document.tokenized))
        blocks[row].append(f"A {start} {end}|||{edit.kind}|||{new}|||REQUIRED|||-NONE-|||0")
    return "".join("\n".join(block if block[1:] else [*block, _NOOP]) + "\n\n" for block in blocks)


def _words(replacement: str, tokenized: bool) -> list[str]:
    if tokenized:
        return replacement.split()
    chunks = replacement.replace("’", "'").split()
    return [plain(w) for c in chunks for w in ([c] if c in CLITICS else split_words(c))]
