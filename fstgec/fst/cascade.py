"""The composition I ∘ E ∘ P ∘ L, and T for each member of the ensemble."""

from collections.abc import Callable, Sequence

from pynini import Arc, Fst, compose

from fstgec.candidates.candidate import Candidate
from fstgec.fst.custom import constraint_acceptor
from fstgec.fst.graph import Graph
from fstgec.fst.machines import (
    add_path,
    copier,
    edit_transducer,
    input_transducer,
    new_fst,
    ngram_acceptor,
    penalty_transducer,
)
from fstgec.fst.stages import Cascade
from fstgec.fst.subwords import Subwords, runs_of, subword_transducer
from fstgec.fst.symbols import EPSILON, Symbols, read_arcs, read_finals
from fstgec.ngram import NgramModel
from fstgec.text.spacing import plain


class SearchSpace:
    """Every allowed correction of one sentence. Labels stay bare, as tables slow composition.

    `candidates` starts with the graph's edits.
    """

    def __init__(
        self,
        words: Sequence[str],
        graph: Graph,
        candidates: Sequence[Candidate],
        penalty: Callable[[str], float],
        ngram: NgramModel,
        ngram_weight: float,
        members: Sequence[Subwords],
        constraint: Fst | None = None,
    ) -> None:
        self.words, self.candidates, self._members = words, candidates, members
        self.symbols = symbols = Symbols()
        self.source = input_transducer(words, graph, symbols)
        self.edit = edit_transducer(words, graph, candidates[len(graph.edits) :], symbols)
        self.penalty = penalty_transducer(penalty, symbols)
        edited = compose(compose(self.source, self.edit), self.penalty).topsort()
        arcs = read_arcs(edited)
        self.ngram = ngram_acceptor(arcs, ngram, ngram_weight, symbols)
        if constraint is not None:
            accepted = constraint_acceptor(constraint, edited, (*words,), symbols)
            self.ngram = compose(self.ngram, accepted).arcsort("ilabel")
        self.lattice = compose(edited, self.ngram).topsort()
        self.endings = [member.ending for member in members]
        runs = runs_of(arcs, read_finals(edited), symbols) if members else []
        self.subwords = [subword_transducer(runs, member, symbols) for member in members]

    def cascade(self, chosen: Sequence[str] = ()) -> Cascade:
        """Return labelled copies of the parts, with the words of the decoder's path."""
        words = pieces = self.symbols.table()
        if self._members:
            subwords = self.subwords[0]
            labels = (arc[1] for arcs in read_arcs(subwords) for arc in arcs)
            pieces = self._members[0].table(labels)
        else:
            subwords = copier(self.symbols)
        parts = self.source, self.edit, self.penalty, self.ngram, subwords, self.lattice
        i, e, p, ngram, t, lattice = (
            part.copy()
            .set_input_symbols(words)
            .set_output_symbols(pieces if part is subwords else words)
            for part in parts
        )
        outside = self.candidates[: len(self.symbols.edits)]
        replaced = ((*map(plain, self.words[each.start : each.end]),) for each in outside)
        return Cascade(i, e, p, ngram, t, lattice, (*map(plain, chosen),), (*replaced,))


def word_lattice(spaces: Sequence[SearchSpace]) -> Fst:
    """Return the lattices of a line's parts end to end, as one acceptor of words as typed."""
    fst, symbols, start = new_fst(), Symbols(), 0
    for space in spaces:
        first = fst.num_states()
        fst.add_states(space.lattice.num_states() + 1)
        add_path(fst, start, first, [(EPSILON, EPSILON)])
        start = fst.num_states() - 1
        labels = [symbols.word(plain(word)) if word else EPSILON for word in space.symbols.words]
        for state, arcs in enumerate(read_arcs(space.lattice), first):
            for _, label, cost, target in arcs:
                fst.add_arc(state, Arc(labels[label], labels[label], cost, first + target))
        for state, cost in read_finals(space.lattice).items():
            add_path(fst, first + state, start, [(EPSILON, EPSILON)], cost)
    table = symbols.table()
    fst.set_final(start).rmepsilon().topsort()
    return fst.set_input_symbols(table).set_output_symbols(table)
