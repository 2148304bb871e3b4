"""The chart: for each span, the best ways to rewrite it, found by cube pruning (Chiang 2007)."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from fstgec.formats.grammars import END, START, Rule, gap_label, word_of
from fstgec.smt.clean import Words
from fstgec.smt.features import operations
from fstgec.smt.model import Model
from fstgec.smt.morphology import Morphology, Split
from fstgec.smt.patterns import STEM, Filler, Trie
from fstgec.text.diff import Span

POPS = 24
"""The most derivations tried in one cell."""
MAX_COST = 16.0
"""No derivation is tried that the language models would have to favour by more than this."""
MARGIN = 4.0
"""An item is kept if it is estimated to cost at most this much more than no change."""
_BOUNDARY = ""

type Features = Mapping[str, float]


class Item(NamedTuple):
    """A rewritten span. `cost` is that of its features; `estimate` adds the language models'."""

    estimate: float
    cost: float
    words: Words
    features: tuple[Features, ...]


class _Option(NamedTuple):
    """A rule ready for use. A target is a word, or the index of a gap with a suffix if a stem."""

    cost: float
    target: tuple[str | tuple[int, str], ...]
    features: Features


class ChartParser:
    """Applies a model's rules. Any span may also be copied, which is free."""

    def __init__(self, model: Model, morphology: Morphology) -> None:
        self._weights, self._joining, self._morphology = model.weights, model.joining, morphology
        self._trie: Trie[Rule] = Trie()
        for rule in model.rules:
            if rule.source != rule.target:
                self._trie.add(rule.source, rule)
        self._options = cache(self._compile)

    def parse(self, words: Words, lm_change: Callable[[Span], float]) -> dict[Span, Item]:
        """Return the changes worth making, without their context, each with its best item."""
        padded = (_BOUNDARY, *words, _BOUNDARY)
        matches = defaultdict(list)
        for start, end, node, fillers in self._trie.matches(words, self._morphology):
            matches[end - start, start].append((self._options(node), fillers))
        cells: dict[tuple[int, int], list[Item]] = {}
        changes: dict[Span, Item] = {}
        for width, start in sorted(matches):
            end = start + width
            cell = self._fill(padded, start, end, matches[width, start], cells, lm_change)
            for change, item in cell.items():
                if change not in changes or item.cost < changes[change].cost:
                    changes[change] = item
            # Inside a gap, a change that does not pay for itself would only crowd out others.
            if better := [item for item in cell.values() if item.estimate < 0]:
                better.sort(key=lambda item: item.estimate)
                cells[start, end] = [*better, Item(0.0, 0.0, padded[start:end], ())]
        return changes

    def _fill(
        self,
        padded: Words,
        start: int,
        end: int,
        matches: Sequence[tuple[list[_Option], tuple[Filler, ...]]],
        cells: Mapping[tuple[int, int], list[Item]],
        lm_change: Callable[[Span], float],
    ) -> dict[Span, Item]:
        """Search one cube for each match, whose axes are its rules and the items of its gaps."""
        cubes, queue = [], []
        for index, (options, fillers) in enumerate(matches):
            axes = [
                _STEM_AXIS
                if isinstance(filler, Split)
                else cells.get(filler) or [Item(0.0, 0.0, padded[filler[0] : filler[1]], ())]
                for filler in fillers
            ]
            cubes.append((options, fillers, axes))
            corner = options[0].cost + sum(axis[0].estimate for axis in axes)
            queue.append((corner, index, 0, (0,) * len(axes)))
        heapq.heapify(queue)
        seen = set()
        cell: dict[Span, Item] = {}
        for _ in range(POPS):
            if not queue or queue[0][0] > MAX_COST:
                break
            priority, index, rank, places = heapq.heappop(queue)
            options, fillers, axes = cubes[index]
            parts = [axis[place] for axis, place in zip(axes, places, strict=True)]
            written, cost, features = self._apply(options[rank], fillers, parts)
            if written is not None and (change := _trimmed(padded, start, end, written)):
                estimate = cost + lm_change(change)
                if estimate <= MARGIN and (change not in cell or cost < cell[change].cost):
                    cell[change] = Item(estimate, cost, written, features)
            steps = []
            if rank + 1 < len(options):
                steps.append((options[rank + 1].cost - options[rank].cost, rank + 1, places))
            for gap, place in enumerate(places):
                if place + 1 < len(axes[gap]):
                    rise = axes[gap][place + 1].estimate - parts[gap].estimate
                    steps.append((rise, rank, (*places[:gap], place + 1, *places[gap + 1 :])))
            for rise, rank, places in steps:
                if (index, rank, places) not in seen:
                    seen.add((index, rank, places))
                    heapq.heappush(queue, (priority + rise, index, rank, places))
        return cell

    def _apply(
        self, option: _Option, fillers: Sequence[Filler], parts: Sequence[Item]
    ) -> tuple[Words | None, float, tuple[Features, ...]]:
        """Return a derivation's words, cost and features. No words: a stem lacks the suffix."""
        words: list[str] = []
        cost = option.cost
        features: tuple[Features, ...] = (option.features,)
        for symbol in option.target:
            if isinstance(symbol, str):
                words.append(symbol)
                continue
            gap, suffix = symbol
            if not isinstance(split := fillers[gap], Split):
                words += parts[gap].words
                cost += parts[gap].cost
                features += parts[gap].features
            elif suffix not in split.forms:
                return None, cost, features
            else:
                words.append(split.forms[suffix])
                if suffix != split.suffix:
                    frequency = self._morphology.lexicon.log_frequency
                    rise = frequency(words[-1]) - frequency(split.forms[split.suffix])
                    cost += self._weights.get("frequency", 0.0) * rise
                    features += ({"frequency": rise},)
        return tuple(words), cost, features

    def _compile(self, node: Trie[Rule]) -> list[_Option]:
        options = []
        for rule in node.values:
            features = {**operations(rule, self._morphology), **self._joining}
            for name, value in rule.features.items():
                features[name] = features.get(name, 0.0) + value
            cost = sum(self._weights.get(name, 0.0) * value for name, value in features.items())
            options.append(_Option(cost, _target(rule), features))
        return sorted(options, key=lambda option: option.cost)


_STEM_AXIS = [Item(0.0, 0.0, (), ())]


def _target(rule: Rule) -> tuple[str | tuple[int, str], ...]:
    gaps = [*filter(gap_label, rule.source)]
    target: list[str | tuple[int, str]] = []
    symbols = iter(rule.target)
    for symbol in symbols:
        if label := gap_label(symbol):
            target.append((gaps.index(symbol), next(symbols) if label == STEM else ""))
        else:
            target.append(_BOUNDARY if symbol in (START, END) else word_of(symbol))
    return tuple(target)


def _trimmed(padded: Words, start: int, end: int, words: Words) -> Span | None:
    """Return the part of a span that changes, in places of the sentence without its boundaries."""
    left, right = 0, len(words)
    while start < end and left < right and padded[start] == words[left]:
        start, left = start + 1, left + 1
    while start < end and left < right and padded[end - 1] == words[right - 1]:
        end, right = end - 1, right - 1
    words = words[left:right]
    if (start == end and not words) or not start or end == len(padded) or _BOUNDARY in words:
        return None
    return Span(start - 1, end - 1, words)
