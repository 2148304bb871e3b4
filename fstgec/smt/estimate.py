"""From a corpus to a pruned grammar with its features."""

import math
from collections import Counter
from collections.abc import Iterable

from fstgec.formats.grammars import Rule, Side
from fstgec.progress import progress
from fstgec.smt.align import Aligner, word_pairs
from fstgec.smt.clean import Corpus, Words
from fstgec.smt.extract import Sides, cores, in_context
from fstgec.smt.morphology import Morphology
from fstgec.smt.patterns import PHRASE, Trie

MAX_RULES = 70_000
_DISCOUNT = 0.75
"""Taken from each rule's count: what was seen once is mostly chance."""
_PRIOR = 4.0
"""How many matches a rule needs before its own counts outweigh those of its core."""
_MIN_LIFT = 1.3
"""Context must make a change this much likelier. Otherwise the bare core does as well."""
_MIN_PROBABILITY = 3e-4


def estimate(corpus: Corpus, morphology: Morphology, max_rules: int = MAX_RULES) -> list[Rule]:
    """Return the most useful rules of a corpus, in alphabetical order."""
    aligner = Aligner(corpus)
    lexical: dict[Sides, float] = {}
    found = []
    for source, target in progress(corpus.changed, "Aligning"):
        links = aligner.align(source, target)
        for core in cores(source, target, links, morphology):
            found.append((core, source))
            start, end, left, right = core.box
            inside = [(i - start, j - left) for i, j in links if start <= i < end]
            pairs = word_pairs(source[start:end], target[left:right], inside)
            cost = -sum(math.log(aligner.table[old][new]) for old, new in pairs if old != new)
            lexical[core.sides] = lexical.get(core.sides, 0.0) + cost
    core_counts = Counter(core.sides for core, _ in found)

    counts: Counter[Sides] = Counter()
    core_of: dict[Sides, Sides] = {}
    for core, source in progress(found, "Extracting"):
        for sides in in_context(core, source, morphology, wide=core_counts[core.sides] > 1):
            counts[sides] += 1
            core_of.setdefault(sides, core.sides)
    # A rule seen once is worth its room only if it is short and bare, like a misspelling's.
    roomy = len(counts) <= max_rules
    candidates = [
        sides
        for sides, count in counts.items()
        if roomy or count > 1 or (sides == core_of[sides] and len(sides[0]) <= 2)
    ]

    wanted = [*candidates, *{core_of[sides] for sides in candidates}]
    sources, targets = (
        _count_matches(
            {sides[side] for sides in wanted},
            [pair[side] for pair in corpus.changed] + corpus.unchanged,
            morphology,
        )
        for side in (0, 1)
    )

    def probabilities(sides: Sides, side: int) -> tuple[float, float]:
        """Return how often a match of one side is this change, for the rule and for its core."""
        matches, core, count = (sources, targets)[side], core_of[sides], counts[sides]
        seen = core_counts[core]
        prior = (seen - _DISCOUNT) / (max(seen, matches[core[side]]) + _PRIOR)
        if sides == core:
            return prior, prior
        total = max(count, matches[sides[side]])
        return (count - _DISCOUNT + _PRIOR * prior) / (total + _PRIOR), prior

    ranked = []
    for sides in candidates:
        (direct, prior), bare = probabilities(sides, 0), core_of[sides]
        if direct >= _MIN_PROBABILITY and (sides == bare or direct >= _MIN_LIFT * prior):
            costs = {
                "direct": -math.log(direct),
                "inverse": -math.log(probabilities(sides, 1)[0]),
                "core": -math.log(prior),
                "lexical": lexical[bare] / core_counts[bare],
                "rarity": 1 / counts[sides],
            }
            rule = Rule(PHRASE, *sides, {name: round(cost, 1) for name, cost in costs.items()})
            ranked.append((-(counts[sides] - _DISCOUNT) * math.sqrt(direct), sides, rule))
    return sorted(rule for _, _, rule in sorted(ranked)[:max_rules])


def _count_matches(
    sides: Iterable[Side], sentences: list[Words], morphology: Morphology
) -> Counter[Side]:
    trie: Trie[Side] = Trie()
    for side in sides:
        trie.add(side, side)
    nodes: Counter[Trie[Side]] = Counter()
    for words in progress(sentences, "Counting"):
        nodes.update([match[2] for match in trie.matches(words, morphology)])
    return Counter({side: count for node, count in nodes.items() for side in node.values})
