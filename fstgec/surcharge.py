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
from fstgec.engine import Searched

REACH = 10
"""How many sentences on each side count."""


def with_surcharges(
    document: Iterable[Searched], settings: DocumentSettings
) -> Iterator[tuple[Searched, float]]:
    """Yield each sentence of one document with its surcharge, reading `REACH` sentences ahead."""
    waiting: deque[Searched] = deque()
    evidence: deque[tuple[float, int]] = deque()
    for searched in document:
        # A typo is easy to be sure of, but says less of a writer than a missing article does.
        cautions = [each.caution * (each.kind != DIALECT) for each in searched.candidates]
        strong = best_path(searched.lattice, [settings.strong * max(1, c / 1.6) for c in cautions])
        errors = sum(cautions[edit] for edit in strong.edits)
        waiting.append(searched)
        evidence.append((errors, len(searched.sentence.tokens)))
        if len(waiting) > REACH:
            yield _next(waiting, evidence, settings)
    while waiting:
        yield _next(waiting, evidence, settings)


def _next(
    waiting: deque[Searched], evidence: deque[tuple[float, int]], settings: DocumentSettings
) -> tuple[Searched, float]:
    if len(evidence) - len(waiting) > REACH:
        evidence.popleft()
    edits, words = map(sum, zip(*evidence, strict=True))
    # An edit's prior odds are proportional to the error rate, so its cost follows the logarithm.
    rate = 100 * (edits + settings.prior_edits) / (words + settings.prior_words)
    return waiting.popleft(), settings.surcharge * math.log(max(1, settings.rate / max(rate, 1e-3)))
