"""From sentences' probabilities to a document's detections, whatever the method."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fstgec.results import Detection
from fstgec.text.documents import Document, by_line
from fstgec.text.sentences import Sentence


class Judged(NamedTuple):
    probability: float
    tokens: Sequence[float] = ()


def detections(
    document: Document,
    judged: Iterable[tuple[Sentence, Judged]],
    threshold: float,
    token_threshold: float = 0.5,
) -> Iterator[Detection]:
    """Yield one for each sentence; if tokenised, for each line, by its worst part."""
    for start, end, parts in by_line(document, judged):
        tokens = (
            Detection(token.start, token.end, share, share >= token_threshold)
            for sentence, own in parts
            for token, share in zip(sentence.tokens, own.tokens, strict=False)
        )
        probability = max((own.probability for _, own in parts), default=0.0)
        end = start + len(document.text[start:end].rstrip("\r\n"))
        yield Detection(start, end, probability, probability >= threshold, (*tokens,))
