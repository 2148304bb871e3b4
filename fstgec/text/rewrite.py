"""From changes of tokens to changes of characters, touching nothing else."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fstgec.candidates.candidate import OUTSIDE
from fstgec.results import Edit
from fstgec.text.sentences import Sentence
from fstgec.text.spacing import CLINGS_LEFT, detokenize, plain
from fstgec.text.tokens import Token

_BREAK = re.compile(r"\s*?[\r\n\v\f\x85\u2028\u2029].*", re.DOTALL)


class Change(NamedTuple):
    """Tokens `start` to `end` become `words`."""

    start: int
    end: int
    words: tuple[str, ...]
    kind: str
    confidence: float


def _joined(changes: Iterable[Change]) -> list[Change]:
    """Join changes that touch, if they share a space or come word by word from a lattice."""
    joined: list[Change] = []
    for change in changes:
        if joined and (last := joined[-1]).end == change.start:
            is_gap = [not each.words or each.start == each.end for each in (last, change)]
            if all(is_gap) or last.kind == change.kind == OUTSIDE:
                confidence = min(last.confidence, change.confidence)
                words, kind = last.words + change.words, joined.pop().kind
                change = Change(last.start, change.end, words, kind, confidence)
        joined.append(change)
    return joined


class Rewriter:
    """Writes changes in the style of one text: its apostrophes, spaces and line breaks."""

    def __init__(self, text: str, tokenized: bool) -> None:
        self._text, self._tokenized = text, tokenized
        self._apostrophe = "’" if text.count("’") > text.count("'") else "'"

    def edits(self, sentence: Sentence, changes: Iterable[Change]) -> Iterator[Edit]:
        """Yield the edits for one sentence's changes, which are in order."""
        done, tokens = 0, sentence.tokens
        for change in _joined(each for each in changes if sentence.permits(*each[:3])):
            if not sentence.permits(*change[:3]):
                continue
            if change.start == change.end and (seam := sentence.seams.get(change.start)):
                space = "" if self._clings(change.words[0]) else " "
                start, end, new = seam, seam, space + self._spell(change.words)
            elif change.start == change.end:
                start, end, new = self._insert(tokens, change)
            elif change.words:
                start, end, new = self._replace(tokens, change)
            else:
                start, end, new = self._delete(sentence, change)
            start = min(max(start, done), end)
            done = end
            if (old := self._text[start:end]) != new:
                yield Edit(start, end, old, new, change.kind, change.confidence)

    def _spell(self, words: Sequence[str]) -> str:
        text = " ".join(map(plain, words)) if self._tokenized else detokenize(words)
        return text.replace("'", self._apostrophe)

    def _clings(self, word: str) -> bool:
        return word in CLINGS_LEFT and not self._tokenized

    def _insert(self, tokens: Sequence[Token], change: Change) -> tuple[int, int, str]:
        at, new = change.start, self._spell(change.words)
        if at and self._clings(change.words[0]):
            return tokens[at - 1].end, tokens[at - 1].end, new
        if at == len(tokens) or (at and self._clings(tokens[at].word)):
            return tokens[at - 1].end, tokens[at - 1].end, " " + new
        return tokens[at].start, tokens[at].start, new + " "

    def _replace(self, tokens: Sequence[Token], change: Change) -> tuple[int, int, str]:
        old = tokens[change.start : change.end]
        start, end, new = old[0].start, old[-1].end, self._spell(change.words)
        gaps = (
            self._text[left.end : right.start] for left, right in zip(old, old[1:], strict=False)
        )
        wrap = next((gap for gap in gaps if _BREAK.match(gap)), None)
        if wrap is None:
            return start, end, new
        # The line break stays: between the new words, or else in place of the next space.
        if " " in new:
            return start, end, new.replace(" ", wrap, 1)
        following = tokens[change.end].start if change.end < len(tokens) else end
        if self._text[end:following] == " " and not self._clings(tokens[change.end].word):
            return start, following, new + wrap
        return start, end, wrap + new

    def _delete(self, sentence: Sentence, change: Change) -> tuple[int, int, str]:
        tokens = sentence.tokens
        text, first, last = self._text, tokens[change.start], tokens[change.end - 1]
        left = tokens[change.start - 1].end if change.start else first.start
        right = tokens[change.end].start if change.end < len(tokens) else last.end
        before = "" if change.start in sentence.seams else text[left : first.start]
        after = "" if change.end in sentence.seams else text[last.end : right]
        inner = _BREAK.search(text[first.start : last.end])
        kept = inner[0][: len(inner[0]) - len(inner[0].lstrip())] if inner else ""
        if self._clings(first.word) and not before:
            return first.start, last.end, kept
        if after and not _BREAK.match(after):
            return first.start, right, kept
        if before and not _BREAK.match(before):
            return left, last.end, kept
        return first.start, last.end, kept
