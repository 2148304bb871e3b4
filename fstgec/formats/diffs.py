"""Edits shown in their lines: a unified diff for git, and a word diff for people."""

import os
import re
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path

from fstgec.results import Edit, apply_edits

_CONTEXT, _REACH = 3, 40
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
"""Git ends a line at a line feed only."""
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ufeff]")


def unified_diff(path: Path, text: str, edits: Sequence[Edit]) -> str:
    """Return a patch for `git apply` in the current folder; nothing if there are no edits."""
    lines = _LINE.findall(text)
    starts = [*(line.start() for line in _LINE.finditer(text)), len(text)]
    changes: list[tuple[int, int, list[Edit]]] = []
    for edit in edits:
        first, last = (min(bisect_right(starts, at), len(lines)) for at in (edit.start, edit.end))
        if changes and first <= changes[-1][1]:
            first, _, own = changes.pop()
            own.append(edit)
            changes.append((first, last, own))
        else:
            changes.append((first - 1, last, [edit]))
    hunks: list[list[tuple[int, int, list[Edit]]]] = []
    for change in changes:
        if not hunks or change[0] - hunks[-1][-1][1] > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(change)
    patch, shift = [], 0
    for hunk in hunks:
        top = done = max(0, hunk[0][0] - _CONTEXT)
        body = []
        for first, last, own in hunk:
            new = _LINE.findall(apply_edits(text, own, starts[first], starts[last]))
            sides = (" ", lines[done:first]), ("-", lines[first:last]), ("+", new)
            body += [sign + line for sign, side in sides for line in side]
            done = last
        body += [" " + line for line in lines[done : done + _CONTEXT]]
        before, after = (sum(line[0] != sign for line in body) for sign in "+-")
        patch += [f"@@ -{top + 1},{before} +{top + 1 + shift},{after} @@\n", *body]
        shift += after - before
    ended = (p if p.endswith("\n") else p + "\n\\ No newline at end of file\n" for p in patch)
    return f"--- {_name('a', path)}\n+++ {_name('b', path)}\n{''.join(ended)}" if patch else ""


def _name(side: str, path: Path) -> str:
    real = path.resolve()  # Git patches no file through a link.
    name = (
        f"{side}/{real.relative_to(Path.cwd() if real.is_relative_to(Path.cwd()) else real.anchor)}"
    )
    if re.search(r'[\x00-\x1f"\\]', name):
        escaped = (
            chr(b) if 31 < b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in os.fsencode(name)
        )
        return f'"{"".join(escaped)}"'
    return name + "\t" * (" " in name)


def word_diff(text: str, edit: Edit, coloured: bool) -> str:
    """Return an edit among its neighbouring words, in colour or else as git's `[-old-]{+new+}`."""
    before = re.split(r"[\r\n]", text[max(0, edit.start - _REACH) : edit.start])[-1]
    after = re.split(r"[\r\n]", text[edit.end : edit.end + _REACH])[0]
    before, old, new, after = (
        _UNPRINTABLE.sub(" ", part) for part in (before, edit.original, edit.replacement, after)
    )
    forms = ("\x1b[31;9m{}\x1b[0m", "\x1b[32m{}\x1b[0m") if coloured else ("[-{}-]", "{{+{}+}}")
    changed = "".join(
        form.format(side) for form, side in zip(forms, (old, new), strict=True) if side
    )
    return (before + changed + after).strip(" ")
