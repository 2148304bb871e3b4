"""Constituency trees in Penn Treebank brackets."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fstgec.errors import InputError
from fstgec.files import read_lines

_PART = re.compile(r"[()]|[^\s()]+")
_ESCAPES = {"(": "-LRB-", ")": "-RRB-"}
_MAX_DEPTH = 200


class Tree(NamedTuple):
    """A phrase with its children, or a tag with its word."""

    label: str
    children: tuple[Tree, ...] = ()
    word: str = ""

    def nodes(self) -> Iterator[Tree]:
        yield self
        for child in self.children:
            yield from child.nodes()

    def words(self) -> list[str]:
        return [node.word for node in self.nodes() if node.word]

    def height(self) -> int:
        return 1 + max((child.height() for child in self.children), default=0)

    def __str__(self) -> str:
        word = re.sub(r"[()]", lambda bracket: _ESCAPES[bracket[0]], self.word)
        return f"({self.label} {word or ' '.join(map(str, self.children))})"


def read_trees(path: Path) -> list[Tree]:
    """Return each tree under ROOT, without function tags and empty elements."""
    trees: list[Tree] = []
    stack: list[tuple[list[str], list[Tree]]] = []
    for number, line in enumerate(read_lines(path), 1):
        for part in _PART.findall(line):
            if part == "(" and len(stack) < _MAX_DEPTH:
                stack.append(([], []))
            elif not stack or part == "(" or (part != ")" and (stack[-1][0][1:] or stack[-1][1])):
                raise InputError(f"{path}: line {number} is not a tree in Penn Treebank brackets")
            elif part != ")":
                stack[-1][0].append(part)
            elif tree := _node(*stack.pop()):
                is_top = not stack and tree.label != "ROOT"
                (stack[-1][1] if stack else trees).append(Tree("ROOT", (tree,)) if is_top else tree)
    if stack or not trees:
        raise InputError(f"{path}: {'the last tree is cut off' if stack else 'holds no tree'}")
    return trees


def _node(atoms: list[str], children: list[Tree]) -> Tree | None:
    label, word, *_ = *atoms, "", ""
    if label == "-NONE-" or not (word or children):
        return None
    if word:
        return Tree(label, (), word.replace("-LRB-", "(").replace("-RRB-", ")"))
    return Tree(
        "ROOT" if label in ("", "TOP") else re.split("[-=]", label)[0] or label, (*children,)
    )
