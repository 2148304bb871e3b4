"""The extra penalty on each edit that follows a document's own error rate.

No fixed penalty serves both learners and careful writers. So each sentence's edits pay a
surcharge that falls as the sentences around it show more edits that are beyond doubt.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator

from fstgec.candidates.candidate import DIALECT
from fstgec.config import DocumentSettings
from fstgec.decode.paths import best_path
from fstgec.engine import Searched, Surcharge

type _Evidence = tuple[float, float, int]
"""A sentence's strong edits, those counted by their caution, and its words."""


def with_surcharges(
    document: Iterable[Searched], flat: DocumentSettings, cautious: DocumentSettings
) -> Iterator[tuple[Searched, Surcharge]]:
    """Yield each sentence of one document with its surcharge, reading a few ahead."""
    waiting: deque[Searched] = deque()
    evidence: deque[_Evidence] = deque()

    reach = max(flat.reach, cautious.reach)

    def first() -> tuple[Searched, Surcharge]:
        if len(evidence) - len(waiting) > reach:
            evidence.popleft()
        at, nats = len(evidence) - len(waiting), []
        for column, settings in enumerate((flat, cautious)):
            near = [*evidence][max(0, at - settings.reach) : at + settings.reach + 1]
            nats.append(_nats(sum(e[column] for e in near), sum(e[2] for e in near), settings))
        return waiting.popleft(), Surcharge(*nats)

    for searched in document:
        waiting.append(searched)
        evidence.append(_evidence(searched, flat.strong, cautious.strong))
        if len(waiting) > reach:
            yield first()
    while waiting:
        yield first()


def _evidence(searched: Searched, flat: float, cautious: float) -> _Evidence:
    # A typo is easy to be sure of, but says less of a writer than a missing article does.
    cautions = [each.caution * (each.kind != DIALECT) for each in searched.candidates]
    strong = best_path(searched.lattice, [flat] * len(cautions)).edits
    likely = best_path(searched.lattice, [cautious * max(1, each / 1.6) for each in cautions]).edits
    count = sum(cautions[edit] > 0 for edit in strong)
    return count, sum(cautions[edit] for edit in likely), len(searched.sentence.tokens)


def _nats(edits: float, words: float, settings: DocumentSettings) -> float:
    # An edit's prior odds are proportional to the error rate, so its cost follows the logarithm.
    rate = 100 * (edits + settings.prior_edits) / (words + settings.prior_words)
    return settings.surcharge * math.log(max(1, settings.rate / max(rate, 1e-3)))
