"""Results as HTML, for notebooks. Styles are inline, as viewers drop style sheets."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fstgec.results import Correction, Hypothesis

_PALETTE = "#c62828 #1565c0 #2e7d32 #8e24aa #b35900 #00838f #ad1457 #5d4037 #3949ab #6b6b00".split()
_COMMONEST = (
    "spelling agreement determiner preposition noun-number verb-form tense punctuation smt capital"
).split()


def colour(kind: str) -> str:
    """Return a kind's colour, which is the same in every drawing."""
    number = _COMMONEST.index(kind) if kind in _COMMONEST else zlib.crc32(kind.encode())
    return _PALETTE[number % len(_PALETTE)]


def inline_diff(correction: Correction, start: int = 0) -> str:
    """Return a text with its edits marked. The text began at `start` in the input."""
    parts, at, shift = [], 0, -start
    for edit in correction.edits:
        parts.append(escape(correction.text[at : edit.start + shift]))
        about = escape(f"{edit.kind}, {edit.confidence:.0%}: {edit.reason}")
        for tag, text, back in ("del", edit.original, "#fdd"), ("ins", edit.replacement, "#dfd"):
            if text:
                style = f"color:{colour(edit.kind)};background:{back}"
                parts.append(f'<{tag} title="{about}" style="{style}">{escape(text)}</{tag}>')
        shift += len(edit.replacement) - len(edit.original)
        at = edit.end + shift
    parts.append(escape(correction.text[at:]))
    return unprocessed(f'<span style="white-space:pre-wrap">{"".join(parts)}</span>')


def unprocessed(markup: str) -> str:
    """Keep Jupyter from typesetting what stands between two dollar signs."""
    markup = markup.replace("$", "<span>$</span>")
    return f'<div class="tex2jax_ignore mathjax_ignore" style="text-align:left">{markup}</div>'


def table(header: Sequence[str], rows: Iterable[tuple[str, Sequence[float]]]) -> str:
    """Return rows of markup and numbers."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(
        f"<tr><td>{first}</td>{''.join(f'<td>{value:.2f}</td>' for value in values)}</tr>"
        for first, values in rows
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def feature_table(hypotheses: Sequence[Hypothesis]) -> str:
    names = [*dict.fromkeys(name for each in hypotheses for name in each.features)]
    rows = (
        (each._repr_html_(), [each.cost, *(each.features.get(name, 0.0) for name in names)])
        for each in hypotheses
    )
    return table(["", "cost", *names], rows)
