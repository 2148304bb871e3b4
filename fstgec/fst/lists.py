"""An n-best list as a lattice."""

from collections.abc import Iterable, Sequence

from pynini import Fst

from fstgec.fst.machines import add_path, new_fst
from fstgec.fst.symbols import EPSILON, Symbols


def list_lattice(wordings: Iterable[tuple[Sequence[str], float]]) -> Fst:
    """Return an acceptor with one path for each wording, at its cost."""
    fst, symbols = new_fst(2).set_final(1), Symbols()
    for words, cost in wordings:
        labels = [*map(symbols.word, words)] or [EPSILON]
        add_path(fst, 0, 1, [(label, label) for label in labels], cost)
    return fst.set_input_symbols(symbols.table()).set_output_symbols(symbols.table())
