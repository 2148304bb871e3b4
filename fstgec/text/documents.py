"""A document's sentences, whatever its format, and the edits that leave its markup whole."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

from fstgec.errors import InputError
from fstgec.results import Edit, apply_edits
from fstgec.text.ignore import ignored_spans, plain_comments
from fstgec.text.prose import Block, Prose
from fstgec.text.sentences import (
    Sentence,
    line_spans,
    prose_sentences,
    split_sentences,
    tokenized_sentences,
)
from fstgec.text.tokens import Token, tokenize

FORMATS = "txt", "md", "tex"
_PLAIN_GAP = re.compile(r"\s*|[ \t]*[\r\n][\s>]*")
_WRAP = re.compile(r"[\r\n]")
_LINE_END = re.compile(r"[ \t]*(?:[\r\n]|\Z)")
_MAX_PARSES = 200


def check_format(format: str, tokenized: bool) -> None:
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}; the formats are {', '.join(FORMATS)}")
    if tokenized and format != "txt":
        raise InputError(f"tokenised text cannot have the format {format}")


class Document:
    """A text and the way to read it. `is_word` tells words from abbreviations."""

    def __init__(
        self, text: str, format: str, tokenized: bool, is_word: Callable[[str], bool]
    ) -> None:
        if not isinstance(text, str):
            raise InputError(f"a text must be a str, not {type(text).__name__}")
        check_format(format, tokenized)
        self.text, self.format, self.tokenized, self._is_word = text, format, tokenized, is_word
        self._prose = None if format == "txt" else _read(text, format)

    def sentences(self) -> Iterator[Sentence]:
        """Yield the sentences to correct. A footnote's come after those of its paragraph."""
        if self.tokenized:
            return tokenized_sentences(self.text)
        if self._prose is None:
            found, comments = prose_sentences(self.text, self._is_word), plain_comments(self.text)
        else:
            found = (each for block in self._prose.blocks for each in self._of_block(block))
            comments = self._prose.comments
        return _outside(found, ignored_spans(self.text, comments))

    def _of_block(self, block: Block) -> Iterator[Sentence]:
        text = block.text
        if any(map(str.isalpha, text)):
            for sentence in split_sentences(tokenize(text), block.may_open, self._is_word):
                yield self._placed(sentence, block, text)

    def _placed(self, sentence: Sentence, block: Block, text: str) -> Sentence:
        """Return a block's sentence with the source's offsets, and with what its markup forbids."""
        tokens: list[Token] = []
        fixed, opaque, seams = set(), set(), {}
        for at, (word, left, right) in enumerate(sentence.tokens):
            start, end, own = block.starts[left], block.ends[right - 1], range(left, right)
            if end - start != len(own) or not block.written.isdisjoint(own):
                fixed.add(at)
            if not block.opaque.isdisjoint(own):
                opaque.add(at)
            if tokens and not _PLAIN_GAP.fullmatch(
                self.text, tokens[-1].end, max(tokens[-1].end, start)
            ):
                space = sentence.tokens[at - 1].end
                seams[at] = block.starts[space] if text[space].isspace() else None
            tokens.append(Token(word, start, end))
        # Deleting the only word on a line would end the paragraph there.
        wraps = {
            at
            for at in range(1, len(tokens))
            if _WRAP.search(self.text, tokens[at - 1].end, tokens[at].start)
        }
        for at in wraps & {at - 1 for at in wraps}:
            seams = {side: tokens[side - 1].end for side in (at, at + 1)} | seams
        if (last := len(tokens) - 1) in wraps and _LINE_END.match(self.text, tokens[last].end):
            seams.setdefault(last, tokens[last - 1].end)
        return replace(
            sentence,
            tokens=(*tokens,),
            fixed=frozenset(fixed),
            opaque=frozenset(opaque),
            seams=seams,
        )

    def harmless(self, edits: Sequence[Edit]) -> list[Edit]:
        """Return the edits that leave the markup as it was.

        Few do not, such as one that brings "1." to the start of a line and so makes a list.
        """
        parses = count()

        def kept(accepted: list[Edit], more: Sequence[Edit]) -> list[Edit]:
            if next(parses) >= _MAX_PARSES:
                return accepted  # Time stays linear, and what is not checked is not changed.
            text = apply_edits(self.text, [*accepted, *more])
            if _read(text, self.format).skeleton() == self._skeleton:
                return [*accepted, *more]
            half = len(more) // 2
            return kept(kept(accepted, more[:half]), more[half:]) if half else accepted

        return kept([], edits) if self._prose and edits else [*edits]

    @cached_property
    def _skeleton(self) -> object:
        return self._prose and self._prose.skeleton()


def by_line[T](
    document: Document, items: Iterable[tuple[Sentence, T]]
) -> Iterator[tuple[int, int, list[tuple[Sentence, T]]]]:
    """Yield each sentence with its span; if tokenised, each line with the sentences in it."""
    if not document.tokenized:
        yield from ((item[0].tokens[0].start, item[0].tokens[-1].end, [item]) for item in items)
        return
    waiting = next(items := iter(items), None)
    for start, end in line_spans(document.text):
        parts = []
        while waiting and waiting[0].tokens[0].start < end:
            parts.append(waiting)
            waiting = next(items, None)
        yield start, end, parts


def _read(text: str, format: str) -> Prose:
    if format == "md":
        from fstgec.text.markdown import read_markdown

        return read_markdown(text)
    from fstgec.text.latex import read_latex

    return read_latex(text)


def _outside(sentences: Iterable[Sentence], spans: Sequence[int]) -> Iterator[Sentence]:
    """Fix the tokens inside spans, which are given as their starts and ends in turn."""
    for each in sentences:
        tokens = enumerate(each.tokens) if spans else ()
        inside = frozenset(at for at, token in tokens if bisect_right(spans, token.start) % 2)
        if not inside:
            yield each
        elif len(inside) < len(each.tokens):
            yield replace(each, fixed=each.fixed | inside, opaque=each.opaque | inside)
