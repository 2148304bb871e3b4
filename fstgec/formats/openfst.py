"""OpenFST's files: symbol tables, text, binaries and archives (FARs).

Binaries are unpacked here and not by OpenFST, which trusts the sizes, states and properties that
a file claims, and so can crash on a damaged one.
"""

import re
import struct
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pynini

from fstgec.errors import InputError
from fstgec.files import decode, read_bytes, split_lines
from fstgec.formats.builder import (
    INTEGER,
    NUMBER,
    Builder,
    MalformedError,
    Row,
    blocks,
    columns,
    integer,
    located,
    number,
    quoted,
)
from fstgec.fst.symbols import EPSILON, escape

FST_MAGIC = b"\xd6\xfd\xb2\x7e"
FAR_MAGIC = b"\x5c\xf3\xb2\x7e"
STREAMED_FAR_MAGIC = b"\x5c\x51\x56\x00"
_TABLE_MAGIC = b"\x74\xfb\xb2\x7e"
_FAR_VERSION = 1
_HAS_INPUT_SYMBOLS, _HAS_OUTPUT_SYMBOLS, _IS_ALIGNED = 1, 2, 4
_ALIGNMENT = 16
_LARGEST_LABEL = 2**31 - 1
_ARC = "<iifi"
_EPSILON_NAMES = ("<eps>", "<epsilon>")

type _State = tuple[float, Sequence[tuple[int, int, float, int]]]
"""A final cost, and arcs as input label, output label, cost and next state."""


class Table:
    """A symbol table, both ways."""

    def __init__(self, name: str, entries: Iterable[tuple[str, int]]) -> None:
        self.name = name
        self.labels = dict(entries := list(entries))
        self.names = {label: symbol for symbol, label in entries}


class Labels:
    """Turns a file's labels, which are either all ids or all names, into a lattice's.

    With `escaped`, names are taken to be escaped already, as in the files that we write.
    """

    def __init__(self, used: Collection[str], table: Table | None, *, escaped: bool = True) -> None:
        self._table = table
        self._escaped = escaped
        self._are_ids = all(map(INTEGER.fullmatch, used))

    def of(self, text: str, builder: Builder) -> int:
        if self._are_ids:
            return self.of_id(int(text), builder)
        if self._table is None:
            return EPSILON if text in _EPSILON_NAMES else builder.symbol(self._name(text))
        if text not in self._table.labels:
            raise MalformedError(f"the symbol {quoted(text)} is not in {self._table.name}")
        return self.of_id(self._table.labels[text], builder)

    def of_id(self, label: int, builder: Builder) -> int:
        if label == EPSILON:
            return EPSILON
        if self._table is None:
            raise MalformedError(
                "the labels are integers, so give their symbol table with symbols= (--symbols)"
            )
        if not self._table.names.get(label) or not 0 < label <= _LARGEST_LABEL:
            raise MalformedError(f"label {label} has no symbol in {self._table.name}")
        return builder.symbol(self._name(self._table.names[label]), label)

    def _name(self, name: str) -> str:
        return name if self._escaped and name != "<eps>" else escape(name)


def read_table(path: Path) -> Table:
    """Return a symbol table, text or binary."""
    data = read_bytes(path, unpack=True)
    if data.startswith(_TABLE_MAGIC):
        with located(str(path)):
            return Table(str(path), _Bytes(data).symbols())
    names: dict[int, str] = {}
    for at, line in enumerate(split_lines(decode(data, path)), 1):
        if row := columns(line):
            with located(str(path), at):
                if len(row) != 2:
                    raise MalformedError("expected `symbol id`, as in a symbol table")
                if names.setdefault(label := integer(row[1], "an id"), row[0]) != row[0]:
                    raise MalformedError(f"id {label} is already that of {quoted(names[label])}")
    return Table(str(path), ((symbol, label) for label, symbol in names.items()))


def read_text(
    lines: Sequence[str], name: str, table: Table | None = None, acceptor: bool | None = None
) -> list[pynini.Fst]:
    """Return the FSTs of a text file, in which a blank line ends each."""
    parts = blocks(lines) or [[]]
    arcs = [(at, row) for part in parts for at, row in part if len(row) > 2]
    if acceptor is None:
        acceptor = _is_acceptor(arcs, name)
    column = 2 if acceptor else 3
    labels = Labels({row[column] for _, row in arcs if len(row) > column}, table)
    with_finals = sum(any(len(row) <= 2 for _, row in part) for part in parts)
    if 0 < with_finals < len(parts) and all(p[0][1][0] != parts[0][0][1][0] for p in parts[1:]):
        # Nothing starts afresh, so these blank lines are only layout within one FST.
        parts = [list(chain.from_iterable(parts))]
    lattices = []
    for part in parts:
        builder = Builder()
        for at, row in part:
            with located(name, at):
                _add_row(builder, row, column, labels)
        if len(parts) > 1 and not with_finals:
            for state in builder.dead_ends():
                builder.final(state)
        if part and not builder.has_final:
            raise InputError(
                f"{name}: line {part[-1][0]}: the lattice has no final state; is the file cut off?"
            )
        lattices.append(builder.finish())
    return lattices


def _is_acceptor(arcs: Sequence[Row], name: str) -> bool:
    """Tell `from to label cost` from `from to in out`, by the file as a whole."""
    if not arcs:
        return True
    if (width := next((len(row) for _, row in arcs if len(row) != 4), None)) is not None:
        return width == 3
    pairs = [(row[2], row[3]) for _, row in arcs]
    if all(NUMBER.fullmatch(last) for _, last in pairs):
        all_ids = all(map(INTEGER.fullmatch, chain.from_iterable(pairs)))
        if not all_ids and any(label != last for label, last in pairs):
            return True
    elif not any(a != b and NUMBER.fullmatch(b) and not INTEGER.fullmatch(b) for a, b in pairs):
        return False
    raise InputError(
        f"{name}: line {arcs[0][0]}: the fourth column could be a cost or an output label; say "
        "which with acceptor=True (--acceptor) or acceptor=False (--transducer)"
    )


def _add_row(builder: Builder, row: Sequence[str], column: int, labels: Labels) -> None:
    state = builder.state(integer(row[0], "a state"))
    if len(row) <= 2:
        builder.final(state, number(row[1], "a final cost") if row[1:] else 0.0)
    elif len(row) in (column + 1, column + 2):
        cost = number(row[-1], "a cost") if len(row) == column + 2 else 0.0
        target = builder.state(integer(row[1], "a state"))
        builder.arc(state, target, labels.of(row[column], builder), cost)
    else:
        form = "an acceptor's `from to label" if column == 2 else "a transducer's `from to in out"
        raise MalformedError(
            f"expected {form} [cost]`, found {len(row)} columns; if the file is of the other "
            "kind, set acceptor= (--acceptor or --transducer)"
        )


class _Bytes:
    """Reads OpenFST's little-endian values, and never past the end."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.at = 0

    @property
    def left(self) -> int:
        return len(self._data) - self.at

    def take(self, size: int) -> bytes:
        if not 0 <= size <= self.left:
            raise MalformedError(f"cut off or damaged at byte {self.at}")
        self.at += size
        return self._data[self.at - size : self.at]

    def values(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def array(self, layout: str, count: int) -> list[Any]:
        return list(struct.iter_unpack(layout, self.take(struct.calcsize(layout) * count)))

    def string(self) -> str:
        data = self.take(*self.values("<i"))
        try:
            return data.decode()
        except UnicodeDecodeError:
            raise MalformedError(f"the name before byte {self.at} is not UTF-8") from None

    def magic(self, magic: bytes, what: str) -> None:
        if self.take(len(magic)) != magic:
            raise MalformedError(f"expected {what} at byte {self.at - len(magic)}")

    def symbols(self) -> list[tuple[str, int]]:
        self.magic(_TABLE_MAGIC, "a symbol table")
        self.string()
        _, count = self.values("<qQ")
        return [(self.string(), self.values("<q")[0]) for _ in range(count)]

    def align(self) -> None:
        self.take(-self.at % _ALIGNMENT)

    def end(self) -> None:
        if self.left:
            raise MalformedError(f"damaged: it should end at byte {self.at}")


def read_binary(data: bytes, name: str, table: Table | None = None) -> pynini.Fst:
    """Return a binary FST with its own state numbers and labels. `table` overrides its symbols."""
    stream = _Bytes(data)
    with located(name):
        fst = _unpack_fst(stream, table)
        stream.end()
    return fst


def read_far(data: bytes, name: str, table: Table | None = None) -> list[pynini.Fst]:
    """Return an archive's FSTs in the natural order of their keys: 2 comes before 10."""
    stream = _Bytes(data)
    streamed = data.startswith(STREAMED_FAR_MAGIC)
    with located(name):
        stream.magic(STREAMED_FAR_MAGIC if streamed else FAR_MAGIC, "a FAR")
        stream.magic(struct.pack("<i", _FAR_VERSION), f"FAR version {_FAR_VERSION}")
    entries: list[tuple[str, pynini.Fst]] = []
    positions: list[int] = []
    # An indexed archive ends in its index, and a streamed one in an empty key.
    while stream.left > (4 if streamed else 8 * (len(positions) + 2)):
        positions.append(stream.at)
        with located(f"{name}: lattice {len(positions)}"):
            entries.append((stream.string(), _unpack_fst(stream, table)))
    if stream.take(stream.left) != (bytes(4) if streamed else _far_index(positions)):
        raise InputError(f"{name}: cut off or damaged after lattice {len(positions)}")
    return [fst for _, fst in sorted(entries, key=lambda entry: _natural_order(entry[0]))]


def pack_far(fsts: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the pieces of an archive of binary FSTs, keyed from 1."""
    yield (header := FAR_MAGIC + struct.pack("<i", _FAR_VERSION))
    positions, at = [], len(header)
    for count, fst in enumerate(fsts, 1):
        # OpenFST needs the keys in the order of their bytes.
        key = b"%09d" % count
        yield (entry := struct.pack("<i", len(key)) + key + fst)
        positions.append(at)
        at += len(entry)
    yield _far_index(positions)


def _far_index(positions: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(positions) + 2}q", len(positions), *positions, len(positions))


def _natural_order(key: str) -> list[tuple[int, str]]:
    parts = re.split(r"0*([0-9]+)", key)
    return [(len(part) if at % 2 else 0, part) for at, part in enumerate(parts)]


def _unpack_fst(stream: _Bytes, table: Table | None) -> pynini.Fst:
    stream.magic(FST_MAGIC, "a binary FST")
    layout, arc_type = stream.string(), stream.string()
    if arc_type not in ("standard", "log"):
        raise MalformedError(
            f"arcs of type {quoted(arc_type)} are not supported; convert them to standard arcs"
        )
    version, flags, _, start, state_count, arc_count = stream.values("<iiQqqq")
    inputs = stream.symbols() if flags & _HAS_INPUT_SYMBOLS else None
    outputs = stream.symbols() if flags & _HAS_OUTPUT_SYMBOLS else None
    if layout == "vector" and version == 2:
        states = _vector_states(stream, state_count)
    elif layout == "const" and version in (1, 2):
        states = _const_states(stream, state_count, arc_count, version == 1 or flags & _IS_ALIGNED)
    else:
        raise MalformedError(
            f"an FST of type {quoted(layout)}, version {version}, is not supported; "
            "convert it with `fstconvert --fst_type=vector`"
        )
    if outputs is None and all(arc[0] == arc[1] for _, arcs in states for arc in arcs):
        outputs = inputs
    if table is None and outputs is not None:
        table = Table("the FST's own symbol table; give another with symbols= (--symbols)", outputs)
    return _build(states, start, Labels((), table))


def _vector_states(stream: _Bytes, count: int) -> list[_State]:
    states: list[_State] = []
    # A writer that cannot seek back to the header leaves the count at -1.
    while stream.left if count == -1 else len(states) != count:
        final, arc_count = stream.values("<fq")
        states.append((final, stream.array(_ARC, arc_count)))
    return states


def _const_states(stream: _Bytes, count: int, arc_count: int, aligned: bool) -> list[_State]:
    if aligned:
        stream.align()
    heads = stream.array("<fII8x", count)
    if aligned:
        stream.align()
    arcs = stream.array(_ARC, arc_count)
    if sum(n for _, _, n in heads) != arc_count or any(at + n > arc_count for _, at, n in heads):
        raise MalformedError(f"damaged: its states do not share out its {arc_count} arcs")
    return [(final, arcs[at : at + n]) for final, at, n in heads]


def _build(states: Sequence[_State], start: int, labels: Labels) -> pynini.Fst:
    if not -1 <= start < len(states):
        raise MalformedError(f"damaged: it starts at state {start}, which it lacks")
    builder = Builder()
    builder.start = None if start == -1 else start
    for state, (final, arcs) in [(builder.new_state(), entry) for entry in states]:
        builder.final(state, final)
        for _, label, cost, target in arcs:
            if not 0 <= target < len(states):
                raise MalformedError(f"damaged: an arc leads to state {target}, which it lacks")
            builder.arc(state, target, labels.of_id(label, builder), cost)
    return builder.finish()
