"""How likely each token and each sentence is to need an edit, from a search's own scores."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from fstgec.candidates.lexicon import COMMON
from fstgec.config import DetectionSettings
from fstgec.decision import Decision, Floats
from fstgec.decode.paths import best_path, costs_to_end
from fstgec.engine import Engine, Searched, Surcharge
from fstgec.hypotheses import CLEAR_LEAD, edit_lead
from fstgec.ngram import Reading
from fstgec.results import Detection
from fstgec.text.documents import Document
from fstgec.verdicts import Judged, detections

TOKEN = (
    *("offered", "scored", "chosen", "lead", "deficit", "unknown", "fixed", "care"),
    *("words", "classes", "neural", "neural-next", "tagger", "tagger-before", "tagger-next"),
    *("certain", "habit", "chosen-habit"),
)
SENTENCE = "any", "most", "lead", "classes", "neural", "neural-most", "length", "care", "habit"
_CORPUS = 18.0
"""The logarithm of the size of the corpus that the lexicon counts."""
_NARROW, _CERTAIN, _REACH = math.log1p(3.0), 4.0, 30
_PRIOR = 4, 200
"""The narrow wins and the words that a document is taken to start with."""


def detect(
    engine: Engine,
    settings: DetectionSettings,
    document: Document,
    found: Iterable[tuple[Searched, Surcharge]],
) -> list[Detection]:
    token, whole = decision_of(settings.token, TOKEN), decision_of(settings.sentence, SENTENCE)
    featured = [(pair[0].sentence, token_features(engine, *pair)) for pair in found]
    note_habits([rows for _, rows in featured])

    def judged(rows: Floats) -> Judged:
        probability = float(whole.probabilities(sentence_features(rows, token)))
        return Judged(probability, token.probabilities(rows).tolist())

    pairs = ((sentence, judged(rows)) for sentence, rows in featured)
    return [*detections(document, pairs, whole.threshold, token.threshold)]


def decision_of(table: Mapping[str, float], names: tuple[str, ...]) -> Decision:
    return Decision(
        (*(table.get(name, 0.0) for name in names),), table["offset"], table["threshold"]
    )


def token_features(engine: Engine, searched: Searched, surcharge: Surcharge) -> Floats:
    """Return a row of `TOKEN` for each token. A missing word counts for the token after it."""
    sentence, screen = searched.sentence, engine.screen
    words, lexicon = sentence.words, screen.lexicon
    found: dict[str, Floats] = {name: np.zeros(len(words)) for name in TOKEN}
    leads = _leads(searched)
    best = np.full(len(words), -math.inf)
    for number, each in enumerate(searched.candidates):
        span = slice(min(each.start, len(words) - 1), max(each.end, each.start + 1))
        found["offered"][span] = 1
        best[span] = np.maximum(best[span], leads.get(number, -math.inf))
    found["scored"], found["chosen"] = (best > -CLEAR_LEAD).astype(float), (best > 0).astype(float)
    found["lead"] = np.log1p(best.clip(0))
    found["certain"] = (best.clip(_CERTAIN) - _CERTAIN) / 4
    found["deficit"] = np.log1p(-best.clip(-CLEAR_LEAD, 0)) * found["scored"]
    found["unknown"][:] = [word.isalpha() and lexicon.level(word) > COMMON for word in words]
    found["fixed"][[*sentence.fixed]] = 1
    found["care"][:] = sum(surcharge)
    # A surprise is what a word costs beyond its rarity.
    rarities = _CORPUS - np.array([*map(lexicon.log_frequency, words)])
    for name, model in ("words", screen.words), ("classes", screen.classes):
        found[name] = _surprise(np.array(Reading(model, words).costs[:-1]) - rarities)
    if searched.doubts:
        doubts = np.array(searched.doubts).clip(1e-4, 1 - 1e-4)
        odds = np.pad(np.log(doubts / (1 - doubts)), 1, constant_values=-4)
        found["tagger-before"], found["tagger"], found["tagger-next"] = (
            odds[:-2],
            odds[1:-1],
            odds[2:],
        )
    elif engine.members:
        found["neural"] = _surprise(_neural_costs(searched, rarities))
        found["neural-next"][:-1] = found["neural"][1:]
    return np.stack([*found.values()], 1)


def note_habits(document: Sequence[Floats]) -> None:
    """Fill in `habit`: how often the sentences around have edits that win only narrowly.

    A writer who prompts many of those also makes many errors that no model sees.
    """
    leads = [rows[:, TOKEN.index("lead")] for rows in document]
    counts = np.cumsum(
        [(0, 0), *((((each > 0) & (each < _NARROW)).sum(), len(each)) for each in leads)], 0
    )
    for at, rows in enumerate(document):
        near = counts[min(at + _REACH + 1, len(document))] - counts[max(0, at - _REACH)]
        edits, words = near + _PRIOR
        rows[:, TOKEN.index("habit")] = habit = math.log(100 * edits / words)
        rows[:, TOKEN.index("chosen-habit")] = habit * rows[:, TOKEN.index("chosen")]


def sentence_features(tokens: Floats, decision: Decision) -> Floats:
    """Return a sentence's `SENTENCE`, from its tokens' features."""
    shares = decision.probabilities(tokens).clip(1e-6, 1 - 1e-6)
    own = dict(zip(TOKEN, tokens.T, strict=True))
    return np.array(
        [
            math.log(-np.log1p(-shares).sum()),
            math.log(shares.max() / (1 - shares.max())),
            own["lead"].max(),
            own["classes"].max(),
            own["neural"].mean(),
            own["neural"].max(),
            math.log(len(tokens)),
            own["care"][0],
            own["habit"][0],
        ]
    )


def _surprise(nats: Floats) -> Floats:
    return np.logaddexp(0, nats.clip(max=10))


def _leads(searched: Searched) -> dict[int, float]:
    """Return each scored edit's lead if the best path makes it, or else minus its deficit."""
    lattice, free = searched.lattice, [0.0] * len(searched.candidates)
    rest, path = costs_to_end(lattice, free), best_path(lattice, free)
    before = [0.0] + [math.inf] * len(rest)
    leads: dict[int, float] = {}
    for node, outgoing in enumerate(lattice.arcs):
        for arc in outgoing:
            before[arc.target] = min(before[arc.target], before[node] + arc.cost)
            for edit in arc.edits:
                deficit = max(0.0, before[node] + arc.cost + rest[arc.target] - path.cost)
                leads[edit] = max(-deficit, leads.get(edit, -math.inf))
    return leads | {edit: edit_lead(searched, Surcharge(), path, edit) for edit in path.edits}


def _neural_costs(searched: Searched, rarities: Floats) -> Floats:
    """Return the first member's cost of each run of the source, less its rarity."""
    lattice, found, node = searched.lattice, np.zeros(len(rarities)), 0
    rest = costs_to_end(lattice, [math.inf] * len(searched.candidates))
    while lattice.arcs[node]:
        arc = next(a for a in lattice.arcs[node] if not a.edits and rest[a.target] < math.inf)
        run = slice(lattice.positions[node], lattice.positions[arc.target])
        found[run] = (arc.scores[0] - rarities[run].sum()) / max(1, len(found[run]))
        node = arc.target
    return found
