"""The composition I ∘ E ∘ P ∘ L, and T for each member of the ensemble."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pynini import Arc, Fst, compose

from fstgec.candidates.candidate import Candidate
from fstgec.fst.machines import (
    FREE,
    edit_transducer,
    input_acceptor,
    new_fst,
    ngram_acceptor,
    penalty_transducer,
)
from fstgec.fst.subwords import Subwords, runs_of, subword_transducer
from fstgec.fst.symbols import Symbols, read_arcs, read_finals
from fstgec.ngram import NgramModel


@dataclass(frozen=True)
class Cascade:
    """The transducers of one sentence, with symbol tables. `lattice` is I ∘ E ∘ P ∘ L."""

    I: Fst  # noqa: E741
    E: Fst
    P: Fst
    L: Fst
    T: Fst
    lattice: Fst


class SearchSpace:
    """Every allowed correction of one sentence. Labels stay bare, as tables slow composition."""

    def __init__(
        self,
        words: Sequence[str],
        candidates: Sequence[Candidate],
        penalty: Callable[[str], float],
        ngram: NgramModel,
        ngram_weight: float,
        members: Sequence[Subwords],
    ) -> None:
        self.words, self.candidates, self._members = words, candidates, members
        self.symbols = symbols = Symbols()
        self.source = input_acceptor(words, symbols)
        self.edit = edit_transducer(words, candidates, symbols)
        self.penalty = penalty_transducer(penalty, symbols)
        edited = compose(compose(self.source, self.edit), self.penalty).topsort()
        arcs = read_arcs(edited)
        self.ngram = ngram_acceptor(arcs, ngram, ngram_weight, symbols)
        self.lattice = compose(edited, self.ngram).topsort()
        runs = runs_of(arcs, read_finals(edited), symbols) if members else []
        self.subwords = [subword_transducer(runs, member, symbols) for member in members]

    def cascade(self) -> Cascade:
        """Return labelled copies of the parts."""
        words = pieces = self.symbols.table()
        if self._members:
            subwords = self.subwords[0]
            labels = (arc[1] for arcs in read_arcs(subwords) for arc in arcs)
            pieces = self._members[0].table(labels)
        else:
            subwords = new_fst().set_final(0)
            for label, word in enumerate(self.symbols.words):
                if word:
                    subwords.add_arc(0, Arc(label, label, FREE, 0))
        parts = self.source, self.edit, self.penalty, self.ngram, subwords, self.lattice
        return Cascade(
            *(
                part.copy()
                .set_input_symbols(words)
                .set_output_symbols(pieces if part is subwords else words)
                for part in parts
            )
        )
