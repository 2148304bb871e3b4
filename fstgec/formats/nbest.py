"""Moses n-best lists."""

from fstgec.results import Hypothesis

_ESCAPES = {"&": "&amp;", "|": "&#124;"}


def nbest_line(sentence: int, hypothesis: Hypothesis) -> str:
    """Return `id ||| text ||| features ||| total`. Moses has scores, which are negated costs."""
    text = " ".join(hypothesis.text.removeprefix("\ufeff").split()).translate(
        str.maketrans(_ESCAPES)
    )
    features = " ".join(f"{name}= {0.0 - cost:.4f}" for name, cost in hypothesis.features.items())
    return f"{sentence} ||| {text} ||| {features} ||| {0.0 - hypothesis.cost:.4f}\n"
