"""Comments that switch correction off: `fstgec: off`, `fstgec: on` and `fstgec: ignore`."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from fstgec.text.sentences import line_spans

_ORDER = r"fstgec[: -] *(off|on|ignore)\b"
_IN_COMMENT = re.compile(rf"(?:<!--|[%#]+|//)?\s*{_ORDER}")
_IN_TEXT = re.compile(
    rf"(?:<!--|%|#|//|(?<![^\r\n\ufeff]))[ \t]{{0,8}}{_ORDER}[ \t]*(?:-->|(?![^\r\n]))"
)
_SPACE = re.compile(r"\s*")


def plain_comments(text: str) -> list[tuple[int, int]]:
    """Plain text has no comments, so an order may follow any usual mark, or fill its line."""
    return [found.span() for found in _IN_TEXT.finditer(text)] if "fstgec" in text else []


def ignored_spans(text: str, comments: Iterable[tuple[int, int]]) -> list[int]:
    """Return the starts and ends, in turn, of what is to be left alone."""
    orders = [(found[1], *span) for span in comments if (found := _IN_COMMENT.match(text, *span))]
    starts = [*(start for start, _ in line_spans(text)), len(text)] if orders else []
    spans, off = [], None
    for order, start, end in orders:
        spans.append((start, end))
        if order == "ignore":
            # Alone on its line, it means the next line with text on it.
            line = bisect_right(starts, start) - 1
            if not text[starts[line] : start].strip(" \t>\ufeff") and (
                gap := _SPACE.match(text, end)
            ):
                line = min(bisect_right(starts, gap.end()), len(starts) - 1) - 1
            spans.append((starts[line], starts[line + 1]))
        elif order == "off" and off is None:
            off = start
        elif order == "on" and off is not None:
            spans.append((off, end))
            off = None
    edges: list[int] = []
    for start, end in sorted(spans + ([] if off is None else [(off, len(text))])):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += start, end
    return edges
