"""A CKY parser that does all rules, starts and like-length sentences in one array operation."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fstgec.candidates.lexicon import Lexicon
from fstgec.detect.emissions import Emissions
from fstgec.detect.grammar import ROOT, Counts, as_read, label_of
from fstgec.formats.trees import Tree

_GLUE, _GLUING = "@glue", 1e-6
"""Any phrases can be strung together at this probability each, so every sentence has a parse."""
_CELLS = 2500
"""Spans in a batch, which so stays in the cache."""

type _Scores = NDArray[np.float32]
type _Item = tuple[bool, int, int, int]
"""Whether a unary rule may still apply, a symbol, and its span's start and length."""
type _Choice = tuple[float, float, tuple[str, ...], tuple[_Item, ...]]
"""A way to expand an item: its score, that of its rule, the symbols it adds, and its children."""


class Parse(NamedTuple):
    """`score` is the natural log-probability, of which `words` is the terminal rules' share."""

    tree: Tree
    score: float
    words: float


class _Rules(NamedTuple):
    """Rules sorted by parent. Symbol `n` has those from `starts[n]` to `starts[n + 1]`."""

    names: list[list[str]]
    parents: NDArray[np.intp]
    lefts: NDArray[np.intp]
    rights: NDArray[np.intp]
    scores: _Scores
    starts: NDArray[np.intp]

    def raise_to(self, chart: _Scores, live: NDArray[np.intp], scores: _Scores) -> None:
        """Enter for each parent the best of the `live` rules' scores, if that is better."""
        parents, firsts = np.unique(self.parents[live], return_index=True)
        best = (
            np.maximum.reduceat(scores + self.scores[live, None], firsts) if len(live) else scores
        )
        chart[parents] = np.maximum(chart[parents], best.reshape(-1, *chart.shape[1:]))


class Parser:
    def __init__(self, counts: Counts, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        tags = sorted({rule.split(" ")[0] for rule in counts.words})
        totals: Counter[str] = Counter()
        for rule, count in (counts.binary + counts.unary).items():
            totals[rule.split(" ")[0]] += count
        binary, unary = ({r: n / totals[r.split(" ")[0]] for r, n in c.items()} for c in counts[:2])
        self._symbols = [*dict.fromkeys([*tags, ROOT, _GLUE, *totals])]
        for part in (each for each in self._symbols if each[0] != "@" and each != ROOT):
            binary[f"{_GLUE} {part} {_GLUE}"] = unary[f"{_GLUE} {part}"] = _GLUING
            unary.setdefault(f"{ROOT} {part}", _GLUING)
        unary[f"{ROOT} {_GLUE}"] = _GLUING
        self._numbers = {symbol: number for number, symbol in enumerate(self._symbols)}
        self._binary, self._unary = self._rules(binary), self._rules(unary)
        self._emissions, self._tags = Emissions(counts.words, tags, lexicon), len(tags)

    def _rules(self, shares: dict[str, float]) -> _Rules:
        names = sorted(
            (rule.split(" ") for rule in shares), key=lambda rule: self._numbers[rule[0]]
        )
        columns = [np.array([self._numbers[rule[at]] for rule in names]) for at in (0, 1, -1)]
        scores = np.log([shares[" ".join(rule)] for rule in names]).astype(np.float32)
        starts = columns[0].searchsorted(np.arange(len(self._symbols) + 1))
        return _Rules(names, columns[0], columns[1], columns[2], scores, starts)

    def unigram(self, words: Sequence[str]) -> float:
        """Return the log-probability of words that are drawn one by one."""
        return sum(map(self._emissions.unigram, as_read(words, self._lexicon)))

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[list[Parse]]:
        """Return each sentence's two likeliest derivations. No sentence may be empty."""
        by_length, found = defaultdict(list), {}
        for number, words in enumerate(sentences):
            by_length[len(words)].append(number)
        for length, numbers in by_length.items():
            for batch in batched(numbers, 1 + 2 * _CELLS // length**2, strict=False):
                charts = self._charts([as_read(sentences[at], self._lexicon) for at in batch])
                for row, at in enumerate(batch):
                    own = [[cells[:, row] for cells in chart] for chart in charts]
                    found[at] = self._best_two(own, sentences[at])
        return [found[at] for at in range(len(sentences))]

    def _charts(self, sentences: Sequence[Sequence[str]]) -> tuple[list[_Scores], list[_Scores]]:
        """Return the scores before and after a unary rule: by length, symbol, row and start."""
        count, size, rules = len(sentences), len(sentences[0]), self._binary
        lows, tops = ([np.zeros([0, count], np.float32)] for _ in range(2))
        alive: list[tuple[NDArray[np.bool], NDArray[np.bool]]] = []
        for length in range(1, size + 1):
            starts = size - length + 1
            low = np.full((len(self._symbols), count, starts), -np.inf, np.float32)
            if length == 1:
                scores = [[self._emissions.scores(word) for word in words] for words in sentences]
                low[: self._tags] = np.array(scores).transpose(2, 0, 1)
            else:
                best = np.full((len(rules.names), count * starts), -np.inf, np.float32)
                for split in range(1, length):
                    live = np.flatnonzero(alive[split - 1][0] & alive[length - split - 1][1])
                    both = np.ascontiguousarray(tops[split][..., :starts]).take(
                        rules.lefts[live], 0
                    )
                    both += np.ascontiguousarray(tops[length - split][..., split:]).take(
                        rules.rights[live], 0
                    )
                    best[live] = np.maximum(best[live], both.reshape(len(live), count * starts))
                live = np.flatnonzero(best.max(1) > -np.inf)
                rules.raise_to(low, live, best[live])
            top, every = low.copy(), np.arange(len(self._unary.names))
            self._unary.raise_to(top, every, low[self._unary.rights].reshape(len(every), -1))
            is_alive = top.reshape(len(top), -1).max(1) > -np.inf
            lows.append(low)
            tops.append(top)
            alive.append((is_alive[rules.lefts], is_alive[rules.rights]))
        return lows, tops

    def _best_two(self, charts: Sequence[Sequence[_Scores]], words: Sequence[str]) -> list[Parse]:
        """The runner-up is the best derivation with a second choice at exactly one item."""
        choices: dict[_Item, list[_Choice]] = {}

        def derivation(detour: _Item | None) -> Parse:
            steps, emitted = [], []

            def trees(item: _Item) -> list[Tree]:
                if item not in choices:
                    choices[item] = [*self._choices(charts, item)]
                _, own, added, children = choices[item][item == detour]
                if not children:
                    emitted.append(own)
                    return [Tree(label_of(added[0]), (), words[item[2]])]
                steps.append(own)
                below = [tree for child in children for tree in trees(child)]
                for symbol in reversed(added):
                    below = below if symbol[0] == "@" else [Tree(label_of(symbol), (*below,))]
                return below

            (tree,) = trees((True, self._numbers[ROOT], 0, len(words)))
            return Parse(tree, sum(steps) + sum(emitted), sum(emitted))

        best = derivation(None)
        gaps = {item: two[0][0] - two[1][0] for item, two in choices.items() if two[1:]}
        return [best, derivation(min(gaps, key=gaps.__getitem__))] if gaps else [best]

    def _choices(self, charts: Sequence[Sequence[_Scores]], item: _Item) -> Iterator[_Choice]:
        """Yield the two best ways to expand an item."""
        (lows, tops), (is_top, symbol, start, length) = charts, item
        rules = self._unary if is_top else self._binary
        own, kept = slice(*rules.starts[symbol : symbol + 2]), float(lows[length][symbol, start])
        if is_top:
            scores = np.append(lows[length][rules.rights[own], start] + rules.scores[own], kept)
        elif length == 1:
            yield kept, kept, (self._symbols[symbol],), ()
            return
        else:
            lefts, rights = rules.lefts[own], rules.rights[own]
            rows = [
                tops[k][lefts, start] + tops[length - k][rights, start + k]
                for k in range(1, length)
            ]
            scores = (np.array(rows) + rules.scores[own]).ravel()
        count = own.stop - own.start
        for at in np.argsort(-scores, kind="stable")[:2].tolist():
            if (score := float(scores[at])) == -np.inf:
                return
            if is_top and at == count:
                yield score, 0.0, (), ((False, symbol, start, length),)
                continue
            split, rule = at // count + 1, own.start + at % count
            left, right, cost = (
                int(rules.lefts[rule]),
                int(rules.rights[rule]),
                float(rules.scores[rule]),
            )
            if is_top:
                yield score, cost, (*rules.names[rule][:-1],), ((False, right, start, length),)
            else:
                parts = (True, left, start, split), (True, right, start + split, length - split)
                yield score, cost, (rules.names[rule][0],), parts
