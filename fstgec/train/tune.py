"""Fitting penalties and weights to dev sets.

The models run once, in a search wider than usual. Each round then reprices those lattices, adds
their n-best lists to a pool, and moves the weights to raise the pool's expected score.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from fnmatch import fnmatchcase
from itertools import groupby

import numpy as np
from scipy import optimize, sparse, special

from fstgec.candidates.candidate import Candidate
from fstgec.config import Table
from fstgec.corrector import Pipeline
from fstgec.decode.lattice import Lattice
from fstgec.decode.paths import Path, best_path, best_paths
from fstgec.engine import Searched, Surcharge
from fstgec.errors import InputError
from fstgec.files import join_lines
from fstgec.hypotheses import edit_lead
from fstgec.outside import Outside, Systems
from fstgec.progress import progress
from fstgec.results import apply_edits
from fstgec.surcharge import with_surcharges
from fstgec.text.rewrite import Change, Rewriter
from fstgec.train.devsets import DevSet, MaxMatchSet
from fstgec.train.risk import Pool, minimise_risk

type Key = tuple[str, str]
"""A weight's table and key in a config."""
type Weights = dict[Key, float]

NGRAM = "ngram", "weight"
SURCHARGES = ("document", "surcharge"), ("caution", "surcharge")
_WIDER, _NBEST, _TEMPERATURE = 1.5, 16, 0.5
_STIFFNESS = 10.0
"""Over the number of sentences, the points that moving an edit's cost one nat must earn."""
_MIN_EDITS_TO_CALIBRATE = 200


def current_weights(pipeline: Pipeline) -> Weights:
    config = pipeline.config
    return {
        NGRAM: config.ngram.weight,
        SURCHARGES[0]: config.document.surcharge,
        SURCHARGES[1]: config.caution.surcharge,
        **{("scorers", str(n)): member.weight for n, member in enumerate(pipeline.engine.members)},
        **{("penalties", kind): cost for kind, cost in config.penalties.items()},
        **{("features", name): weight for name, weight in config.features.items()},
    }


def _weighted(shortfall: Surcharge, weights: Weights) -> Surcharge:
    return Surcharge(
        *(part * weights[key] for part, key in zip(shortfall, SURCHARGES, strict=True))
    )


def _features(candidate: Candidate) -> Iterator[tuple[Key, float]]:
    yield ("penalties", candidate.kind), 1.0
    yield from ((("features", name), value) for name, value in candidate.features)


class Cache:
    """A dev set's searched lattices. Each arc's scores are the n-gram's and then the members'."""

    def __init__(self, pipeline: Pipeline, dev: DevSet, outside: Outside | None = None) -> None:
        self.dev, self._settings = dev, (pipeline.config.document, pipeline.config.caution)
        self.systems = len(outside.texts) if isinstance(outside, Systems) else 0
        self._text = join_lines(dev.sources)
        self._rewriter = Rewriter(self._text, tokenized=True)
        self._ends = np.cumsum([len(source) + 1 for source in dev.sources])
        # What was pruned can win under the new weights, so look as wide as is affordable.
        nats = _WIDER if pipeline.engine.members else 3 * _WIDER
        wide = Pipeline(pipeline.config, pipeline.engine.widened(nats))
        _, document = next(wide.search([wide.read(self._text, tokenized=True)], outside))
        weights, penalty = current_weights(pipeline), pipeline.engine.screen.prices.penalty
        self._models = [NGRAM, *(key for key in weights if key[0] == "scorers")]
        self.sentences: list[Searched] = []
        for searched, _ in progress(document, dev.name, len(dev.sources)):
            prices = [penalty(each.kind) + each.cost for each in searched.candidates]
            arcs = [[*outgoing] for outgoing in searched.lattice.arcs]
            for outgoing in arcs:
                for at, arc in enumerate(outgoing):
                    rest = arc.cost - sum(prices[edit] for edit in arc.edits)
                    rest -= sum(
                        weights[k] * s for k, s in zip(self._models[1:], arc.scores, strict=False)
                    )
                    ngram = rest / weights[NGRAM] if weights[NGRAM] else 0.0
                    outgoing[at] = arc._replace(scores=(ngram, *arc.scores))
            self.sentences.append(searched._replace(lattice=Lattice(arcs)))
        self._pool: list[dict[tuple[int, ...], tuple[Weights, Sequence[float]]]] = [
            {} for _ in self.sentences
        ]

    def repriced(self, weights: Weights) -> list[tuple[Searched, Surcharge]]:
        """Return the sentences under other weights, each with its surcharge per unit of weight."""
        models = [weights[key] for key in self._models]

        def reprice(searched: Searched) -> Searched:
            prices = [
                sum(weights.get(key, 0.0) * value for key, value in _features(candidate))
                for candidate in searched.candidates
            ]
            arcs = [
                [
                    arc._replace(
                        cost=sum([prices[edit] for edit in arc.edits])
                        + math.sumprod(models[: len(arc.scores)], arc.scores)
                    )
                    for arc in outgoing
                ]
                for outgoing in searched.lattice.arcs
            ]
            return searched._replace(lattice=Lattice(arcs))

        flat, cautious = (replace(each, surcharge=1.0) for each in self._settings)
        return list(with_surcharges(map(reprice, self.sentences), flat, cautious))

    def _line(self, searched: Searched) -> int:
        return int(self._ends.searchsorted(searched.sentence.tokens[0].start, "right"))

    def _wording(self, parts: Sequence[tuple[Searched, Sequence[int]]]) -> tuple[int, str]:
        """Return a line's number and its text with these edits of its sentences made."""
        line = self._line(parts[0][0])
        edits = [
            edit
            for searched, chosen in parts
            for edit in self._rewriter.edits(
                searched.sentence, [Change(*searched.candidates[n][:4], 0.0) for n in chosen]
            )
        ]
        end = int(self._ends[line]) - 1
        return line, apply_edits(self._text, edits, end - len(self.dev.sources[line]), end)

    def decisions(self, weights: Weights) -> Iterator[tuple[Searched, Surcharge, Path]]:
        for searched, shortfall in self.repriced(weights):
            surcharge = _weighted(shortfall, weights)
            path = best_path(searched.lattice, searched.surcharges(surcharge))
            yield searched, surcharge, path

    def outputs(self, weights: Weights) -> list[str]:
        lines = list(self.dev.sources)
        best = ((searched, path.edits) for searched, _, path in self.decisions(weights))
        for line, parts in groupby(best, lambda part: self._line(part[0])):
            lines[line] = self._wording(list(parts))[1]
        return lines

    def pool(self, weights: Weights, share: float) -> Pool:
        """Add the n-best lists under these weights to those so far, and return them all."""
        columns = {key: column for column, key in enumerate(weights)}
        counts: list[Sequence[float]] = []
        values, places, ends, starts = [], [], [0], []
        for known, (searched, shortfall) in zip(self._pool, self.repriced(weights), strict=True):
            surcharges = searched.surcharges(_weighted(shortfall, weights))
            for _, path in zip(
                range(_NBEST), best_paths(searched.lattice, surcharges), strict=False
            ):
                if path.edits not in known:
                    features: Weights = defaultdict(float)
                    features.update(zip(self._models, path.scores, strict=False))
                    for edit in path.edits:
                        for key, value in _features(searched.candidates[edit]):
                            features[key] += value
                    known[path.edits] = (
                        features,
                        self.dev.counts(*self._wording([(searched, path.edits)])),
                    )
            starts.append(len(counts))
            parts = Surcharge(flat=shortfall.flat), Surcharge(cautious=shortfall.cautious)
            dues = [*map(searched.surcharges, parts)]
            for edits, (features, statistics) in known.items():
                values += [*features.values(), *(sum(due[edit] for edit in edits) for due in dues)]
                places += [columns[key] for key in (*features, *SURCHARGES)]
                ends.append(len(values))
                counts.append(statistics)
        matrix = sparse.csr_array((values, places, ends), shape=(len(counts), len(columns)))
        return Pool(matrix, np.array(counts, float), np.array(starts), self.dev.from_counts, share)

    def verdicts(self, weights: Weights) -> Iterator[tuple[float, bool]]:
        """Yield each chosen edit's lead, and whether an annotator made it too."""
        if isinstance(dev := self.dev, MaxMatchSet):
            for searched, surcharge, path in self.decisions(weights):
                for edit in path.edits:
                    alone = dev.by_annotator(*self._wording([(searched, [edit])]))
                    nats = edit_lead(searched, surcharge, path, edit)
                    yield nats, any(counts.correct for counts in alone)


def fit(
    caches: Sequence[Cache],
    shares: Sequence[float],
    prior: Weights,
    rounds: int,
    report: Callable[[str], None],
    only: Sequence[str] = ("*",),
) -> Weights:
    """Return the weights of the round that scores best. Keys that match none of `only` stay."""
    candidates = [c for cache in caches for each in cache.sentences for c in each.candidates]
    squares: dict[Key, list[float]] = {}
    for key, value in (feature for candidate in candidates for feature in _features(candidate)):
        squares.setdefault(key, []).append(value**2)
    default = prior["penalties", "default"]
    prior = {key: default if key[0] == "penalties" else 0.0 for key in squares} | prior
    prior = {("features", f"system-{n + 1}"): 0.0 for n in range(caches[0].systems)} | prior
    prior = {key: weight for key, weight in prior.items() if weight < math.inf}
    if not any(_matches(key, only) for key in prior):
        raise InputError(f"no weight matches {', '.join(only)}")
    start = np.array([*prior.values()])
    # A weight is held by how far it moves a typical edit's cost, which for a model is about 4.
    spread = [np.mean(squares.get(key, [1.0 if key in SURCHARGES else 16.0])) for key in prior]
    stiffness = (
        _STIFFNESS * np.array(spread) / sum(len(cache.sentences) for cache in caches) ** 0.75
    )
    # Scaling all weights changes nothing, so the leading model's stays as it is.
    anchor = ("scorers", "0") if ("scorers", "0") in prior else NGRAM
    bounds = [
        (weight, weight)
        if key == anchor or (key in (NGRAM, *SURCHARGES) and not weight) or not _matches(key, only)
        else (-np.inf if key[0] in ("penalties", "features") else 0.01, np.inf)
        for key, weight in prior.items()
    ]
    weights, best = prior, (-math.inf, prior)
    for number in range(rounds + 1):
        scores = [cache.dev.score(cache.outputs(weights)) for cache in caches]
        named = (
            f"{c.dev.name} {c.dev.metric} {s:.2f}" for c, s in zip(caches, scores, strict=True)
        )
        report(f"round {number}: {', '.join(named)}")
        best = max(best, (math.sumprod(scores, shares), weights), key=lambda pair: pair[0])
        if number < rounds:
            pools = [
                cache.pool(weights, share) for cache, share in zip(caches, shares, strict=True)
            ]
            last = np.array([*weights.values()])
            found = minimise_risk(pools, last, start, stiffness, bounds, _TEMPERATURE)
            weights = dict(zip(prior, found.round(3).tolist(), strict=True))
    return best[1]


def _matches(key: Key, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(".".join(key), pattern) for pattern in patterns)


def calibrate(caches: Sequence[Cache], weights: Weights) -> Table:
    """Return the logistic curve from an edit's lead to its precision, given enough M2 edits."""
    verdicts = [verdict for cache in caches for verdict in cache.verdicts(weights)]
    if len(verdicts) < _MIN_EDITS_TO_CALIBRATE:
        return {}
    leads, right = np.array(verdicts, float).T
    slope, offset = optimize.minimize(
        lambda curve: -special.log_expit((2 * right - 1) * (curve[0] * leads + curve[1])).mean(),
        [0.3, 0.0],
        bounds=[(0, 5), (-5, 5)],
    ).x.round(3)
    return {"confidence": {"slope": float(slope), "offset": float(offset)}}


def as_table(pipeline: Pipeline, weights: Weights) -> Table:
    """Return weights as keys of a config."""
    table: Table = {"scorers": [asdict(scorer) for scorer in pipeline.config.scorers]}
    for (section, key), weight in weights.items():
        if section == "scorers":
            table[section][int(key)]["weight"] = weight
        else:
            table.setdefault(section, {})[key] = weight
    return table


def tune(
    pipeline: Pipeline,
    caches: Sequence[Cache],
    shares: Sequence[float],
    rounds: int,
    report: Callable[[str], None],
    only: Sequence[str] = ("*",),
) -> Table:
    """Return the config keys that fit a pipeline to dev sets, whose scores count by `shares`."""
    weights = fit(caches, shares, current_weights(pipeline), rounds, report, only)
    curve = calibrate(caches, weights) if _matches(("confidence", "slope"), only) else {}
    return as_table(pipeline, weights) | curve
