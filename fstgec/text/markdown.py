"""The prose of Markdown: CommonMark with tables, footnotes, front matter, maths and HTML."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from fstgec.text.html import Tags
from fstgec.text.prose import CODE, MATHS, MAX_DEPTH, Prose, check_depth
from fstgec.text.sentences import line_spans

_TOML_FRONT = re.compile(r"\+\+\+[ \t]*[\r\n].*?[\r\n]\+\+\+[ \t]*(?=[\r\n]|\Z)", re.DOTALL)
_LEAD = re.compile(r"\[[ xX]\](?=\s)|\[![A-Za-z]+\][-+]?|(?:!!!|\?\?\?\+?) [\w-]+")
"""A task's box, or the kind of a callout."""
_EXTENSION = re.compile(
    r"(?P<fence>^:::.*)|(?P<unseen>\{[:#.][^{}\n]{0,200}\}|\[\^[^\s\[\]]{1,100}\])"
    r"|\{\{[^{}]{0,500}\}\}|\{%[^{}]{0,500}%\}|\[\[[^\[\]\n]{1,200}\]\]|\[-?@[^\[\]]{1,500}\]"
    r"|(?P<maths>\\\((?:(?!\\[()]).){1,500}\\\)|^\\\[(?:(?!\\[\[\]])[\s\S]){1,5000}\\\]$"
    r"|\$\s[^$\n]{0,200}?[\\^_=][^$\n]{0,200}\$)",
    re.MULTILINE,
)
"""What site generators add to Markdown: containers, templates, note marks, citations and maths."""
_FRAGMENTS = {"heading_open", "th_open", "td_open"}
_SEEN = "fstgec"

type _Rule = Callable[[StateInline, bool], bool]


class _Piece(NamedTuple):
    """A span of inline content that a rule took, and the token that it left last."""

    start: int
    end: int
    rule: str
    token: Token | None = None


def read_markdown(source: str) -> Prose:
    skipped = int(source.startswith("\ufeff"))
    if front := _TOML_FRONT.match(source, skipped):
        skipped = front.end()
    lines = [(start + skipped, end + skipped) for start, end in line_spans(source[skipped:])]
    environment: dict[str, Any] = {}
    tokens = _parser(False).parse(source[skipped:], environment)
    prose = Prose(source)
    tags, items, cursor = Tags(prose), 0, 0
    for before, token in zip([Token("", "", 0), *tokens], tokens, strict=False):
        check_depth(token.level)
        items += token.nesting if token.tag == "li" else 0
        if token.type not in ("inline", "html_block") or not token.map:
            continue
        is_cell = before.tag in ("th", "td") and before.nesting > 0
        content = token.content.replace("|", "\\|") if is_cell else token.content
        # A paragraph's lines end the source's lines. A heading or a cell is the next match in one.
        find = source.find if is_cell or before.markup.startswith("#") else source.rfind
        places, offset = [], 0
        for line, (start, end) in zip(
            content.split("\n"), lines[token.map[0] : token.map[1]], strict=False
        ):
            words = line.strip()
            if words and (found := find(words, max(start, cursor), end)) >= 0:
                places.append((offset + line.index(words), found, len(words)))
                cursor = found + len(words)
            offset += len(line) + 1
        is_html = token.type == "html_block"
        prose.begin(not (items or is_html or before.type in _FRAGMENTS))
        if not is_html:
            tags.end_paragraph()
        _Inline(prose, tags, places).read(content, _parser(is_html), environment)
    return prose


class _Inline:
    """Adds inline content to the prose. `places` has each line's offset, place and length."""

    def __init__(self, prose: Prose, tags: Tags, places: list[tuple[int, int, int]]) -> None:
        self._prose, self._tags, self._places = prose, tags, places

    def read(self, content: str, parser: MarkdownIt, environment: dict[str, Any]) -> None:
        done = lead.end() if (lead := _LEAD.match(content)) else 0
        for piece in sorted(_pieces(content, parser, environment), key=lambda piece: piece[:2]):
            if piece.start >= done and self._places:
                self._copy(done, piece.start)
                self._take(piece, content[piece.start : piece.end])
                done = piece.end
        self._copy(done, len(content))

    def _line(self, offset: int) -> int:
        return max(0, bisect_right(self._places, offset, key=lambda place: place[0]) - 1)

    def _place(self, offset: int) -> int:
        start, place, length = self._places[self._line(offset)]
        return place + min(max(0, offset - start), length)

    def _copy(self, start: int, end: int) -> None:
        for line in range(self._line(start), min(self._line(end) + 1, len(self._places))):
            offset, place, length = self._places[line]
            if not self._tags.is_hidden:
                self._prose.copy(place + max(0, start - offset), place + min(length, end - offset))
                if start <= offset + length < end:
                    self._prose.write(" ", place + length, place + length)

    def _take(self, piece: _Piece, text: str) -> None:
        prose, span = self._prose, (self._place(piece.start), self._place(piece.end))
        if piece.rule == "html_inline":
            self._tags.take(text, *span)
        elif self._tags.is_hidden:
            return
        elif piece.rule in ("escape", "entity") and piece.token:
            prose.write(piece.token.content or " ", *span)
        elif piece.rule == "key":
            prose.write(text, *span)
        elif piece.rule in ("math_inline", "maths"):
            prose.write(MATHS, *span, opaque=True)
        elif piece.rule in ("backticks", "autolink", "extension"):
            prose.write(CODE, *span, opaque=True)
        elif piece.rule == "fence":
            prose.begin()
        elif piece.rule == "image":
            self._outer = prose.block
            prose.begin(False)
        elif piece.rule == "image_end":
            prose.block = self._outer
            prose.write(CODE, *span, opaque=True)


def _pieces(content: str, parser: MarkdownIt, environment: dict[str, Any]) -> Iterator[_Piece]:
    """Yield the spans of inline content that are not plain text."""
    seen: list[_Piece] = []
    parser.inline.parse(content, parser, environment | {_SEEN: (content, seen)}, [])
    for piece in seen:
        start, end, rule, token = piece
        if rule == "image":
            # The description is parsed apart, as an image's own parse does not know its place.
            label = start + 2 + len(token.content if token else "")
            if "![" in content[start + 2 : label] or content[label + 1 : label + 2] != "(":
                yield _Piece(start, end, "extension")
                continue
            inner = _pieces(content[start + 2 : label], parser, environment)
            yield from (p._replace(start=p.start + start + 2, end=p.end + start + 2) for p in inner)
            yield from (_Piece(start, start + 2, rule), _Piece(label, end, "image_end"))
        elif rule not in ("emphasis", "strikethrough") or (
            token and token.content != token.meta[_SEEN]
        ):
            yield piece


def _recording(name: str, rule: _Rule) -> _Rule:
    """Return an inline rule that also notes what it takes, as tokens have no offsets."""

    def recorded(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        content, seen = state.env[_SEEN]
        if silent or state.src is not content or len(state.tokens) == count:
            return True
        check_depth(state.level)
        if name in ("emphasis", "strikethrough"):
            # Which delimiters pair up is known only later, when their tokens change.
            end = state.pos
            for token in reversed(state.tokens[count:]):
                if end > start:
                    token.meta[_SEEN] = token.content
                    seen.append(_Piece(end - len(token.content), end, name, token))
                    end -= len(token.content)
        elif name == "link":
            label = state.md.helpers.parseLinkLabel(state, start, True)
            seen += _Piece(start, start + 1, name), _Piece(label, state.pos, name)
            if content[label : state.pos] in ("]", "][]"):
                seen.append(_Piece(start + 1, label, "key"))
        else:
            last = state.tokens[-1]
            seen.append(_Piece(start, state.pos, last.info if name == "extension" else name, last))
        return True

    return recorded


def _extension(state: StateInline, silent: bool) -> bool:
    if not (found := _EXTENSION.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("extension", "", 0).info = found.lastgroup or "extension"
    state.pos = found.end()
    return True


@cache
def _parser(only_html: bool) -> MarkdownIt:
    options = {"maxNesting": MAX_DEPTH + 5, "html": True}
    if only_html:
        parser = MarkdownIt("zero", options).enable(["html_inline", "entity"])
    else:
        parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
        parser.use(front_matter_plugin).use(amsmath_plugin)
        parser.use(
            dollarmath_plugin,
            allow_space=False,
            allow_digits=False,
            allow_blank_lines=False,
            double_inline=True,
        )
        parser.use(footnote_plugin, inline=False, move_to_end=False)
        parser.disable(["fragments_join", "newline", "footnote_ref"]).core.ruler.disable(
            ["inline", "text_join"]
        )
    ruler = parser.inline.ruler
    ruler.after("text", "extension", _extension)
    for name, rule in [*zip(ruler.get_active_rules(), ruler.getRules(""), strict=True)][1:]:
        ruler.at(name, _recording(name, rule))
    return parser
