"""Training the hierarchical SMT system: a grammar from pairs, then weights by MERT."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from fstgec.errors import InputError
from fstgec.evaluate import gleu
from fstgec.formats.pairs import Pair
from fstgec.progress import progress
from fstgec.smt.clean import clean
from fstgec.smt.decoder import Translator
from fstgec.smt.estimate import MAX_RULES, estimate
from fstgec.smt.lines import Language, written
from fstgec.smt.model import Model
from fstgec.smt.morphology import Morphology
from fstgec.smt.phrases import count_phrases
from fstgec.text.sentences import MAX_TOKENS
from fstgec.text.spacing import plain
from fstgec.text.tokens import read_tokens
from fstgec.train.devsets import DevSet, Floats
from fstgec.train.mert import Pool, optimise

ROUNDS = 4
_NBEST = 10

DEFAULT_WEIGHTS = {
    "words": 0.6,
    "classes": 0.4,
    "direct": 1.4,
    "inverse": 0.5,
    "core": -0.4,
    "lexical": 0.0,
    "rarity": 0.5,
    "frequency": -0.5,
    "glue": 0.0,
    "length": -2.5,
    "context": -0.3,
    "gaps": 0.3,
    "stems": 0.5,
    "unigrams": -0.2,
    "bigrams": 0.1,
    "trigrams": 0.3,
    "intact": 1.0,
    "insertions": 0.3,
    "deletions": -1.5,
    "substitutions": -0.5,
    "moves": 0.0,
    "article": -1.0,
    "preposition": 0.5,
    "noun": -0.5,
    "agreement": 0.0,
    "form": 2.0,
    "tense": 2.0,
    "punctuation": 5.0,
    "orthography": 1.0,
    "capitals": 10.0,
    "spelling": -1.0,
    "other": 1.5,
}
"""The weights of an untuned model, from which MERT starts. The first two sum to 1."""


class BleuSet:
    """Sentence pairs, scored by BLEU."""

    metric = "BLEU"

    def __init__(self, name: str, pairs: Sequence[Pair]) -> None:
        lines = [
            [side if pair.tokenized else " ".join(map(plain, words)) for side, words in sides]
            for pair in pairs
            for sides in [zip(pair[:2], pair.words(), strict=True)]
        ]
        self.name = name
        self.sources, self.references = [line[0] for line in lines], [line[1] for line in lines]
        # With no source to penalise, GLEU's counts are BLEU's.
        self._wanted = cache(lambda line: gleu.References("", [self.references[line]]))

    def counts(self, line: int, hypothesis: str) -> Sequence[float]:
        return self._wanted(line).counts(hypothesis)[0]

    def from_counts(self, sums: Floats) -> float:
        return gleu.from_counts(sums)

    def score(self, hypotheses: Sequence[str]) -> float:
        from fstgec.evaluate.bleu import bleu

        return bleu(hypotheses, [self.references])


def train_smt(
    pairs: Sequence[Pair],
    language: Language,
    report: Callable[[str], None],
    dev_sets: Sequence[DevSet] = (),
    rounds: int = ROUNDS,
    max_rules: int = MAX_RULES,
) -> Model:
    corpus = clean(pair.words() for pair in pairs)
    report(f"{len(corpus.changed):,} changed and {len(corpus.unchanged):,} unchanged pairs")
    if not (rules := estimate(corpus, Morphology(language.lexicon), max_rules)):
        raise InputError("no rules were found: after cleaning, no pair shows a small enough change")
    report(f"{len(rules):,} rules")
    model = Model(DEFAULT_WEIGHTS, rules, count_phrases(corpus))
    return tune(model, language, dev_sets, rounds, report) if dev_sets else model


def tune(
    model: Model,
    language: Language,
    dev_sets: Sequence[DevSet],
    rounds: int,
    report: Callable[[str], None],
) -> Model:
    """Return the model with the weights of the round that decoded the dev sets best."""
    names = [*model.weights]
    pools = [Pool(dev, names) for dev in dev_sets]
    # Only ratios of weights matter. Holding the sum of the language models' keeps costs in nats.
    axes = np.eye(len(names))
    axes[names.index("words"), names.index("classes")] = -1
    axes = np.delete(axes, names.index("classes"), axis=0)
    tried = []
    for done in range(rounds + 1):
        translator = Translator(model, *language)
        scores = [_decode(translator, pool, _NBEST if done < rounds else 1) for pool in pools]
        shown = (
            f"{dev.name} {dev.metric} {score:.2f}"
            for dev, score in zip(dev_sets, scores, strict=True)
        )
        report(f"round {done}: {', '.join(shown)}")
        tried.append((sum(scores), model))
        if done < rounds:
            start = np.array([*model.weights.values()])
            # Trusting the language models more or less means scaling all other weights together.
            scale = np.where(np.isin(names, ("words", "classes")), 0, start / 3)
            lists = [pool.lists() for pool in pools]
            weights = optimise(lists, start, np.vstack([axes, scale, scale]), done).round(3)
            model = model._replace(weights=dict(zip(names, weights.tolist(), strict=True)))
    return max(tried, key=lambda pair: pair[0])[1]


def _decode(translator: Translator, pool: Pool, size: int) -> float:
    """Add a dev set's n-best lists to its pool, and return the score of the best hypotheses."""
    best = []
    for number, line in enumerate(progress(pool.dev.sources, f"Decoding {pool.dev.name}")):
        if len(tokens := read_tokens(line)) > MAX_TOKENS:
            found: list[tuple[str, dict[str, float]]] = [(line, {})]
        else:
            derivations = translator.nbest([token.word for token in tokens], size)
            found = [(written(line, tokens, each.words), each.features) for each in derivations]
        for hypothesis, features in found:
            pool.add(number, hypothesis, features)
        best.append(found[0][0])
    return pool.dev.score(best)
