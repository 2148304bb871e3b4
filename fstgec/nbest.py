"""The n-best lists of a document, from those of its sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from operator import attrgetter

from fstgec.config import ConfidenceSettings
from fstgec.engine import Engine, Searched, Surcharge
from fstgec.errors import InputError
from fstgec.hypotheses import Option, cheapest_choices, options
from fstgec.results import Edit, Hypothesis, NBest, apply_edits
from fstgec.text.rewrite import Rewriter
from fstgec.text.sentences import Sentence

MAX_NBEST = 1000
_WIDER = (3.0, 12.0)
"""The extra margins at which a sentence is searched again while its n-best list is short."""

type Listed = tuple[Sentence, list[Option]]


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_NBEST:
        raise InputError(f"an n-best list has 1 to {MAX_NBEST} entries, not {count}")


def sentence_lists(
    engine: Engine,
    document: Iterable[tuple[Searched, Surcharge]],
    count: int,
    settings: ConfidenceSettings,
) -> Iterator[Listed]:
    for batch in batched(document, 32, strict=False):
        lists = [list(options(engine, *pair, count, settings)) for pair in batch]
        for nats in () if engine.limits.exact else _WIDER:
            short = [at for at, found in enumerate(lists) if len(found) < count]
            sentences = [batch[at][0].sentence for at in short]
            for at, again in zip(short, engine.widened(nats).search(sentences, True), strict=True):
                first = lists[at][0]
                others = options(engine, again, batch[at][1], 2 * count, settings)
                rest = [o for o in others if o.words != first.words and o.cost >= first.cost]
                lists[at] = max(lists[at], [first, *rest[: count - 1]], key=len)
        yield from zip((searched.sentence for searched, _ in batch), lists, strict=True)


def hypotheses(
    text: str,
    start: int,
    end: int,
    rewriter: Rewriter,
    lists: Sequence[Listed],
    count: int,
) -> NBest:
    """Return the best corrections of a span, from the options of the sentences in it."""
    found = NBest()
    for choice in cheapest_choices([each for _, each in lists], count):
        edits: list[Edit] = []
        features: Counter[str] = Counter()
        for (sentence, _), option in zip(lists, choice, strict=True):
            edits += rewriter.edits(sentence, option.changes)
            features.update(option.features)
        edits.sort(key=attrgetter("start", "end"))
        cost = sum((option.cost for option in choice), 0.0)
        corrected = apply_edits(text, edits, start, end)
        found.append(Hypothesis(corrected, (*edits,), cost, {**features}, start))
    return found
