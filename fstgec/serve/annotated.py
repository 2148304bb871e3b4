"""A request's text without its markup, and edits as spans of the request."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from operator import attrgetter
from typing import NamedTuple, Self

from fstgec.errors import InputError
from fstgec.results import Edit

_WORD_AFTER, _WORD_BEFORE = re.compile(r"\s*(?:\w+|.)", re.S), re.compile(r"(?:\w+|.)\s*\Z", re.S)
_NEAR = 60


class Part(NamedTuple):
    """What was sent, and what it reads as."""

    sent: str
    read: str
    is_text: bool


class Annotated:
    """`sent` counts markup, as offsets do. `read` is what is corrected."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        sides = [part.sent for part in parts], [part.read for part in parts]
        self.sent, self.read = map("".join, sides)
        self._sent, self._read = ([0, *accumulate(map(len, side))] for side in sides)
        self._wide = [each.start() for each in re.finditer("[\U00010000-\U0010ffff]", self.sent)]

    @classmethod
    def of_text(cls, text: str) -> Self:
        return cls([Part(text, text, True)])

    @classmethod
    def of_data(cls, data: str) -> Self:
        try:
            given = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise InputError(f"`data` is not JSON: {error}") from None
        match given:
            case {"text": str(text)} if "annotation" not in given:
                return cls.of_text(text)
            case {"annotation": list(items)} if "text" not in given:
                parts, own = [Part("", "", True)], (p for p in map(_part, items) if any(p[:2]))
                for is_text, run in groupby(own, attrgetter("is_text")):
                    if is_text:
                        parts.append(Part(text := "".join(each.sent for each in run), text, True))
                    else:
                        parts += run
                return cls(parts)
        raise InputError('`data` must have either a string "text" or a list "annotation"')

    def units(self, offset: int) -> int:
        """Return an offset of `sent` in UTF-16 code units."""
        return offset + bisect_left(self._wide, offset)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Return where a span of `read`, which is not empty, lies in `sent`."""
        first, last = bisect_right(self._read, start) - 1, bisect_left(self._read, end) - 1
        left = self._sent[first] + (start - self._read[first]) * self._parts[first].is_text
        right = self._sent[last + 1] - (self._read[last + 1] - end) * self._parts[last].is_text
        return left, right

    def matches(self, edits: Sequence[Edit]) -> Iterator[Edit]:
        """Yield edits of `read` that are not empty, do not overlap, and touch no markup."""
        joined: list[Edit] = []
        for edit in edits:
            if (
                joined
                and joined[-1].end == edit.start
                and not (joined[-1].original and edit.original)
            ):
                edit = _joined(joined.pop(), edit)
            joined.append(edit)
        found: list[Edit] = []
        for edit, following in zip(joined, [*joined[1:], None], strict=False):
            low, high = (
                found[-1].end if found else 0,
                following.start if following else len(self.read),
            )
            options = [edit] if edit.original else self._widened(edit, low, high)
            if not edit.original and found and low == edit.start and self._is_text(found[-1]):
                options.append(_joined(found[-1], edit))
            if chosen := next(filter(self._is_text, options), None):
                found[len(found) - (chosen.start < low) :] = [chosen]
        return iter(found)

    def _widened(self, edit: Edit, low: int, high: int) -> list[Edit]:
        """Return an insertion with the word after it and with the word before, its own first."""
        at, options = edit.start, []
        high = min(high, self._read[min(bisect_right(self._read, at), len(self._parts))])
        low = max(low, at - _NEAR, self._read[max(0, bisect_left(self._read, at) - 1)])
        if after := _WORD_AFTER.match(self.read, at, high):
            options.append(
                _joined(
                    edit, replace(edit, end=after.end(), original=after[0], replacement=after[0])
                )
            )
        if before := _WORD_BEFORE.search(self.read, low, at):
            options.append(
                _joined(
                    replace(edit, start=before.start(), original=before[0], replacement=before[0]),
                    edit,
                )
            )
        return options if edit.replacement[-1:].isspace() else options[::-1]

    def _is_text(self, edit: Edit) -> bool:
        at = bisect_right(self._read, edit.start) - 1
        return self._parts[at].is_text and edit.end <= self._read[at + 1]


def _joined(first: Edit, second: Edit) -> Edit:
    old, new = first.original + second.original, first.replacement + second.replacement
    return replace(first, end=second.end, original=old, replacement=new)


def _part(item: object) -> Part:
    match item:
        case {"text": str(text), **rest} if "markup" not in rest and "interpretAs" not in rest:
            return Part(text, text, True)
        case {"markup": str(markup), **rest} if "text" not in rest:
            if isinstance(read := rest.get("interpretAs") or "", str):
                return Part(markup, read, False)
    raise InputError('each annotation has a string "text", or "markup" and perhaps "interpretAs"')
