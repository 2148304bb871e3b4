"""Reading the Python lattice format (PLF) of Moses, cdec and Joshua."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import pynini

from fstgec.formats.builder import Builder, MalformedError, integer, located, number, quoted

SCORES = ("log", "probability")
OPENING = re.compile(r"\s*+\(\s*+(?:\(|\)?\s*$)")
"""Tells a lattice, even a cut-off one, from a plain sentence that starts with a bracket."""

_LOG_FLOOR = -100.0  # As in Moses.
_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_OPEN = re.compile(r"\s*\(")
_CLOSE = re.compile(r"\s*\)\s*,?")
_WORD = re.compile(rf"\s*\(\s*({_STRING})\s*,")
_VALUE = re.compile(r"\s*+([^\s,(){}]++)\s*+,?")
_OPEN_FEATURES = re.compile(r"\s*\{")
_CLOSE_FEATURES = re.compile(r"\s*\}\s*,?")
_FEATURE = re.compile(rf"\s*{_STRING}\s*:")
_ESCAPE = re.compile(r"\\(.)")


@dataclass(frozen=True, slots=True)
class _Arc:
    words: list[str]
    jump: int = 1
    values: tuple[float, ...] = ()
    features: float = 0.0
    """The sum of the named values, which no decoder reads as probabilities."""


class _Scanner:
    def __init__(self, line: str) -> None:
        self.line = line
        self.at = 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.line, self.at):
            self.at = found.end()
        return found

    def expect(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        rest = self.line[self.at :].strip()
        instead = quoted(rest) if rest else "the end of the line; is the file cut off?"
        raise MalformedError(f"expected {what} at column {self.at + 1}, found {instead}")


def read_plf(lines: Sequence[str], name: str, scores: str | None = None) -> list[pynini.Fst]:
    parsed = []
    for at, line in enumerate(lines, 1):
        with located(name, at):
            parsed.append(_nodes(line))
    if scores is None:
        values = (v for nodes in parsed for node in nodes for arc in node for v in arc.values)
        scores = "probability" if all(0 <= value <= 1 for value in values) else "log"
    lattices = []
    for at, nodes in enumerate(parsed, 1):
        with located(name, at):
            lattices.append(_lattice(nodes, scores))
    return lattices


def _nodes(line: str) -> list[list[_Arc]]:
    if not OPENING.match(line):
        return [[_Arc([word])] for word in line.split()]
    scanner = _Scanner(line)
    scanner.expect(_OPEN, "`(`")
    nodes: list[list[_Arc]] = []
    while not scanner.take(_CLOSE):
        scanner.expect(_OPEN, "a node or `)`")
        nodes.append([])
        while not scanner.take(_CLOSE):
            nodes[-1].append(_arc(scanner))
    if rest := line[scanner.at :].strip():
        raise MalformedError(f"{quoted(rest)} follows the end of the lattice")
    return nodes


def _arc(scanner: _Scanner) -> _Arc:
    word = _ESCAPE.sub(r"\1", scanner.expect(_WORD, "`('word', score, jump)` or `)`")[1][1:-1])
    values: list[str] = []
    features: list[str] = []
    while not scanner.take(_CLOSE):
        if scanner.take(_OPEN_FEATURES):
            while not scanner.take(_CLOSE_FEATURES):
                scanner.expect(_FEATURE, "`'name': score` or `}`")
                features.append(scanner.expect(_VALUE, "a score")[1])
        else:
            _, named, value = scanner.expect(_VALUE, "a number or `)`")[1].rpartition("=")
            (features if named else values).append(value)
    return _Arc(
        words=[] if word == "*EPS*" else word.split(),
        jump=integer(values[-1] if values else "", f"a jump to end the arc {quoted(word)}"),
        values=tuple(number(value, "a score") for value in values[:-1]),
        features=sum(number(value, "a score") for value in features),
    )


def _lattice(nodes: list[list[_Arc]], scores: str) -> pynini.Fst:
    builder = Builder()
    states = [builder.new_state() for _ in range(len(nodes) + 1)]
    for source, node in enumerate(nodes):
        for arc in node:
            if not source < source + arc.jump <= len(nodes):
                allowed = f"it must be from 1 to {len(nodes) - source}"
                raise MalformedError(f"node {source} has a jump of {arc.jump}; {allowed}")
            score = arc.features + sum(arc.values if scores == "log" else map(_log, arc.values))
            builder.phrase(states[source], states[source + arc.jump], arc.words, -score)
    builder.final(states[-1])
    return builder.finish()


def _log(probability: float) -> float:
    if not 0 <= probability <= 1:
        raise MalformedError(f'{probability} is not a probability; try scores="log" (--scores log)')
    return max(math.log(probability), _LOG_FLOOR) if probability else _LOG_FLOOR
