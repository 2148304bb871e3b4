"""Word alignment: identical words are anchors, and IBM model 1 links what lies between them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fstgec.smt.clean import Corpus, Words
from fstgec.text.diff import differences, likeness, split_run

type Link = tuple[int, int]
type Table = dict[str, dict[str, float]]
"""P(target word | source word), as `table[source][target]`. `NULL` is no word, on either side."""

NULL = ""
_ROUNDS = 5
_MAX_MOVE = 6
_MIN_LINK = 0.05


class _Run(NamedTuple):
    """The places of the words that stand between two anchors."""

    old: list[int]
    new: list[int]


class Aligner:
    """Trained on a corpus. `table` is its word translation table, kept words included."""

    def __init__(self, corpus: Corpus) -> None:
        self._changes = _model_one(
            ([source[at] for at in run.old], [target[at] for at in run.new])
            for source, target in corpus.changed
            for run in _anchor(source, target)[1]
        )
        counts = Counter((word, word) for words in corpus.unchanged for word in words)
        for source, target in corpus.changed:
            counts.update(word_pairs(source, target, self.align(source, target)))
        self.table = _normalised(counts.items())
        # A word is inserted at one of the places where it could have been, not given an insertion.
        share = sum(count for (old, _), count in counts.items() if not old) / (counts.total() or 1)
        self.table[NULL] = {word: share * p for word, p in self.table.get(NULL, {}).items()}

    def align(self, source: Words, target: Words) -> list[Link]:
        """Return the links between places in the source and in the target, in order."""
        links, runs = _anchor(source, target)
        for run in runs:
            scored = [
                (self._affinity(source[i], target[j]), i, j) for i in run.old for j in run.new
            ]
            olds, news = set(run.old), set(run.new)
            for score, i, j in sorted(scored, reverse=True):
                if i in olds and j in news and (score >= _MIN_LINK or len(scored) == 1):
                    links.append((i, j))
                    olds.remove(i)
                    news.remove(j)
        return sorted(links)

    def _affinity(self, old: str, new: str) -> float:
        if old[0].isalnum() != new[0].isalnum():
            return 0.0
        # Model 1 lets a rare word collect its neighbours' translations. Spelling breaks the tie.
        return self._changes.get(old, {}).get(new, 0.0) * (0.3 + 4 * likeness(old, new) ** 2)


def word_pairs(source: Words, target: Words, links: Sequence[Link]) -> Iterator[tuple[str, str]]:
    """Yield the linked words, and each word that has no link with `NULL`."""
    olds, news = {i for i, _ in links}, {j for _, j in links}
    yield from ((source[i], target[j]) for i, j in links)
    yield from ((word, NULL) for i, word in enumerate(source) if i not in olds)
    yield from ((NULL, word) for j, word in enumerate(target) if j not in news)


def _anchor(source: Words, target: Words) -> tuple[list[Link], list[_Run]]:
    """Link the words that are kept, moved, merged or split, and return the runs of other words."""
    links: list[Link] = []
    runs = []
    at = shift = 0
    changes = differences(source, target)
    for run in changes:
        links += [(i, i + shift) for i in range(at, run.start)]
        left = run.start + shift
        runs.append(_Run([*range(run.start, run.end)], [*range(left, left + len(run.words))]))
        for start, end, words in split_run(source, run):
            if (end - start) * len(words) == 2:
                places = range(start + shift, start + shift + len(words))
                links += [(i, j) for i in range(start, end) for j in places]
            shift += len(words) - (end - start)
        at = run.end
    links += [(i, i + shift) for i in range(at, len(source))]
    olds = {*range(len(source))} - {i for i, _ in links}
    news = {*range(len(target))} - {j for _, j in links}
    moves = (
        (abs(i - other.start), i, j)
        for other, written in zip(changes, runs, strict=True)
        for j in written.new
        for i in olds
        if source[i].lower() == target[j].lower() and source[i].isalnum()
    )
    for distance, i, j in sorted(moves):
        if distance <= _MAX_MOVE and i in olds and j in news:
            links.append((i, j))
            olds.remove(i)
            news.remove(j)
    return links, [
        _Run([i for i in run.old if i in olds], [j for j in run.new if j in news]) for run in runs
    ]


def _model_one(passages: Iterable[tuple[list[str], list[str]]]) -> Table:
    """Return IBM model 1's table, by expectation maximisation."""
    seen = Counter(((NULL, *old), (*new,) or (NULL,)) for old, new in passages if old or new)
    table: Table = defaultdict(lambda: defaultdict(lambda: 1.0))
    for _ in range(_ROUNDS):
        expected: dict[tuple[str, str], float] = defaultdict(float)
        for (olds, news), count in seen.items():
            for new in news:
                shares = [table[old][new] for old in olds]
                scale = count / sum(shares)
                for old, share in zip(olds, shares, strict=True):
                    expected[old, new] += scale * share
        table = _normalised(expected.items())
    return table


def _normalised(counts: Iterable[tuple[tuple[str, str], float]]) -> Table:
    table: Table = {}
    for (old, new), count in counts:
        table.setdefault(old, {})[new] = count
    for row in table.values():
        total = sum(row.values())
        for new in row:
            row[new] /= total
    return table
