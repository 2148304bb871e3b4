"""The detectors of Schmaltz et al. (2016), read from their folders."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fstgec.decision import Decision, Floats
from fstgec.store import reading, with_weights

MEMBERS = "cnn", "word", "char"

type Features = Callable[[Sequence[Sequence[str]]], Floats]


class Method(NamedTuple):
    """What gives a row of features for each sentence's words, and what decides on it."""

    features: Features
    decision: Decision


def read_method(folder: Path, *kinds: str, device: str | None = None) -> Method:
    from fstgec.recurrent.cnn import Classifier
    from fstgec.recurrent.network import EncoderDecoder, Shape
    from fstgec.recurrent.tagging import TagWriter
    from fstgec.recurrent.vocabulary import Vocabulary

    with reading(folder, *kinds) as about:
        decision = Decision(**about["decision"])
        if about["kind"] == "combination":
            members = [folder / f"member-{number}" for number in range(about["members"])]
            return Method(combined(members, device), decision)
        vocabulary = Vocabulary(about["words"])
        if about["kind"] == "cnn":
            classifier = with_weights(Classifier(vocabulary, about["size"]), folder, device)
            return Method(classifier.features, decision)
        model = with_weights(EncoderDecoder(Shape(**about["shape"])), folder, device)
        return Method(TagWriter(model, vocabulary, about["bias"]).features, decision)


def combined(folders: Sequence[Path], device: str | None) -> Features:
    """Return what gives each member's log-odds."""
    members = [read_method(folder, *MEMBERS, device=device) for folder in folders]
    return lambda sentences: np.stack(
        [features(sentences) @ np.array(each.weights) + each.offset for features, each in members],
        1,
    )
