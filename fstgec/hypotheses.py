"""From paths to results: edits with their confidence, and n-best lists."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from pynini import Fst

from fstgec.candidates.candidate import OUTSIDE, apply_candidates
from fstgec.config import ConfidenceSettings
from fstgec.decode.paths import Path, best_paths, lead
from fstgec.engine import Engine, Searched, Surcharge
from fstgec.text.rewrite import Change

CLEAR_LEAD = 12.0
"""A rival further behind than this is usually pruned, so a longer lead says nothing more."""
_PATHS_PER_WORDING = 20


class Option(NamedTuple):
    """One wording of a sentence."""

    words: tuple[str, ...]
    changes: Sequence[Change]
    cost: float
    features: Mapping[str, float]


def edit_lead(searched: Searched, surcharge: Surcharge, path: Path, edit: int) -> float:
    """Return a path's lead over the best that does not make this change, by any candidate."""
    change = searched.candidates[edit][:3]
    same = {number for number, each in enumerate(searched.candidates) if each[:3] == change}
    return min(CLEAR_LEAD, lead(searched.lattice, searched.surcharges(surcharge), path, same))


def changes(
    searched: Searched, surcharge: Surcharge, path: Path, settings: ConfidenceSettings
) -> list[Change]:
    """Return a path's edits. Confidence rises with its lead over the best path without the edit."""
    found = []
    for edit in path.edits:
        nats = edit_lead(searched, surcharge, path, edit)
        confidence = (1 + math.tanh((settings.slope * nats + settings.offset) / 2)) / 2
        found.append(Change(*searched.candidates[edit][:4], confidence))
    return found


def wordings(
    searched: Searched, surcharge: Surcharge, count: int
) -> Iterator[tuple[tuple[str, ...], Path]]:
    """Yield up to `count` distinct wordings, each with its best path, best first."""
    seen: set[tuple[str, ...]] = set()
    paths = best_paths(searched.lattice, searched.surcharges(surcharge))
    for path in islice(paths, _PATHS_PER_WORDING * count):
        chosen = (searched.candidates[edit] for edit in path.edits)
        if (words := tuple(apply_candidates(searched.sentence.words, chosen))) not in seen:
            seen.add(words)
            yield words, path
            if len(seen) == count:
                return


def options(
    engine: Engine,
    searched: Searched,
    surcharge: Surcharge,
    count: int,
    settings: ConfidenceSettings,
) -> Iterator[Option]:
    """Yield up to `count` wordings with their edits and weighted features, best first."""
    for words, path in wordings(searched, surcharge, count):
        features = features_of(engine, searched, surcharge, path)
        yield Option(words, changes(searched, surcharge, path, settings), path.cost, features)


def features_of(
    engine: Engine, searched: Searched, surcharge: Surcharge, path: Path
) -> dict[str, float]:
    """Return a path's weighted features, which add up to its cost."""
    screen, surcharges = engine.screen, searched.surcharges(surcharge)
    chosen = [searched.candidates[edit] for edit in path.edits]
    penalties = [screen.prices.penalty(edit.kind) + edit.cost for edit in chosen]
    penalties += [surcharges[edit] for edit in path.edits]
    words = apply_candidates(searched.sentence.words, chosen)
    features = {
        "penalty": sum(penalties, 0.0),
        "ngram": screen.ngram_weight * screen.words.cost(words),
    }
    if searched.graph.edits:
        own = [(OUTSIDE, dict(edit.features).get(OUTSIDE, 0.0)) for edit in chosen]
        features["penalty"] -= (share := screen.prices.weigh((*own,)))
        features[OUTSIDE] = share + searched.graph.offset
    for number, (member, score) in enumerate(zip(engine.members, path.scores, strict=True)):
        features[f"neural{number}"] = member.weight * score
    if isinstance(engine.constraint, Fst):
        features["constraint"] = path.cost - sum(features.values())
    return features


def cheapest_choices(lists: Sequence[Sequence[Option]], count: int) -> list[list[Option]]:
    """Return the `count` cheapest ways to take one option from each sorted list."""
    # A choice is its extra cost and the lists in which it departs from the first option.
    best: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0.0, ())]
    for number, (first, *others) in enumerate(lists):
        departures = [
            (extra + option.cost - first.cost, (*departed, (number, rank)))
            for place, (extra, departed) in enumerate(best, 1)
            for rank, option in enumerate(others[: count // place], 1)
        ]
        best = heapq.nsmallest(count, best + departures)
    ranks = [dict(departed) for _, departed in best]
    return [[each[rank.get(number, 0)] for number, each in enumerate(lists)] for rank in ranks]
