"""What the lattice readers share: checked numbers, located errors and an acceptor in the making."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

import pynini

from fstgec.errors import InputError
from fstgec.fst.symbols import EPSILON, escape

INTEGER = re.compile(r"[0-9]{1,18}")
NUMBER = re.compile(
    r"[-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]++)?|inf|infinity|nan)",
    re.IGNORECASE | re.ASCII,
)
_COLUMN = re.compile(r"[^ \t]+")
_LARGEST_COST = 3.4e38  # OpenFST's weights are 32-bit floats.

type Row = tuple[int, list[str]]
"""A line's number and its columns."""


class MalformedError(Exception):
    """What is wrong with a part of a file. `located` adds where."""


@contextmanager
def located(name: str, line: int | None = None) -> Iterator[None]:
    """Turn a `MalformedError` into an `InputError` that says where it is."""
    try:
        yield
    except MalformedError as error:
        place = name if line is None else f"{name}: line {line}"
        raise InputError(f"{place}: {error}") from None


def quoted(text: str) -> str:
    """Return a piece of a file, short and printable, for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def integer(text: str, what: str) -> int:
    if not INTEGER.fullmatch(text):
        raise MalformedError(f"expected {what}, found {quoted(text)}")
    return int(text)


def number(text: str, what: str) -> float:
    if not NUMBER.fullmatch(text) or math.isnan(value := float(text)):
        raise MalformedError(f"expected {what}, found {quoted(text)}")
    return value


def columns(line: str) -> list[str]:
    """Split as OpenFST does: a no-break space is part of a symbol."""
    return _COLUMN.findall(line)


def blocks(lines: Sequence[str]) -> list[list[Row]]:
    """Return the runs of lines between blank ones."""
    rows = enumerate(map(columns, lines), 1)
    return [list(run) for filled, run in groupby(rows, key=lambda row: bool(row[1])) if filled]


def _possible(cost: float) -> bool:
    """Say whether a cost is finite. Minus infinity and NaN are not costs at all."""
    if not cost > -_LARGEST_COST:
        raise MalformedError(f"a cost of {cost} is out of range")
    return cost < _LARGEST_COST


class Builder:
    """A word acceptor under construction. The first state is the start unless another is set."""

    def __init__(self) -> None:
        self.start: int | None = 0
        self._fst = pynini.Fst()
        self._free = pynini.Weight.one("tropical")
        self._states: dict[int, int] = {}
        self._labels: dict[str, int] = {}
        self._finals: dict[int, float] = {}

    def new_state(self) -> int:
        return self._fst.add_state()

    def state(self, name: int) -> int:
        """Return the state that the file calls `name`. A huge name takes no more room."""
        if (state := self._states.get(name)) is None:
            state = self._states[name] = self.new_state()
        return state

    def symbol(self, name: str, label: int | None = None) -> int:
        """Return the label of a symbol. A lattice gives its own `label` for all or for none."""
        return self._labels.setdefault(name, label or len(self._labels) + 1)

    def word(self, word: str) -> int:
        return self.symbol(escape(word))

    def arc(self, source: int, target: int, label: int, cost: float = 0.0) -> None:
        if not cost:
            self._fst.add_arc(source, pynini.Arc(label, label, self._free, target))
        elif _possible(cost):
            self._fst.add_arc(source, pynini.Arc(label, label, cost, target))

    def phrase(self, source: int, target: int, words: Sequence[str], cost: float = 0.0) -> None:
        """Join two states by a chain of words, or by ε if there are none."""
        for word in words[:-1]:
            following = self.new_state()
            self.arc(source, following, self.word(word), cost)
            source, cost = following, 0.0
        self.arc(source, target, self.word(words[-1]) if words else EPSILON, cost)

    def final(self, state: int, cost: float = 0.0) -> None:
        """Let paths end at a state. Of several costs, the lowest stays."""
        if _possible(cost):
            self._finals[state] = min(cost, self._finals.get(state, math.inf))

    @property
    def has_final(self) -> bool:
        return bool(self._finals)

    def dead_ends(self) -> list[int]:
        """Return the states that are not final and that no arc leaves."""
        states = range(self._fst.num_states())
        return [s for s in states if s not in self._finals and not self._fst.num_arcs(s)]

    def finish(self) -> pynini.Fst:
        if self._fst.num_states() and self.start is not None:
            self._fst.set_start(self.start)
        for state, cost in self._finals.items():
            self._fst.set_final(state, cost or self._free)
        table = pynini.SymbolTable()
        table.add_symbol("<eps>", EPSILON)
        for name, label in self._labels.items():
            table.add_symbol(name, label)
        return self._fst.set_input_symbols(table).set_output_symbols(table)
