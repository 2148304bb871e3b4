"""Drawings of transducers, laid out by Graphviz in rows that fit a page."""

import html
import re
import shutil
import subprocess
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pynini import Fst

from fstgec.display import colour
from fstgec.errors import FstgecError, InputError
from fstgec.files import replacing
from fstgec.fst.strokes import END, Stroke, cheapest, state_order, strokes_of

FORMATS = "svg", "pdf", "dot"
ARCS = 40
"""How many arcs are drawn beside those of the chosen path."""
_MOST_ARCS, _PIXELS = 2000, 840
_WIDTH, _LETTER, _GAP = 760, 6.8, 36
"""In points: a row, a letter of a label, and a state with its arrowhead."""
_STYLE = """\
rankdir=LR; ranksep=0.08; nodesep=0.14; bgcolor=white;
fontname=Helvetica; fontsize=11; fontcolor="#555555";
node [shape=circle, fixedsize=true, width=0.27, fontname=Helvetica, fontsize=8, color="#777777"];
edge [fontname=Helvetica, fontsize=12, arrowsize=0.5];"""

type Places = dict[int, tuple[int, int, int]]
"""Each state's row and column, and the number of columns."""


@dataclass(frozen=True, repr=False)
class Drawing:
    """A picture that displays itself in a notebook. `dot` is its source."""

    dot: str

    def render(self, format: str = "svg") -> bytes:
        if format not in FORMATS:
            raise InputError(f"a drawing is {', '.join(FORMATS)}, not {format!r}")
        if format == "dot":
            return self.dot.encode()
        if not (program := shutil.which("dot")):
            raise FstgecError(
                "drawing needs Graphviz, whose `dot` is not on the PATH; install it with "
                "`apt install graphviz`, `brew install graphviz` or `conda install graphviz`"
            )
        done = subprocess.run(
            [program, f"-T{format}"], input=self.dot.encode(), capture_output=True
        )
        if done.returncode:
            raise FstgecError(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def save(self, path: str | Path, format: str | None = None) -> None:
        """Write a file, by default in the format of its extension."""
        data = self.render(format or Path(path).suffix.removeprefix(".").lower())
        with replacing(Path(path)) as target:
            target.write_bytes(data)

    def svg(self) -> str:
        """Return an element to put in a page. It shrinks to the page's width."""
        element = "<svg" + self.render().decode().partition("<svg")[2]
        # As an image it cannot shrink, so it is also no wider than a notebook's column.
        return re.sub(
            r'width="(\d+)pt" height="\d+pt"',
            lambda size: f'width="{min(int(size[1]) * 6 // 5, _PIXELS)}" style="max-width:100%"',
            element,
            count=1,
        )

    def html(self) -> str:
        """Return the picture, or else why there is none."""
        try:
            return self.svg()
        except FstgecError as error:
            return f"<p>{html.escape(str(error))}</p>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        try:
            return {"image/svg+xml": self.svg()}
        except FstgecError as error:
            return {"text/plain": str(error)}

    def __repr__(self) -> str:
        return "<Drawing>"


def draw(fst: Fst, arcs: int = ARCS) -> Drawing:
    """Return a drawing of any transducer. Its cheapest path is bold, and `arcs` more are shown."""
    if not isinstance(fst, Fst):
        raise InputError(f"draw takes a pynini.Fst, not {type(fst).__name__}")
    return drawing_of(strokes_of(fst), (), arcs)


def drawing_of(strokes: Sequence[Stroke], chosen: Sequence[Stroke], arcs: int) -> Drawing:
    if not 0 <= arcs <= _MOST_ARCS:
        raise InputError(f"a drawing has 0 to {_MOST_ARCS:,} arcs beside its path, not {arcs:,}")
    if order := state_order(strokes):
        kept, chosen = cheapest(strokes, order, chosen, arcs)
        which = "on the cheapest paths"
    else:
        near = {*strokes[: 3 * arcs], *chosen}
        kept = [each for each in strokes if each in near or each.target == END]
        which = "nearest to the start"
    shown, total = (sum(each.target != END for each in some) for some in (kept, strokes))
    note = f"Pruned for display: {shown:,} of {total:,} arcs, those {which}" * (shown < total)
    lines = ["digraph fst {", _STYLE, f"label={_quoted(note if strokes else 'No paths')};"]
    places, rows = _places(kept, order) if order else {}, defaultdict(list)
    for each in kept:
        rows[places.get(each.origin, (0, 0, 0))[0]].append(each)
    for row in sorted(rows):
        lines += _row(row, rows[row], places, {*chosen})
    if len(rows) > 1:
        starts = " -> ".join(f"r{row}" for row in sorted(rows))
        lines.append(f"{{rank=same; {starts} [style=invis, weight=0]}}")
    return Drawing("\n".join([*lines, "}\n"]))


def _places(strokes: Sequence[Stroke], order: Sequence[int]) -> Places:
    """Put each state as far along as its longest path has arcs, and fold that into rows."""
    ranks = {state: at for at, state in enumerate(order)}
    depths: dict[int, int] = defaultdict(int)
    widths: dict[int, float] = defaultdict(float)
    for each in sorted(strokes, key=lambda each: ranks[each.origin]):
        depth = depths[each.origin]
        if each.target != END:
            depths[each.target] = max(depths[each.target], depth + 1)
            widths[depth] = max(widths[depth], _GAP + _LETTER * max(map(len, _lines(each))))
    needed = [widths[depth] for depth in range(max(depths.values(), default=0))]
    # Graphviz aligns the rows, so a column is as wide as its widest label in any of them.
    fitting = (
        count
        for count in range(min(len(needed), _WIDTH // _GAP), 0, -1)
        if sum(max(needed[at::count]) for at in range(count)) <= _WIDTH
    )
    count, last = next(fitting, 1), max(0, len(needed) - 1)
    rows = {state: min(depth, last) // count for state, depth in depths.items()}
    return {state: (row, depths[state] - row * count, count) for state, row in rows.items()}


def _row(
    row: int, strokes: Sequence[Stroke], places: Places, chosen: Collection[Stroke]
) -> Iterator[str]:
    """Yield a row's statements. A state that goes on in a later row is dashed here."""
    finals = {each.origin: each.cost for each in strokes if each.target == END}
    entered, columns = {each.target for each in strokes}, {}
    yield f"r{row} [shape=point, width=0.01, style=invis];"
    for state in dict.fromkeys(state for each in strokes for state in each[:2] if state != END):
        own, column, count = places.get(state, (0, 0, 0))
        columns[state] = count if own > row else column
        look = ", style=dashed" if own > row else ""
        if state in finals:
            look = f", peripheries=2, xlabel={_quoted(_cost(finals[state]))}"
        yield f'r{row}s{state} [label="{state}"{look}];'
        if state not in entered or (not row and state == strokes[0].origin):
            look = f'color="#777777", style={"dashed" if row else "solid"}, minlen={column + 1}'
            look += ", weight=8" if not row or state in {each.origin for each in chosen} else ""
            yield f"r{row} -> r{row}s{state} [{look}];"
    bundles = defaultdict(list)
    for each in strokes:
        if each.target != END:
            bundles[each.origin, each.target, each.kind, each in chosen].append(each)
    for number, ((origin, target, kind, is_chosen), bundle) in enumerate(bundles.items()):
        shade = colour(kind) if kind else "#000000" if is_chosen else "#555555"
        stroke = f'color="{shade}", fontcolor="{shade}"'
        stroke += ', penwidth=2.4, fontname="Helvetica-Bold"' if is_chosen else ""
        look, name = f"label={_quoted(*_label(bundle))}, {stroke}", f"r{row}s{origin}"
        if origin == target:
            # Graphviz draws loops through each other's labels, so each goes by way of a box.
            yield f"loop{number} [shape=box, fixedsize=false, height=0, fontsize=12, {look}];"
            yield f"{name} -> loop{number} [dir=both, minlen=6, headport=w, {stroke}];"
        else:
            length = f"minlen={max(1, columns[target] - columns[origin])}"
            yield f"{name} -> r{row}s{target} [{length}, weight={1 + 7 * is_chosen}, {look}];"


def _label(bundle: Sequence[Stroke]) -> list[str]:
    if len(bundle) == 1 and bundle[0].origin != bundle[0].target:
        return _lines(bundle[0])
    if any(each.cost or each.kind for each in bundle):
        return [" ".join(_lines(each)) for each in bundle]
    # A no-break space keeps each entry on one line.
    entries = (" ".join(_lines(each)).replace(" ", "\xa0") for each in bundle)
    lines = textwrap.wrap(
        "\xa0| ".join(entries), 48, break_long_words=False, break_on_hyphens=False
    )
    return [line.replace("\xa0", " ") for line in lines]


def _lines(stroke: Stroke) -> list[str]:
    read, written = (" ".join(side) or "ε" for side in (stroke.read, stroke.written))
    read = "<corr>" if stroke.kind and read == written == "ε" else read
    words = [read] if read == written else [f"{read} → {written}"]
    if read != written and len(words[0]) > 13:
        words = [f"{read} →", written]
    below = f"{stroke.kind} {_cost(stroke.cost)}".strip()
    return [line if len(line) < 64 else line[:60] + "…" for line in (*words, below) if line]


def _cost(cost: float) -> str:
    return f"{cost:.1f}".replace("-", "−") if abs(cost) >= 0.05 else ""


def _quoted(*lines: str) -> str:
    """Graphviz gives a meaning to backslashes and to entities, and XML has no control codes."""
    shown = (re.sub(r"[\x00-\x1f\ufffe\uffff]", "\ufffd", line) for line in lines)
    escaped = (s.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for s in shown)
    return '"' + "\\n".join(escaped) + '"'
