"""What a pipeline returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from fstgec.display import feature_table, inline_diff
from fstgec.reasons import reason


@dataclass(frozen=True, slots=True)
class Edit:
    """`original`, which is `text[start:end]` of the input, becomes `replacement`.

    `confidence` estimates the probability that the edit is right.
    """

    start: int
    end: int
    original: str
    replacement: str
    kind: str
    confidence: float

    @property
    def reason(self) -> str:
        """Why the edit is made, in a few plain words."""
        return reason(self.kind, self.original, self.replacement)


@dataclass(frozen=True, slots=True)
class Correction:
    """The corrected text, and the edits that made it, in order."""

    text: str
    edits: tuple[Edit, ...]

    def _repr_html_(self) -> str:
        return inline_diff(self)


@dataclass(frozen=True, slots=True)
class Hypothesis(Correction):
    """One of the best corrections. `features` are its weighted costs, which add up to `cost`."""

    cost: float
    features: Mapping[str, float]
    offset: int = field(default=0, repr=False, compare=False)
    """Where in the input its sentence starts."""

    def _repr_html_(self) -> str:
        return inline_diff(self, self.offset)


class NBest(list[Hypothesis]):
    """Hypotheses, best first. A notebook shows them as a table with a column for each feature."""

    def _repr_html_(self) -> str:
        return feature_table(self)


@dataclass(frozen=True, slots=True)
class Detection:
    """The probability that `text[start:end]` needs an edit, and the verdict at the tuned threshold.

    A sentence has one for each of its `tokens`, if the method labels those.
    """

    start: int
    end: int
    probability: float
    flagged: bool
    tokens: tuple["Detection", ...] = ()


def apply_edits(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """Return `text[start:end]` with edits made. They must be in order and not overlap."""
    parts: list[str] = []
    for edit in edits:
        parts += text[start : edit.start], edit.replacement
        start = edit.end
    return "".join([*parts, text[start:end]])
