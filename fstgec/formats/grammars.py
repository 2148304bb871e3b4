"""Synchronous grammars (Joshua, cdec, HiFST) and Moses phrase tables, all read as rules."""

import gzip
import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import starmap
from pathlib import Path
from typing import Literal, NamedTuple

from fstgec.errors import InputError
from fstgec.files import read_lines, replacing

type Side = tuple[str, ...]
type Format = Literal["joshua", "hifst", "moses"]

START, END = "<s>", "</s>"
_LABEL = re.compile(r"\[([^\s,\[\]]+)\]")
_GAP = re.compile(r"\[([^\s,\[\]]+),([0-9]{1,3})\]")
_RESERVED = re.compile(r"\\*(?:\[.+\]|\|\|\||</?s>|\+\w+\.\w+)")
_BAR = re.compile(r"(?<!\S)\|\|\|(?!\S)")
_HIFST_GAP = re.compile(r"([A-Z]+)[0-9]?")


class Rule(NamedTuple):
    """`label` rewrites as both sides at once. A gap such as `[X,1]` stands once on each side.

    Features are costs. Those that a file gives by position are named `tm0`, `tm1`, …
    """

    label: str
    source: Side
    target: Side
    features: dict[str, float]
    alignment: str = ""

    @property
    def gaps(self) -> int:
        return sum(gap_label(symbol) is not None for symbol in self.source)


def terminal(word: str) -> str:
    """Return a word's symbol: with a backslash if it looks like a gap, suffix, bar or boundary."""
    return "\\" + word if _RESERVED.fullmatch(word) else word


def word_of(symbol: str) -> str:
    """Undo `terminal`."""
    return symbol[1:] if symbol[0] == "\\" and _RESERVED.fullmatch(symbol) else symbol


@lru_cache(maxsize=1 << 16)
def gap_label(symbol: str) -> str | None:
    """Return `X` for `[X,1]`, and None for a terminal."""
    return found[1] if (found := _GAP.fullmatch(symbol)) else None


def read_grammar(path: Path, format: Format | None = None) -> list[Rule]:
    """Read rules, compressed or not. cdec's format is Joshua's. The first rule shows the format."""
    rules = []
    parse = _PARSERS[format] if format else None
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip() or (line[0] == "#" and "|||" not in line):
            continue
        parse = parse or _PARSERS[_guess(line)]
        try:
            rules.append(parse(line))
        except ValueError as error:
            raise InputError(f"{path}: line {number}: {error}") from None
    return rules


def write_grammar(path: Path, rules: Iterable[Rule]) -> None:
    """Write Joshua's format with named features, gzipped if the name ends in .gz."""
    data = "".join(map(_line, rules)).encode()
    with replacing(path) as target:
        target.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)


def _line(rule: Rule) -> str:
    values = " ".join(f"{name}={value:.12g}" for name, value in rule.features.items())
    fields = [f"[{rule.label}]", " ".join(rule.source), " ".join(rule.target), values]
    return " ||| ".join([*fields, rule.alignment] if rule.alignment else fields) + "\n"


def _guess(line: str) -> Format:
    first, *rest = _BAR.split(line)
    return "hifst" if not rest else "joshua" if _LABEL.fullmatch(first.strip()) else "moses"


def _joshua(line: str) -> Rule:
    # The plain split is several times faster, and right unless a field is empty or tabs are used.
    if len(fields := line.split(" ||| ")) != 4 or line.count("|||") != 3:
        fields = _BAR.split(line)
    if len(fields) < 4 or not (label := _LABEL.fullmatch(fields[0].strip())):
        raise ValueError("expected `[X] ||| source ||| target ||| values`")
    source, target = tuple(fields[1].split()), tuple(fields[2].split())
    _check(source, target)
    features = dict(starmap(_feature, enumerate(fields[3].split())))
    return Rule(label[1], source, target, features, fields[4].strip() if fields[4:] else "")


def _hifst(line: str) -> Rule:
    if len(fields := line.split()) < 4 or not fields[0].isupper():
        raise ValueError("expected `[X] ||| source ||| target ||| values`, or `X a_b c_d cost`")
    source, target = fields[1].split("_"), fields[2].split("_")
    if "" in source or "" in target:
        raise ValueError("a side has an empty symbol")
    labels = {name: found[1] for name in source if (found := _HIFST_GAP.fullmatch(name))}
    gaps = {name: f"[{label},{index}]" for index, (name, label) in enumerate(labels.items(), 1)}
    old, new = (
        tuple(gaps.get(name) or terminal(name) for name in side if name != "<dr>")
        for side in (source, target)
    )
    _check(old, new)
    return Rule(fields[0], old, new, dict(starmap(_feature, enumerate(fields[3:]))))


def _moses(line: str) -> Rule:
    if len(fields := _BAR.split(line)) < 3:
        raise ValueError("expected `source ||| target ||| probabilities`")
    source, target = (tuple(map(terminal, side.split())) for side in fields[:2])
    _check(source, target)
    values = dict(starmap(_feature, enumerate(fields[2].split())))
    if min(values.values(), default=0) < 0:
        raise ValueError("a probability is negative")
    # Moses floors the logarithm of 0 in the same way.
    costs = {name: -math.log(value) if value else 100.0 for name, value in values.items()}
    return Rule("X", source, target, costs, fields[3].strip() if fields[3:] else "")


def _check(source: Side, target: Side) -> None:
    if not source:
        raise ValueError("the source side is empty")
    old, new = [*filter(gap_label, source)], [*filter(gap_label, target)]
    if (old or new) and (sorted(old) != sorted(new) or len(set(old)) < len(old)):
        raise ValueError("each gap must stand once on each side")


@lru_cache(maxsize=1 << 14)
def _feature(position: int, text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{text[:40]!r} is not a finite number")
    return name or f"tm{position}", value


_PARSERS: dict[Format, Callable[[str], Rule]] = {
    "joshua": _joshua,
    "hifst": _hifst,
    "moses": _moses,
}
