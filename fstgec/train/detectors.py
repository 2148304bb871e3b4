"""Training the detectors of Schmaltz et al. (2016), and tuning them for F1."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random

import torch

from fstgec.decision import Decision, Floats
from fstgec.detect.schmaltz import combined
from fstgec.errors import InputError
from fstgec.evaluate.detection import Verdicts
from fstgec.files import make_folder
from fstgec.formats.pairs import Pair
from fstgec.recurrent.cnn import Classifier
from fstgec.recurrent.network import EncoderDecoder, Shape
from fstgec.recurrent.tagging import TagWriter, tagged
from fstgec.recurrent.vocabulary import RESERVED, Vocabulary
from fstgec.store import ABOUT, WEIGHTS, write_model
from fstgec.text.diff import differences
from fstgec.train.decide import fit_decision
from fstgec.train.loop import Batch
from fstgec.train.recurrent import Run, Translation, Vectors, frequent, size_of, start_from

_WORDS, _INSERTED, _HELD_OUT = 20_000, 300, 2000
_BIASES = 0.6, 0.9, 1.2, 1.5, 1.8


class Tuning:
    """Held-out sentences, and whether each needs an edit."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        sides = [pair.words() for pair in pairs]
        self.sentences, self.labels = [old for old, _ in sides], [old != new for old, new in sides]
        if len({*self.labels}) < 2:
            raise InputError("tuning needs sentences with errors and sentences without")

    def decision(self, features: Floats, report: Callable[[str], None]) -> Decision:
        decision = fit_decision(features, self.labels)
        flagged = decision.probabilities(features) >= decision.threshold
        report(f"threshold {decision.threshold}: {Verdicts.of(flagged, self.labels)} in tuning")
        return decision


def with_tuning(pairs: Sequence[Pair], dev: Sequence[Pair]) -> tuple[Sequence[Pair], Tuning]:
    """Without a dev set, a tenth of the pairs is held out."""
    if dev:
        return pairs, Tuning(dev)
    shuffled, held = Random(0).sample(pairs, len(pairs)), min(_HELD_OUT, len(pairs) // 10)
    return shuffled[held:], Tuning(shuffled[:held])


def sampled(pairs: Sequence[Pair], share: float, seed: int) -> list[Pair]:
    """Return the pairs with an edit, and a share of the others."""
    random = Random(seed)
    return [pair for pair in pairs if pair.source != pair.target or random.random() < share]


def _vocabulary(pairs: Sequence[Pair], vectors: Vectors, first: Sequence[str] = ()) -> Vocabulary:
    # Only right spellings are words, so `<UNK>` itself hints at an error.
    own = frequent((pair.words()[1] for pair in pairs), _WORDS)
    return Vocabulary([*dict.fromkeys([*first, *own, *vectors])])


@dataclass(frozen=True)
class _Classification:
    model: Classifier

    def collate(self, pairs: Sequence[Pair]) -> Batch:
        sides = [pair.words() for pair in pairs]
        ids = self.model.vocabulary.sources([old for old, _ in sides]).ids
        return {"ids": ids, "labels": torch.tensor([float(old != new) for old, new in sides])}


def train_cnn(
    pairs: Sequence[Pair], tuning: Tuning, vectors: Vectors, static: bool, run: Run
) -> None:
    vocabulary = _vocabulary(pairs, vectors)
    model = Classifier(vocabulary, size_of(vectors))
    start_from(vectors, model.embedding, vocabulary)
    model.embedding.requires_grad_(not static)
    run.fit(_Classification(model), pairs)
    decision = tuning.decision(model.features(tuning.sentences), run.report)
    about = {"kind": "cnn", "size": size_of(vectors), "decision": asdict(decision)}
    write_model(run.folder, about | {"words": vocabulary.words}, model)


def train_tag_writer(
    pairs: Sequence[Pair], tuning: Tuning, vectors: Vectors, kind: str, hidden: int, run: Run
) -> None:
    """`kind` is "word" or "char"."""
    edits = (edit.words for pair in pairs for edit in differences(*pair.words()))
    vocabulary = _vocabulary(pairs, vectors, inserted := frequent(edits, _INSERTED))
    sizes = len(vocabulary.names), len(RESERVED) + len(inserted), size_of(vectors)
    model = EncoderDecoder(shape := Shape(*sizes, hidden + hidden % 2, kind == "char"))
    start_from(vectors, model.embedding, vocabulary)
    run.fit(Translation(model, vocabulary, tagged), pairs)
    tried = []
    for bias in _BIASES:
        features = TagWriter(model, vocabulary, bias).features(tuning.sentences)
        verdicts = Verdicts.of(features[:, 0] > 0, tuning.labels)
        run.report(f"tag bias {bias}: {verdicts} where the best output has a tag")
        tried.append((verdicts.f_score(), bias, features))
        if verdicts.f_score() < max(tried)[0]:
            break
    _, bias, features = max(tried)
    decision = tuning.decision(features, run.report)
    about = {"kind": kind, "shape": asdict(shape), "bias": bias, "decision": asdict(decision)}
    write_model(run.folder, about | {"words": vocabulary.words}, model)


def train_combination(
    members: Sequence[Path],
    tuning: Tuning,
    folder: Path,
    device: str | None,
    report: Callable[[str], None],
) -> None:
    """Write a folder with a copy of each member, and the weights of their log-odds."""
    if any(each.resolve().is_relative_to(folder.resolve()) for each in members):
        raise InputError(f"{folder}: a combination needs a folder apart from its members")
    make_folder(folder)
    decision = tuning.decision(combined(members, device)(tuning.sentences), report)
    for number, member in enumerate(members):
        make_folder(own := folder / f"member-{number}")
        for name in ABOUT, WEIGHTS:
            shutil.copyfile(member / name, own / name)
    about = {"kind": "combination", "members": len(members), "decision": asdict(decision)}
    write_model(folder, about)
