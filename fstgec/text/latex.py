"""The prose of LaTeX. A macro that is not known to hold prose is left alone with its arguments."""

import re
from typing import Any, NamedTuple

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream

from fstgec.text import latex_names as names
from fstgec.text.prose import CODE, MATHS, Block, Prose, check_depth

_NEWLINE = r"(?:\r\n|\r(?!\n)|\n)"
_PARAGRAPH = rf"{_NEWLINE}[ \t]*{_NEWLINE}"
_SPECIAL = re.compile(rf"[\\%{{}}$]|(?P<own>{_PARAGRAPH}|[~&]|``?|''|---?)")
_TYPESET = {"~": " ", "``": "“", "`": "‘", "''": "”", "---": "—", "--": "–"}
_BLANK = re.compile(_PARAGRAPH)
_WRAP = re.compile(rf"[ \t]*(?:{_NEWLINE}[ \t]*+(?![\r\n]))?")
_NAME = re.compile(r"\s*\{([^{}\\]{1,80})\}")
_DEFINED = re.compile(r"\s*\*?\s*(?:\\[A-Za-z@]+|\\.)?[^{\\\r\n]{0,40}")
_DECLARED = re.compile(r"\\(?:lstnewenvironment|DefineVerbatimEnvironment|newtcblisting)\{(\w+)\}")
_BODY = re.compile(r"^[^%\r\n]*?\\begin\s*\{document\}", re.MULTILINE)
_LETTER = re.compile(r"\s*(?:\{\s*\\?(\w?)\s*\}|\\([ij])\b ?|(\w))")
_LAST_MARK = re.compile(r"([.,;])(?:\s|\\label\{[^{}]*\}|\\nonumber|\\\\|\\end\{\w+\*?\})*$")


class _Group(NamedTuple):
    """An open brace: the block to go back to if it holds one of its own, and its closing quote."""

    outer: Block | None = None
    closing: str = ""


def read_latex(source: str) -> Prose:
    return _Reader(source).read()


class _Reader:
    """Parses pylatexenc's tokens with a stack of groups, going on past what is unbalanced."""

    def __init__(self, source: str) -> None:
        self._source, self._prose, self._at = source, Prose(source), 0
        self._walker = LatexWalker(source, tolerant_parsing=True)
        self._groups: list[_Group] = []
        self._tables = 0
        self._declared = set(_DECLARED.findall(source))
        body = _BODY.search(source)
        self._preamble = body.end() if body else 0

    def read(self) -> Prose:
        source, prose = self._source, self._prose
        while found := _SPECIAL.search(source, self._at):
            self._copy(found.start())
            self._at = found.end()
            if not found["own"]:
                self._take(self._token(found.start()))
            elif found[0] in _TYPESET:
                self._write(_TYPESET[found[0]], found.start())
            else:
                prose.begin(found[0] != "&" and not self._tables)
        self._copy(len(source))
        return prose

    def _is_read(self) -> bool:
        """Of the preamble, only a title is prose."""
        return self._at >= self._preamble or any(group.outer for group in self._groups)

    def _copy(self, end: int) -> None:
        if self._is_read():
            self._prose.copy(self._at, end)

    def _write(self, text: str, start: int, opaque: bool = False) -> None:
        if self._is_read():
            self._prose.write(text, start, self._at, opaque)

    def _token(self, at: int) -> Any:
        """Return the next token, or None at the end, and move past it but not past spaces."""
        try:
            token = self._walker.get_token(at, [("[", "]")], environments=False)
        except LatexWalkerEndOfStream:
            self._at = len(self._source)
            return None
        self._at = token.pos + token.len - len(token.post_space or "")
        return token

    def _take(self, token: Any) -> None:
        if token is None:
            return
        if token.tok == "comment":
            self._prose.comments.append((token.pos, self._at))
            self._skip(_WRAP)
        elif token.tok == "brace_open":
            self._open(_Group())
        elif token.tok == "brace_close" and self._groups:
            outer, closing = self._groups.pop()
            self._write(closing, token.pos)
            self._prose.block = outer or self._prose.block
        elif token.tok.startswith("mathmode"):
            self._maths(token)
        elif token.tok == "macro":
            self._macro(token.arg, token.pos)

    def _open(self, group: _Group) -> None:
        self._groups.append(group)
        check_depth(len(self._groups))

    def _skip(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._source, self._at):
            self._at = found.end()
        return found

    def _next_is(self, characters: str, spaced: bool = False) -> str:
        """Move past the next character if it is one of these, and return it."""
        start = self._at
        if spaced:
            self._skip(_WRAP)
        found = self._source[self._at : self._at + 1]
        is_wanted = bool(found) and found in characters
        self._at = self._at + 1 if is_wanted else start
        return found if is_wanted else ""

    def _close(self, opening: str) -> None:
        """Move past an argument. An optional one ends with its paragraph at the latest."""
        depth, closing = 0, "}" if opening == "{" else "]"
        while token := self._token(start := self._at):
            mark = token.arg if token.tok.startswith("brace") else ""
            if not depth and opening == "[" and _BLANK.search(self._source, start, self._at):
                self._at = start
                return
            if not depth and mark in (closing, "}"):
                return
            depth += (mark == "{") - (mark == "}")

    def _arguments(self, count: int | None, spaced: bool = False) -> None:
        """Move past a star, the optional arguments, and `count` others or else all that follow."""
        self._next_is("*")
        while opening := self._next_is("[" if count == 0 else "[{", spaced or bool(count)):
            self._close(opening)
            if count and opening == "{":
                count -= 1

    def _maths(self, opening: Any) -> None:
        closing, body = {"\\(": "\\)", "\\[": "\\]"}.get(opening.arg, opening.arg), self._at
        depth, end = 0, body
        while closing not in ("\\)", "\\]") or opening.arg != closing:
            if not (token := self._token(end := self._at)) or _BLANK.search(
                self._source, end, self._at
            ):
                self._at = end
                break
            depth += (token.tok == "brace_open" and token.arg == "{") - (
                token.tok == "brace_close" and token.arg == "}"
            )
            if depth <= 0 and token.tok.startswith("mathmode") and token.arg.startswith(closing):
                self._at = token.pos + len(closing)
                break
        self._formula(opening.pos, self._source[body:end], opening.tok == "mathmode_display")

    def _formula(self, start: int, body: str, is_displayed: bool) -> None:
        """A displayed formula holds its sentence's comma or full stop."""
        mark = _LAST_MARK.search(body[-200:])
        text = MATHS + (mark[1] if mark else "")
        self._write(f" {text} " if is_displayed else text, start, opaque=True)

    def _macro(self, name: str, start: int) -> None:
        prose = self._prose
        if name in ("begin", "end") and (found := self._skip(_NAME)):
            self._environment(found[1], name == "begin", start)
        elif name in names.SILENT:
            self._silent(name, start)
        elif name in names.APART:
            self._arguments(0, spaced=True)
            if self._next_is("{", spaced=True):
                is_note = names.APART[name]
                self._open(_Group(prose.block if is_note else Block(True)))
                prose.begin(is_note)
        elif name in names.BREAKS or (name == "\\" and self._tables):
            self._arguments(0, spaced=name == "item")
            prose.begin(names.BREAKS.get(name, False))
        elif name == "\\" or name.isspace():
            if name == "\\":
                self._arguments(0)
            self._write(" ", start)
        elif name in names.ACCENTS and (found := self._skip(_LETTER)):
            self._write("".join(filter(None, found.groups())) or name, start)
        elif name in names.WRITES:
            if name.isalpha() and name.islower() and len(name) < 3:
                self._skip(_WRAP)  # The space after a letter's macro does not end the word.
            self._write(names.WRITES[name], start)
        elif names.DEFINITION.fullmatch(name):
            self._skip(_DEFINED)
            self._arguments(None, spaced=True)
        else:
            self._other(name, start)

    def _silent(self, name: str, start: int) -> None:
        if name == "href" and self._next_is("{"):
            self._until("}")
        elif name.isalpha():
            self._arguments(names.SILENT[name])
        if name == "enquote" and self._next_is("{"):
            self._write("“", start)
            self._open(_Group(closing="”"))

    def _other(self, name: str, start: int) -> None:
        if name in names.VERBATIM:
            self._arguments(names.VERBATIM[name])
            opening = self._source[self._at : self._at + 1]
            self._at += len(opening)
            self._until("}" if opening == "{" else opening)
        elif name in names.TYPEWRITER and self._groups:
            self._close("{")
            self._at -= self._source[self._at - 1] == "}"
        else:
            self._arguments(None)
        text = next((text for pattern, text in names.STAND_INS if pattern.fullmatch(name)), CODE)
        before = self._source[max(0, start - 80) : start].rstrip(" \t")[-1:]
        after = self._source[self._at : self._at + 80].lstrip(" \t")[:1]
        last = "".join(self._prose.block.parts[-3:]).rstrip()[-1:]
        # Alone on a line between sentences, it is a command to the typesetter and not a word.
        if before in "\r\n" and after in "\r\n%" and last in ".!?:":
            self._prose.begin()
        else:
            self._write(text, start, opaque=True)

    def _until(self, closing: str) -> None:
        found = self._source.find(closing, self._at)
        self._at = len(self._source) if found < 0 else found + len(closing)

    def _environment(self, name: str, begins: bool, start: int) -> None:
        body, closing = self._at, f"\\end{{{name}}}"
        if begins and names.MATHS.fullmatch(name):
            self._until(closing)
            self._formula(start, self._source[body : self._at], True)
            return
        if name == "document" and not begins:
            self._at = len(self._source)
        elif begins and (names.NOT_PROSE.fullmatch(name) or name in self._declared):
            self._until(closing)
        elif names.TABLES.fullmatch(name):
            self._tables = max(0, self._tables + (1 if begins else -1))
            self._arguments(1 if begins else 0)
            self._arguments(None)
        elif begins:
            self._arguments(None)
        self._prose.begin(not self._tables)
