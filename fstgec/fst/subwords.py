"""T, which maps words to one model's subwords as that model saw text in training."""

from collections.abc import Collection, Iterable
from functools import lru_cache

import pynini
from pynini import Arc, Fst

from fstgec.decode.scorer import Scorer
from fstgec.fst.machines import FREE, add_path, new_fst
from fstgec.fst.symbols import EPSILON, Arcs, Symbols, escape
from fstgec.text.spacing import CLINGS_LEFT, CLINGS_RIGHT, detokenize, touch

type Run = tuple[bool, tuple[int, ...]]
"""Words written without a space between them, and whether they start the sentence."""

_START, _SPACE, _END = range(3)


class Subwords:
    """A scorer's tokenizer, applied to one run at a time. Piece `n` has the label `n + 1`."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._lead = len(scorer.encode("a"))
        self.ending: tuple[int, ...] = getattr(scorer, "ending", ())
        """The pieces that a scorer wants after a sentence, such as a translator's end mark."""
        self.pieces = lru_cache(maxsize=1 << 15)(self._pieces)

    def _pieces(self, text: str, is_first: bool) -> list[int]:
        # Tokenizers mark a preceding space in different ways; all do it right after a word.
        if is_first:
            return self._scorer.encode(text)
        return self._scorer.encode("a " + text)[self._lead :]

    def table(self, labels: Iterable[int]) -> pynini.SymbolTable:
        table = pynini.SymbolTable()
        table.add_symbol("<eps>", EPSILON)
        for label in sorted(set(labels) - {EPSILON}):
            table.add_symbol(escape(self._scorer.piece_name(label - 1)), label)
        return table


def runs_of(edited: Arcs, finals: Collection[int], symbols: Symbols) -> list[Run]:
    """Return every run that `edited`, in topological order, can write."""
    words = symbols.words
    found: set[Run] = set()
    unfinished: list[set[Run]] = [set() for _ in edited]
    unfinished[0].add((True, ()))
    for state, (arcs, before) in enumerate(zip(edited, unfinished, strict=True)):
        if state in finals:
            found |= before
        for _, label, _, target in arcs:
            if label == EPSILON:
                unfinished[target] |= before
                continue
            for is_first, run in before:
                if not run or touch(words[run[-1]], words[label]):
                    unfinished[target].add((is_first, (*run, label)))
                else:
                    found.add((is_first, run))
                    unfinished[target].add((False, (label,)))
    return sorted(found - {(True, ())})


def subword_transducer(runs: Iterable[Run], subwords: Subwords, symbols: Symbols) -> Fst:
    """Return T, which reads a run's words and then writes its pieces.

    T is unambiguous: after a space no run starts with a word that clings left, and a run that
    ends with a word that clings right ends the sentence.
    """
    fst = new_fst(3)
    children: dict[tuple[int, int], int] = {}
    for is_first, run in runs:
        words = [symbols.words[label] for label in run]
        assert is_first or words[0] not in CLINGS_LEFT
        state = _START if is_first else _SPACE
        for label in run:
            if (state, label) not in children:
                children[state, label] = fst.add_state()
                fst.add_arc(state, Arc(label, EPSILON, FREE, children[state, label]))
            state = children[state, label]
        pieces = subwords.pieces(detokenize(words), is_first)
        labels = [(EPSILON, piece + 1) for piece in pieces] or [(EPSILON, EPSILON)]
        add_path(fst, state, _END if words[-1] in CLINGS_RIGHT else _SPACE, labels)
    return fst.set_final(_START).set_final(_SPACE).set_final(_END).arcsort("ilabel")
