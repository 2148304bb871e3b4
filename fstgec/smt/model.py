"""A model folder: weights, a grammar, the glue grammar and phrase counts. See docs/smt.md."""

import gzip
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import tomli_w

from fstgec.errors import InputError, ModelError
from fstgec.files import make_folder, read_lines, replacing
from fstgec.formats.grammars import END, START, Rule, gap_label, read_grammar, write_grammar
from fstgec.smt.extract import MAX_GAPS
from fstgec.smt.patterns import PHRASE, STEM
from fstgec.smt.phrases import Phrases

VERSION = 1
SHIPPED = Path(__file__).parent.parent / "models/smt"
SETTINGS, GRAMMAR, GLUE, PHRASES = "smt.toml", "grammar.gz", "glue.grammar", "phrases.gz"
_MAX_WEIGHT = 1e6

_JOINED = ("[GOAL,1]", f"[{PHRASE},2]")
GLUE_RULES = (
    Rule("GOAL", (START,), (START,), {"glue": 0}),
    Rule("GOAL", _JOINED, _JOINED, {"glue": 1}),
    Rule("GOAL", ("[GOAL,1]", END), ("[GOAL,1]", END), {"glue": 0}),
)


class Model(NamedTuple):
    """A derivation's cost is the weighted sum of its features. One without a weight is free."""

    weights: Mapping[str, float]
    rules: Sequence[Rule]
    phrases: Phrases = MappingProxyType({})
    glue: Sequence[Rule] = GLUE_RULES

    @property
    def joining(self) -> dict[str, float]:
        """The features of the glue rule that adds a phrase to the sentence so far."""
        return next(rule.features for rule in self.glue if rule.gaps == 2)


def read_model(folder: Path) -> Model:
    if not (folder / SETTINGS).is_file():
        raise ModelError(f"{folder}: not an SMT model, as it has no {SETTINGS}")
    try:
        weights = _read_weights(folder / SETTINGS)
        rules, glue = read_grammar(folder / GRAMMAR), read_grammar(folder / GLUE, "joshua")
        phrases = _read_phrases(folder / PHRASES) if (folder / PHRASES).exists() else {}
    except InputError as error:
        raise ModelError(str(error)) from error
    for number, rule in enumerate(rules, 1):
        if problem := _problem(rule):
            raise ModelError(f"{folder / GRAMMAR}: rule {number}: {problem}")
    if any(rule.source != rule.target for rule in glue) or [r.gaps for r in glue].count(2) != 1:
        raise ModelError(
            f"{folder / GLUE}: glue rules must keep the order, and just one must join two gaps"
        )
    return Model(weights, rules, phrases, glue)


def write_model(folder: Path, model: Model) -> None:
    make_folder(folder)
    write_grammar(folder / GRAMMAR, model.rules)
    write_grammar(folder / GLUE, model.glue)
    with replacing(folder / PHRASES) as target:
        rows = (f"{phrase}\t{a} {b} {c}\n" for phrase, (a, b, c) in model.phrases.items())
        target.write_bytes(gzip.compress("".join(rows).encode(), mtime=0))
    with replacing(folder / SETTINGS) as target:
        settings = {"version": VERSION, "weights": dict(model.weights)}
        target.write_text(tomli_w.dumps(settings), encoding="utf-8")


def _read_weights(path: Path) -> dict[str, float]:
    try:
        settings = tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise ModelError(f"{path}: {error}") from error
    if (version := settings.get("version")) != VERSION:
        raise ModelError(f"{path}: version {version} is unknown; expected `version = {VERSION}`")
    if not isinstance(weights := settings.get("weights"), dict):
        raise ModelError(f"{path}: there is no [weights] table")
    for name, weight in weights.items():
        if type(weight) not in (int, float) or not abs(weight) <= _MAX_WEIGHT:
            raise ModelError(f"{path}: weights.{name} must be a number within ±{_MAX_WEIGHT:,.0f}")
    return weights


def _read_phrases(path: Path) -> Phrases:
    @cache
    def counts(text: str) -> tuple[int, int, int]:
        written, seen, changed = numbers = [*map(int, text.split())]
        if not all(0 <= number < 1 << 63 for number in numbers):
            raise ValueError
        return written, seen, changed

    phrases = {}
    for number, line in enumerate(read_lines(path), 1):
        phrase, _, text = line.partition("\t")
        try:
            phrases[phrase] = counts(text)
        except ValueError:
            raise ModelError(f"{path}: line {number}: expected `phrase<TAB>three counts`") from None
    return phrases


def _problem(rule: Rule) -> str | None:
    """Say why the decoder cannot use a rule."""
    labels = [*filter(None, map(gap_label, rule.source))]
    if rule.label != PHRASE or not {PHRASE, STEM}.issuperset(labels):
        return f"the decoder knows only the label {PHRASE}, and gaps labelled {PHRASE} or {STEM}"
    if len(labels) > MAX_GAPS:
        return f"a rule may have at most {MAX_GAPS} gaps"
    if STEM in labels:
        for side in (rule.source, rule.target):
            for symbol, following in zip(side, (*side[1:], ""), strict=True):
                if gap_label(symbol) == STEM and not following.startswith("+"):
                    return "a stem must be followed by its suffix"
    return None
