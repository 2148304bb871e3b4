"""A sentence's transducers as users get them: labelled, composable and able to display."""

import html
from dataclasses import dataclass
from functools import reduce

from pynini import Fst, compose

from fstgec.errors import InputError
from fstgec.fst.drawing import ARCS, Drawing, drawing_of
from fstgec.fst.strokes import marked_kind, path_of, strokes_of

STAGES = {
    "I": "the input",
    "E": "keeps a word, or takes a candidate and marks it",
    "IE": "every allowed correction, with markers",
    "P": "erases each marker at its penalty",
    "IEP": "with the penalties",
    "L": "the n-gram model, over the histories that are reached",
    "IEPL": "the lattice",
    "T": "words to subwords",
    "IEPLT": "what the neural decoder searches",
}


@dataclass(frozen=True)
class Cascade:
    """The transducers of one sentence, with symbol tables. `lattice` is I ∘ E ∘ P ∘ L.

    `chosen` has the words of the path that the decoder takes, and `replaced` those of the source
    that each `<edit:N>` of I stands for.
    """

    I: Fst  # noqa: E741
    E: Fst
    P: Fst
    L: Fst
    T: Fst
    lattice: Fst
    chosen: tuple[str, ...] = ()
    replaced: tuple[tuple[str, ...], ...] = ()

    def stage(self, name: str) -> Fst:
        """Return a part, or a partial composition such as "IEP"."""
        first, *rest = (getattr(self, part) for part in _parts(name))
        return reduce(compose, rest, first.copy())

    def draw(self, stage: str = "lattice", arcs: int = ARCS) -> Drawing:
        """Return a drawing of a stage, with the chosen path in bold and `arcs` arcs beside it."""
        name = _parts(stage)
        fst = self.stage(name[:2])
        if name[2:]:
            fst = reduce(compose, (getattr(self, part) for part in name[2:]), _remembering(fst))
        strokes = strokes_of(fst.connect().topsort() if name[1:] else fst, self.replaced)
        wanted = self.chosen
        if name == "IEPLT":
            spelt = path_of(strokes_of(self.T), wanted, "read")
            wanted = tuple(piece for each in spelt for piece in each.written)
        return drawing_of(
            strokes, path_of(strokes, wanted, "read" if name == "T" else "written"), arcs
        )

    def _repr_html_(self) -> str:
        return "".join(
            f"<details{' open' * (name == 'IEPL')}><summary><b>{' ∘ '.join(name)}</b>: "
            f"{html.escape(about)}</summary>{self.draw(name).html()}</details>"
            for name, about in STAGES.items()
        )


def _parts(stage: str) -> str:
    name = "IEPL" if stage == "lattice" else "".join(filter(str.isalpha, stage.upper()))
    if name not in STAGES:
        raise InputError(f"unknown stage {stage!r}; the stages are {', '.join(STAGES)} and lattice")
    return name


def _remembering(edited: Fst) -> Fst:
    """Copy the markers of I ∘ E to its input tape, where they outlive P and give arcs a colour."""
    table = edited.output_symbols()
    for state in edited.states():
        arcs = edited.mutable_arcs(state)
        while not arcs.done():
            if not (arc := arcs.value()).ilabel and marked_kind(table.find(arc.olabel)):
                arc.ilabel = arc.olabel
                arcs.set_value(arc)
            arcs.next()
    return edited
