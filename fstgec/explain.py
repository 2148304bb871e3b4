"""Why one wording of a sentence lost to another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Literal

from fstgec.candidates.candidate import apply_candidates
from fstgec.decode.lattice import Arc, Lattice
from fstgec.decode.paths import Path, best_path
from fstgec.decode.search import rescore
from fstgec.display import table, unprocessed
from fstgec.engine import Engine, Searched, Surcharge
from fstgec.hypotheses import features_of
from fstgec.text.diff import phrase_edits
from fstgec.text.spacing import detokenize, plain

_WIDER = 20.0

type Verdict = Literal["chosen", "outscored", "pruned", "not in the lattice"]


@dataclass(frozen=True, repr=False)
class Explanation:
    """`margins` has how much more the alternative costs than the chosen wording, by feature."""

    verdict: Verdict
    reason: str
    margins: Mapping[str, float] = field(default_factory=dict)

    @property
    def feature(self) -> str | None:
        """The feature that tells most against the alternative."""
        return max(self.margins, key=self.margins.__getitem__, default=None)

    def __repr__(self) -> str:
        return f"{self.verdict}: {self.reason}"

    def _repr_html_(self) -> str:
        said = unprocessed(f"<b>{self.verdict}</b>: {escape(self.reason)}")
        row = "extra cost", [sum(self.margins.values()), *self.margins.values()]
        return said + (table(["", "total", *self.margins], [row]) if self.margins else "")


def explain(
    engine: Engine, searched: Searched, surcharge: Surcharge, wanted: Sequence[str]
) -> Explanation:
    """Say what became of a wording of a sentence that was searched with all its costs."""
    wanted, sentence = [*map(plain, wanted)], searched.sentence
    best = best_path(searched.lattice, searched.surcharges(surcharge))
    chosen = apply_candidates(sentence.words, (searched.candidates[n] for n in best.edits))
    if [*map(plain, chosen)] == wanted:
        return Explanation("chosen", "this is the cheapest path")

    def compared(verdict: Verdict, why: str, *rivals: tuple[Searched, Path]) -> Explanation:
        own, other = (features_of(engine, each, surcharge, path) for each, path in rivals)
        margins = {name: own.get(name, 0.0) - other.get(name, 0.0) for name in own | other}
        total, worst = sum(margins.values()), max(margins, key=margins.__getitem__)
        amount = f"{abs(total):.2f} {'less' if total < 0 else 'more'}"
        said = f'{why} costs {amount} than "{detokenize(chosen)}"'
        if total >= 0:
            said += f", and loses most by `{worst}`, {margins[worst]:.2f}"
        return Explanation(verdict, said, margins)

    if found := _only(searched, surcharge, wanted):
        path = best_path(found.lattice, found.surcharges(surcharge))
        return compared("outscored", "it", (found, path), (searched, best))
    (composed,) = engine.composed([sentence], True)
    why, found = "the beam dropped it", _only(composed, surcharge, wanted)
    if not found:
        (wide,) = engine.widened(_WIDER).composed([sentence], True)
        why, found = "an edit was screened out before it entered E", _only(wide, surcharge, wanted)
    if found and (winner := _only(composed, surcharge, [*map(plain, chosen)])):
        rivals = (_scored(engine, each, surcharge) for each in (found, winner))
        return compared("pruned", f"{why}; scored in full, it", *rivals)
    return Explanation("not in the lattice", _lacking(wide, wanted))


def _only(searched: Searched, surcharge: Surcharge, wanted: list[str]) -> Searched | None:
    """Return a sentence with just the cheapest path that spells these words, if there is one."""
    source, lattice = [*map(plain, searched.sentence.words)], searched.lattice
    surcharges = searched.surcharges(surcharge)
    # At each node: by how many words of either side are matched, the cost and the arcs so far.
    ways: list[dict[tuple[int, int], tuple[float, tuple[Arc, ...]]]] = [{} for _ in lattice.arcs]
    ways[0][0, 0] = 0.0, ()
    for outgoing, before in zip(lattice.arcs, ways, strict=True):
        for arc in outgoing:
            for (read, written), (cost, taken) in before.items():
                spelt: list[str] = []
                for edit in (searched.candidates[number] for number in arc.edits):
                    spelt += (*source[read : edit.start], *map(plain, edit.words))
                    read = edit.end
                place = read, written + len(spelt)
                cost += arc.cost + sum(surcharges[number] for number in arc.edits)
                if wanted[written : place[1]] == spelt:
                    if place not in ways[arc.target] or cost < ways[arc.target][place][0]:
                        ways[arc.target][place] = cost, (*taken, arc)
    whole = [way for (read, written), way in ways[-1].items() if source[read:] == wanted[written:]]
    if not whole:
        return None
    taken = min(whole)[1]
    places = [0, *(lattice.positions[arc.target] for arc in taken)] if lattice.positions else []
    arcs = [[arc._replace(target=node)] for node, arc in enumerate(taken, 1)]
    return searched._replace(lattice=Lattice([*arcs, []], places, lattice.source))


def _scored(engine: Engine, searched: Searched, surcharge: Surcharge) -> tuple[Searched, Path]:
    lattice = searched.lattice
    if engine.members:
        (lattice,) = rescore([lattice], engine.members, replace(engine.limits, exact=True))
    return searched, best_path(lattice, searched.surcharges(surcharge))


def _lacking(searched: Searched, wanted: list[str]) -> str:
    source = [*map(plain, searched.sentence.words)]
    offered = {(*each[:2], (*map(plain, each.words),)) for each in searched.candidates}
    changes = (
        " → ".join(f'"{" ".join(side)}"' for side in (source[edit.start : edit.end], edit.words))
        for edit in phrase_edits(source, wanted)
        if edit not in offered
    )
    if lacking := ", ".join(changes):
        return f"no candidate makes {lacking}"
    return "each of its edits is offered, but no path makes them all"
