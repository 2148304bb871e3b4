"""The labels of one sentence's transducers, and reading a transducer's arcs."""

import re

import pynini

EPSILON = 0
_RESERVED = re.compile(r"\\*<(?:eps|m?corr.*)>")

type Arcs = list[list[tuple[int, int, float, int]]]
"""For each state, its arcs as input label, output label, cost and next state."""


class Symbols:
    """Numbers words and markers. A word never shares a label with a marker that looks like it."""

    def __init__(self) -> None:
        self.words: list[str] = [""]
        """The word of each label; empty for ε and markers."""
        self.markers: dict[str, int] = {}
        self._labels: dict[str, int] = {}

    def word(self, word: str) -> int:
        if (label := self._labels.get(word)) is None:
            label = self._labels[word] = len(self.words)
            self.words.append(word)
        return label

    def marker(self, kind: str) -> int:
        if kind not in self.markers:
            self.markers[kind] = len(self.words)
            self.words.append("")
        return self.markers[kind]

    def table(self) -> pynini.SymbolTable:
        table = pynini.SymbolTable()
        table.add_symbol("<eps>", EPSILON)
        for word, label in self._labels.items():
            table.add_symbol(escape(word), label)
        for kind, label in self.markers.items():
            table.add_symbol(f"<corr:{kind}>", label)
        return table


def escape(word: str) -> str:
    """Return a word's name in a symbol table: with a backslash, if it looks like one of ours."""
    return "\\" + word if _RESERVED.fullmatch(word) else word


def unescape(name: str) -> str:
    """Return the word that has this name in a symbol table: the inverse of `escape`."""
    return name.removeprefix("\\") if _RESERVED.fullmatch(name) else name


def read_arcs(fst: pynini.Fst) -> Arcs:
    return [
        [(arc.ilabel, arc.olabel, float(arc.weight), arc.nextstate) for arc in fst.arcs(state)]
        for state in range(fst.num_states())
    ]


def read_finals(fst: pynini.Fst) -> dict[int, float]:
    """Return the final states and their costs."""
    never = pynini.Weight.zero("tropical")
    weights = enumerate(map(fst.final, range(fst.num_states())))
    return {state: float(weight) for state, weight in weights if weight != never}
