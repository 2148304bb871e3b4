"""Reading HTK's standard lattice format (SLF), and Moses' dialect of it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pynini

from fstgec.formats.builder import Builder, MalformedError, integer, located, number, quoted

# A quote that is never closed belongs to the word, as in `W='s`.
_FIELD = re.compile(
    r"""[ \t]*+([^\s=]++)=(?:"((?:[^"\\]|\\.)*+)"(?!\S)|'((?:[^'\\]|\\.)*+)'(?!\S)"""
    r"""|((?:\\.|[^ \t])*+))"""
)
_END = re.compile(r"\s*+(?:#|$)")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_MOSES_FEATURE = re.compile(r"x\d+")
_SHORT_NAMES = {
    "VERSION": "V",
    "UTTERANCE": "U",
    "SUBLAT": "S",
    "NODES": "N",
    "LINKS": "L",
    "START": "S",
    "END": "E",
    "WORD": "W",
    "acoustic": "a",
    "language": "l",
}
_SCALES = {"a": "acscale", "l": "lmscale", "r": "prscale"}

type _Fields = dict[str, str]


@dataclass(slots=True)
class _Lattice:
    """One lattice's lines, sorted by kind. Nodes and links are keyed by their ids."""

    line: int
    header: dict[str, float] = field(default_factory=dict)
    nodes: dict[int, tuple[int, _Fields]] = field(default_factory=dict)
    links: dict[int, tuple[int, _Fields]] = field(default_factory=dict)

    def add(self, line: int, fields: _Fields) -> None:
        for key, entries in (("J", self.links), ("I", self.nodes)):
            if key in fields:
                if (index := integer(fields[key], f"an id after `{key}=`")) in entries:
                    raise MalformedError(f"{key}={index} occurs twice")
                entries[index] = line, fields
                return
        if "S" in fields:
            raise MalformedError("sub-lattices are not supported, and a link needs `J=`")
        for key, text in fields.items():
            if key in ("N", "L", "start", "end"):
                self.header[key] = integer(text, f"a whole number after `{key}=`")
            elif key in ("base", "wdpenalty") or key.endswith("scale"):
                self.header[key] = number(text, f"a number after `{key}=`")
        if (base := self.header.get("base", 0)) < 0 or base in (1, math.inf):
            raise MalformedError(f"base={base:g} is not the base of a logarithm")

    def node(self, index: int) -> int:
        """Return the id of a node that exists. Moses counts its nodes but does not list them."""
        if not (index in self.nodes if self.nodes else index < self.header["N"]):
            raise MalformedError(f"there is no node {index}")
        return index

    def words(self, node: int, link: _Fields) -> list[str]:
        """Return a link's own word, or else that of the node where it ends."""
        word = link.get("W", self.nodes[node][1].get("W", "") if self.nodes else "")
        return [] if word == "!NULL" else word.split()

    def cost(self, link: _Fields, words: Sequence[str]) -> float:
        score = 0.0
        for key, text in link.items():
            if key in _SCALES or _MOSES_FEATURE.fullmatch(key):
                value = self._nats(number(text, f"a score after `{key}=`"))
                if scale := self.header.get(_SCALES.get(key, f"{key}scale"), 1.0):
                    score += scale * value
        if words and (penalty := self.header.get("wdpenalty")):
            score += self._nats(penalty)
        return -score

    def _nats(self, value: float) -> float:
        if base := self.header.get("base", math.e):
            return value * math.log(base)
        if value < 0:
            raise MalformedError(f"with base=0 a score is a probability, and {value:g} is not")
        return math.log(value) if value else -math.inf


def read_slf(lines: Sequence[str], name: str) -> list[pynini.Fst]:
    """Return the lattices of a file. A header after nodes or links starts the next one."""
    lattices: list[_Lattice] = []
    for at, line in enumerate(lines, 1):
        with located(name, at):
            # HTK ends each of several lattices with a full stop.
            if line.strip() == "." or not (fields := _fields(line)):
                continue
            is_header = fields.keys().isdisjoint("IJ") and not fields.keys().isdisjoint("VUN")
            if not lattices or (is_header and (lattices[-1].nodes or lattices[-1].links)):
                lattices.append(_Lattice(at))
            lattices[-1].add(at, fields)
    return [_build(lattice, name) for lattice in lattices]


def _fields(line: str) -> _Fields:
    fields: _Fields = {}
    at = 0
    while not _END.match(line, at):
        if not (found := _FIELD.match(line, at)):
            raise MalformedError(f"expected `name=value`, found {quoted(line[at:].strip())}")
        key = _SHORT_NAMES.get(found[1], found[1])
        value = found[2] or found[3] or found[4] or ""
        fields[key] = _unescape(value) if key == "W" and "\\" in value else value
        at = found.end()
    return fields


def _unescape(value: str) -> str:
    """Undo backslashes. HTK writes each byte outside ASCII as three octal digits."""
    data = _ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if len(m[1]) == 3 else m[1], value.encode())
    try:
        if 0 not in data:
            return data.decode()
    except UnicodeDecodeError:
        pass
    raise MalformedError(f"the word {quoted(value)} is not UTF-8 text")


def _check_counts(lattice: _Lattice) -> None:
    if not {"N", "L"} <= lattice.header.keys():
        raise MalformedError("the header that starts here lacks `N=` or `L=`")
    counts = [("L", "links", len(lattice.links))]
    if lattice.nodes or not any("W" in link for _, link in lattice.links.values()):
        counts.append(("N", "nodes", len(lattice.nodes)))
    for key, what, count in counts:
        if count != lattice.header[key]:
            raise MalformedError(
                f"the header that starts here says {key}={lattice.header[key]}, but there are "
                f"{count} {what}; is the file cut off?"
            )


def _outermost(lattice: _Lattice, key: str, free: set[int]) -> list[int]:
    """Return the start or end that the header names, or else the `free` nodes."""
    if key in lattice.header:
        return [lattice.node(int(lattice.header[key]))]
    if not free and lattice.links:
        raise MalformedError(f"the lattice that starts here is cyclic and has no `{key}=`")
    return sorted(free or lattice.nodes)


def _build(lattice: _Lattice, name: str) -> pynini.Fst:
    with located(name, lattice.line):
        _check_counts(lattice)
    builder = Builder()
    sources, targets = set(), set()
    for at, link in lattice.links.values():
        with located(name, at):
            source, target = (
                lattice.node(integer(link.get(key, ""), f"a node after `{key}=`")) for key in "SE"
            )
            words = lattice.words(target, link)
            cost = lattice.cost(link, words)
            builder.phrase(builder.state(source), builder.state(target), words, cost)
        sources.add(source)
        targets.add(target)
    with located(name, lattice.line):
        starts = _outermost(lattice, "start", sources - targets)
        for node in _outermost(lattice, "end", targets - sources):
            builder.final(builder.state(node))
        if len(starts) == 1 and not lattice.words(starts[0], {}):
            builder.start = builder.state(starts[0])
        elif starts:
            # No link leads to a start node, so its word needs an arc of its own.
            builder.start = builder.new_state()
            for node in starts:
                words = lattice.words(node, {})
                builder.phrase(builder.start, builder.state(node), words, lattice.cost({}, words))
    return builder.finish()
