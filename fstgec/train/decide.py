"""Fitting a decision: a calibrated probability, and the threshold with the best F-score."""

import numpy as np
from numpy.typing import ArrayLike

from fstgec.decision import Decision, Floats
from fstgec.errors import InputError
from fstgec.extras import extra


def fit_decision(features: Floats, labels: ArrayLike, beta: float = 1.0) -> Decision:
    with extra("train"):
        from sklearn.linear_model import LogisticRegression
    if len(np.unique(labels)) < 2:
        raise InputError("tuning needs sentences with errors and sentences without")
    model = LogisticRegression(max_iter=2000).fit(features, labels)
    threshold = best_threshold(model.predict_proba(features)[:, 1], labels, beta)
    return Decision((*model.coef_[0].tolist(),), float(model.intercept_[0]), threshold)


def best_threshold(probabilities: Floats, labels: ArrayLike, beta: float = 1.0) -> float:
    """Return the middle of the best stretch of thresholds, as single ones are noisy."""
    wrong, grid = np.asarray(labels, bool), np.linspace(0.01, 0.99, 99)
    flagged = probabilities >= grid[:, None]
    scores = (flagged & wrong).sum(1) / (flagged.sum(1) + beta**2 * wrong.sum())
    return round(float(grid[np.convolve(scores, np.hanning(13), "same").argmax()]), 2)
