"""Several systems' outputs as one graph, with their votes as features."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fstgec.candidates.candidate import SYSTEM
from fstgec.candidates.screen import Screen
from fstgec.fst.graph import Graph
from fstgec.text.diff import Span, differences, phrase_edits
from fstgec.text.spacing import plain
from fstgec.text.tokens import token_form

_PER_WORD = 4
_PER_RUN = 6
"""Changes that leave no space between words multiply their alternatives in T."""


def vote_graph(source: Sequence[str], outputs: Sequence[Sequence[str]], screen: Screen) -> Graph:
    """Return a graph whose paths take any systems' edits that do not overlap.

    An edit is a whole run of change, so each was made as it stands by some system.
    """
    voters: defaultdict[Span, list[int]] = defaultdict(list)
    old = [*map(plain, source)]
    # An empty line is a system that failed, and not one that deletes the sentence.
    said = [[*map(plain, output)] or old for output in outputs]
    small = [{*phrase_edits(old, output)} for output in said]
    for system, output in enumerate(said):
        for edit in differences(old, output):
            voters[edit].append(system)
    graph, candidate = Graph(is_open=False), screen.outside(source, SYSTEM)
    for at in range(len(source) + 1):
        before, after = graph.add_node(at), graph.add_node(at)
        graph.keep[before] = graph.keep[after] = after + 1 if at < len(source) else None
    graph.finals.update((before, after))
    for edit in _likeliest(voters):
        start, end, new = edit.start, edit.end, tuple(_sided(edit.words))
        rivals = {n for other, its in voters.items() if _clash(edit, other) for n in its}
        changed = "".join((*source[start:end], *new))
        parts = {part for part in small[voters[edit][0]] if start <= part.start <= part.end <= end}
        partial = {n for n, its in enumerate(small) if parts and parts <= its} - {*voters[edit]}
        features = (
            ("partial-votes", len(partial)),
            ("votes", 2.0 * len(voters[edit]) - len(outputs)),
            ("rival-votes", len(rivals - partial - {*voters[edit]})),
            (f"{SYSTEM}-deletion", float(not new)),
            (f"{SYSTEM}-insertion", float(start == end)),
            (f"{SYSTEM}-punctuation", float(not any(map(str.isalnum, changed)))),
            *((f"{SYSTEM}-{system + 1}", 1.0) for system in voters[edit]),
        )
        for node in (2 * start,) if start == end else (2 * start, 2 * start + 1):
            graph.branches[node].append((len(graph.edits), 2 * end + (start == end)))
        graph.edits.append(candidate(Span(start, end, new), features))
    return graph


def _sided(words: Sequence[str]) -> Iterator[str]:
    return (token_form(word) if word == "-" else word for word in words)


def _clash(one: Span, other: Span) -> bool:
    return one[:2] == other[:2] or (one.start < other.end and other.start < one.end)


def _likeliest(voters: dict[Span, list[int]]) -> list[Span]:
    """Return the edits in order, without the least voted where a place has too many."""
    kept: list[Span] = []
    for edit in sorted(voters, key=lambda edit: (-len(voters[edit]), edit)):
        near = [other for other in kept if abs(other.start - edit.start) < 8]
        rivals = sum(other[:2] == edit[:2] for other in near)
        clinging = sum(map(_clings, near)) if _clings(edit) else 0
        if rivals < _PER_WORD and clinging < _PER_RUN + len(voters[edit]):
            kept.append(edit)
    return sorted(kept)


def _clings(edit: Span) -> bool:
    return not edit.words or not (edit.words[0][0].isalnum() and edit.words[-1][0].isalnum())
