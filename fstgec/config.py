"""Presets and users' TOML configs. docs/configuration.md lists the keys."""

import difflib
import math
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterable
from copy import deepcopy
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from fstgec.candidates.sets import grammar_files
from fstgec.decode.scorer import WHOLE
from fstgec.errors import ConfigError
from fstgec.files import decode, read_bytes

VERSION = 1
DEFAULT_PRESET = "neural"
PRESETS, MODELS = (Path(__file__).absolute().parent / name for name in ("presets", "models"))

SHIPPED = "shipped:"
"""A path that starts with this is in the package's folder of models, wherever that is installed."""
_PATHS = {
    "": ["lexicon"],
    "ngram": ["model", "classes"],
    "tagger": ["model"],
    "lattice": ["smt", "rnnsearch"],
}

type Table = dict[str, Any]


@dataclass(frozen=True)
class NgramSettings:
    model: Path
    weight: float
    classes: Path


@dataclass(frozen=True)
class ScorerSettings:
    model: str
    weight: float = 1.0
    prompt: str = ""
    vocabulary: int = WHOLE


@dataclass(frozen=True)
class TaggerSettings:
    model: str
    threshold: float


@dataclass(frozen=True)
class LatticeSettings:
    smt: str
    density: float
    missing: float
    rnnsearch: str = ""
    unknown: Literal["auto", "copy", "table", "speller"] = "auto"


@dataclass(frozen=True)
class SearchSettings:
    screen: float
    beam: int
    margin: float
    window: int
    exact: bool
    batch: int
    precision: Literal["auto", "fp32", "bf16", "int16"]


@dataclass(frozen=True)
class DocumentSettings:
    surcharge: float
    strong: float
    rate: float
    prior_edits: float
    prior_words: float
    reach: int = 10


@dataclass(frozen=True)
class ConfidenceSettings:
    slope: float
    offset: float


@dataclass(frozen=True)
class DetectionSettings:
    token: dict[str, float]
    sentence: dict[str, float]


@dataclass(frozen=True)
class Config:
    """Every setting of a pipeline."""

    lexicon: Path
    grammars: tuple[Path, ...]
    propose: bool
    words: tuple[str, ...]
    dictionaries: tuple[Path, ...]
    dialect: Literal["any", "us", "gb"]
    disable: tuple[str, ...]
    min_confidence: float
    exclude: tuple[str, ...]
    ngram: NgramSettings
    scorers: tuple[ScorerSettings, ...]
    tagger: TaggerSettings
    lattice: LatticeSettings
    search: SearchSettings
    document: DocumentSettings
    caution: DocumentSettings
    confidence: ConfidenceSettings
    detection: DetectionSettings
    penalties: dict[str, float]
    features: dict[str, float]

    @property
    def systems(self) -> set[str]:
        """The features that weight each system of a tuned combination."""
        return {name for name in self.features if re.fullmatch(r"system-\d+", name)}


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml") if path.stem != "base")


def load_config(config: str | Path | None = None, preset: str | None = None) -> Config:
    """Return a preset by name, or a file's settings on top of its preset or of `preset`."""
    return config_of(read_overrides(config, preset), config)


def config_from(table: Table) -> Config:
    """Return the config of a dict with a file's keys. Paths are relative to the current folder."""
    settled = _settled(deepcopy(table), Path.cwd(), "the config")
    return config_of({"preset": DEFAULT_PRESET} | settled, "the config")


def config_of(overrides: Table, name: object) -> Config:
    """Return the config that has these keys on top of its preset. Errors start with `name`."""
    own = dict(overrides)
    table = _preset(own.pop("preset"))
    try:
        loaded: Config = _convert(Config, merged(table, own), "")
        kinds = {*table["penalties"], *grammar_files(loaded.grammars)}
        _check_keys(loaded.penalties, kinds, "penalties.")
        _check_disabled(loaded.disable, kinds)
        edits = {
            f"{kind}-{end}" for kind in kinds for end in ("insertion", "deletion", "frequency")
        }
        _check_keys(loaded.features, {*table["features"], *edits, *loaded.systems}, "features.")
        for part, known in table["detection"].items():
            _check_keys(getattr(loaded.detection, part), known, f"detection.{part}.")
    except ConfigError as error:
        raise ConfigError(f"{name}: {error}") from None
    return loaded


def adjusted(
    config: Config,
    dialect: str | None = None,
    disable: Iterable[str] = (),
    min_confidence: float | None = None,
) -> Config:
    """Return a config with a writer's choices in it. Kinds are disabled on top of its own."""
    chosen = {"dialect": dialect, "min_confidence": min_confidence}
    types = {field.name: field.type for field in fields(Config)}
    changes = {key: _convert(types[key], it, key) for key, it in chosen.items() if it is not None}
    kinds = [disable] if isinstance(disable, str) else [*disable]
    _check_disabled(kinds, {*config.penalties, *grammar_files(config.grammars)})
    return replace(config, disable=(*config.disable, *kinds), **changes)


def read_overrides(config: str | Path | None, preset: str | None = None) -> Table:
    """Return the keys that a config sets, with paths made absolute. `preset` is always one."""
    if config is None or (isinstance(config, str) and not config.endswith(".toml")):
        return {"preset": config or preset or DEFAULT_PRESET}
    table = _read(Path(config))
    if preset and table.get("preset", preset) != preset:
        raise ConfigError(f"{config} is built on the preset {table['preset']}, not on {preset}")
    return {"preset": preset or DEFAULT_PRESET} | table


def merged(base: Table, overrides: Table) -> Table:
    """Return `base` with keys overridden. Tables are merged; lists are replaced."""
    return base | {
        key: merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in overrides.items()
    }


def as_toml(table: Table, folder: Path) -> str:
    """Return a config to store in a folder. Paths below it are relative, so they move with it."""
    import tomli_w

    def shorten(path: str) -> str:
        if Path(path).is_relative_to(MODELS):
            return SHIPPED + str(Path(path).relative_to(MODELS))
        inside = Path(path).is_relative_to(folder.absolute())
        return str(Path(path).relative_to(folder.absolute())) if inside else path

    return tomli_w.dumps({"version": VERSION} | _with_paths(deepcopy(table), shorten))


def _preset(name: object) -> Table:
    if name not in preset_names():
        raise ConfigError(f"unknown preset {name!r}; the presets are {', '.join(preset_names())}")
    return merged(_read(PRESETS / "base.toml"), _read(PRESETS / f"{name}.toml"))


def own_table(path: Path) -> Table | None:
    """Return a file's settings: all of it, or a pyproject.toml's `[tool.fstgec]` if it has one."""
    try:
        table = tomllib.loads(decode(read_bytes(path), path).removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: not TOML: {error}") from error
    for key in ("tool", "fstgec") if path.name == "pyproject.toml" else ():
        if not isinstance(table := table.get(key), dict):  # type: ignore[assignment]
            return None
    return table


def _read(path: Path) -> Table:
    if (table := own_table(path)) is None:
        raise ConfigError(f"{path} has no table [tool.fstgec]")
    return _settled(table, path.parent.absolute(), path)


def _settled(table: Table, folder: Path, path: object) -> Table:
    """Return a config's keys without its version, and with its paths made absolute."""
    if (version := table.pop("version", VERSION)) != VERSION:
        raise ConfigError(f"{path}: config version {version!r} is unknown; this reads {VERSION}")

    def located(name: str) -> str:
        if name.startswith(SHIPPED):
            return str(MODELS / name.removeprefix(SHIPPED))
        if "\0" in name:
            raise ConfigError(f"{path}: the path {name!r} holds a NUL character")
        # Path.expanduser raises for a user who does not exist.
        return str(folder / os.path.expanduser(name))  # noqa: PTH111

    return _with_paths(table, located)


def _with_paths(table: Table, change: Callable[[str], str]) -> Table:
    """Change each path in a config, leaving values of the wrong type to be reported later."""

    def changed(value: object) -> object:
        return change(str(value)) if isinstance(value, str | Path) and value else value

    for section, keys in _PATHS.items():
        if isinstance(holder := table.get(section) if section else table, dict):
            holder.update({key: changed(holder[key]) for key in keys if key in holder})
    for key in "grammars", "dictionaries":
        if isinstance(table.get(key), list):
            table[key] = [*map(changed, table[key])]
    for scorer in table["scorers"] if isinstance(table.get("scorers"), list) else ():
        # A scorer's model is a folder if there is one, and otherwise a name on the hub.
        if isinstance(scorer, dict) and isinstance(model := scorer.get("model"), str):
            if Path(model).is_absolute() or Path(change(model)).is_dir():
                scorer["model"] = change(model)
    return table


def _check_keys(table: Iterable[str], known: Collection[str], prefix: str) -> None:
    _check_names(table, known, lambda key: f"key `{prefix}{key}`")


def _check_disabled(disabled: Iterable[str], kinds: set[str]) -> None:
    _check_names(disabled, kinds - {"default"}, "kind `{}` to disable".format)


def _check_names(names: Iterable[str], known: Collection[str], what: Callable[[str], str]) -> None:
    for key in names:
        if key not in known:
            close = difflib.get_close_matches(key, known, 1)
            hint = f"did you mean `{close[0]}`?" if close else f"known: {', '.join(sorted(known))}"
            raise ConfigError(f"unknown {what(key)}; {hint}")


def _convert(wanted: Any, value: Any, key: str) -> Any:
    """Return a TOML value as the type that a settings class declares for it."""

    def need(holds: bool, what: str) -> None:
        if not holds:
            raise ConfigError(f"`{key}` must be {what}, not {value!r}")

    prefix, origin, arguments = f"{key}." if key else "", get_origin(wanted), get_args(wanted)
    if isinstance(wanted, type) and is_dataclass(wanted):
        need(isinstance(value, dict), "a table")
        types = {field.name: field.type for field in fields(wanted)}
        _check_keys(value, types, prefix)
        for field in fields(wanted):
            if field.name not in value and field.default is MISSING:
                raise ConfigError(f"`{prefix}{field.name}` is missing")
        return wanted(**{name: _convert(types[name], value[name], prefix + name) for name in value})
    if origin is dict:
        need(isinstance(value, dict), "a table")
        return {name: _convert(arguments[1], item, prefix + name) for name, item in value.items()}
    if origin is tuple:
        need(isinstance(value, list), "a list")
        return tuple(_convert(arguments[0], item, key) for item in value)
    if origin is Literal:
        need(value in arguments, "one of " + ", ".join(arguments))
    elif wanted is float:
        need(type(value) in (int, float), "a number")
        may_be_infinite = key.startswith("penalties.") or key in ("search.screen", "search.margin")
        need(abs(value) < 1e9 or (may_be_infinite and value == math.inf), "a finite number")
        is_signed = (
            key.startswith(("penalties.", "features.", "detection.")) or key == "confidence.offset"
        )
        need(is_signed or value >= 0, "zero or more")
        need(key != "min_confidence" or value <= 1, "from 0 to 1")
        return float(value)
    elif wanted is int:
        need(type(value) is int and value > 0, "a whole number above zero")
    elif wanted is bool:
        need(isinstance(value, bool), "true or false")
    else:
        need(isinstance(value, str), "a string")
        return wanted(value)
    return value
