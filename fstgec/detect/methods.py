"""The detectors that need no pipeline, behind one way to ask."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

from fstgec.candidates.lexicon import SHIPPED, Lexicon
from fstgec.decode.load import Place
from fstgec.detect.schmaltz import MEMBERS, Method, read_method
from fstgec.errors import InputError
from fstgec.results import Detection
from fstgec.text.documents import Document
from fstgec.text.sentences import Sentence
from fstgec.verdicts import Judged, detections

METHODS = "parse-knn", "parse-svm", *MEMBERS, "combination"
BATCH = 1024


@dataclass(frozen=True)
class Detector:
    method: Method
    lexicon: Lexicon

    def detect(self, text: str, *, format: str = "txt", tokenized: bool = False) -> list[Detection]:
        """Return how likely each sentence is to need an edit."""
        document = Document(text, format, tokenized, self.lexicon.is_whole_word)
        return [*detections(document, self._judged(document), self.method.decision.threshold)]

    def _judged(self, document: Document) -> Iterator[tuple[Sentence, Judged]]:
        features, decision = self.method
        for batch in batched(document.sentences(), BATCH, strict=False):
            shares = decision.probabilities(features([each.words for each in batch]))
            yield from zip(batch, map(Judged, shares.tolist()), strict=True)


def build_detector(
    method: str,
    model: str | Path | None = None,
    *,
    device: str | None = None,
    threads: int | None = None,
) -> Detector:
    """Return one of `METHODS`. `model` is its folder; those that parse have a shipped one."""
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}; the methods are {', '.join(METHODS)}")
    lexicon = Lexicon.read(SHIPPED)
    if method.startswith("parse-"):
        from fstgec.detect import wagner

        own = wagner.TwoStageParser(Path(model or wagner.SHIPPED), lexicon)
        pair = (own.features, own.svm) if method == "parse-svm" else (own.shortfalls, own.knn)
        return Detector(Method(*pair), lexicon)
    if model is None:
        raise InputError(f"the method {method} needs --model, from `fstgec train {method}`")
    Place(device, threads=threads).prepare()
    return Detector(read_method(Path(model), method, device=device), lexicon)
