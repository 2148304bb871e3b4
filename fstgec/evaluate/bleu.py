"""Corpus BLEU of tokenised text."""

from collections.abc import Sequence

from sacrebleu.metrics.bleu import BLEU


def bleu(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """Score tokenised sentences. `references` holds one list of sentences per annotator."""
    return float(BLEU(tokenize="none", force=True).corpus_score(hypotheses, references).score)
