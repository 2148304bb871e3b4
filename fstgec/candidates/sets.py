"""The confusion sets in grammars/. docs/configuration.md describes their format."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fstgec.errors import ConfigError
from fstgec.files import read_lines
from fstgec.text.tokens import split_words

SHIPPED = Path(__file__).parent.parent / "grammars"
NOTHING = "<eps>"
_KIND = re.compile(r"[a-z][a-z0-9-]*")


class Rule(NamedTuple):
    """`source` may become `target`. Either may be empty."""

    source: tuple[str, ...]
    target: tuple[str, ...]
    kind: str
    cost: float


def grammar_files(extra: Sequence[Path]) -> dict[str, Path]:
    """Return the file of each kind. A user's file replaces the shipped one of the same name."""
    files = {}
    for place in (SHIPPED, *extra):
        if not place.exists():
            raise ConfigError(f"{place}: no such grammar file or folder")
        found = sorted(place.glob("*.tsv")) if place.is_dir() else [place]
        if not found:
            raise ConfigError(f"{place}: this folder of grammars has no .tsv file")
        for path in found:
            if not _KIND.fullmatch(path.stem):
                raise ConfigError(
                    f"{path}: a grammar's name is its kind of edit, so it may hold only "
                    "lower-case letters, digits and hyphens"
                )
            files[path.stem] = path
    return files


def read_rules(extra: Sequence[Path] = ()) -> list[Rule]:
    return [
        rule
        for kind, path in grammar_files(extra).items()
        for rule in parse_rules(read_lines(path), kind, str(path))
    ]


def parse_rules(lines: Iterable[str], kind: str, name: str) -> Iterator[Rule]:
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        place = f"{name}: line {number}"
        columns = line.rstrip().split("\t")
        if len(columns) > 3 or (len(columns) == 1 and "|" not in line):
            raise ConfigError(
                f"{place}: expected `a|b|c`, or `from<TAB>to` and perhaps `<TAB>cost`"
            )
        try:
            cost = float(columns[2]) if len(columns) == 3 else 0.0
        except ValueError:
            cost = math.nan
        if not abs(cost) < 1e6:
            raise ConfigError(f"{place}: the cost {columns[2]!r} is not a finite number")
        sources, targets = _phrases(columns[0], place), _phrases(columns[:2][-1], place)
        yield from (Rule(old, new, kind, cost) for old in sources for new in targets if old != new)


def _phrases(column: str, place: str) -> list[tuple[str, ...]]:
    phrases = [phrase.strip() for phrase in column.split("|")]
    if not all(phrases):
        raise ConfigError(f"{place}: an entry is empty; write {NOTHING} for no word")
    return [() if phrase == NOTHING else _words(phrase) for phrase in phrases]


def _words(phrase: str) -> tuple[str, ...]:
    # On its own, "'s" is the clitic and not a quotation mark and a letter.
    return (phrase,) if phrase.startswith("'") else tuple(split_words(phrase))


def read_word_list(path: Path) -> list[str]:
    """Return the words of a file that has one on each line, and comments after `#`."""
    return [word for line in read_lines(path) for word in line.partition("#")[0].split()]
