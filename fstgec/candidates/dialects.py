"""American and British spelling. Both are right unless one is asked for."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from fstgec.candidates.candidate import DIALECT, Candidate
from fstgec.candidates.case import is_plain
from fstgec.files import read_lines

SHIPPED = Path(__file__).parent.parent / "models/dialects.tsv"
HEADER = "# version 1: a spelling, the only dialect that has it, and the other's spelling"


class Dialects:
    """`wanted` is `us`, `gb` or `any`."""

    def __init__(self, wanted: str) -> None:
        self._wanted = wanted

    @cached_property
    def _table(self) -> dict[str, tuple[str, str]]:
        rows = (line.split("\t") for line in read_lines(SHIPPED)[1:])
        return {word: (dialect, other) for word, dialect, other in rows}

    def _other(self, word: str) -> str | None:
        return self._table.get(word.lower(), (None, None))[1]

    def spelt(self, word: str) -> str:
        """Return a word as the wanted dialect spells it."""
        if "-" in word:
            return "-".join(map(self.spelt, word.split("-")))
        dialect, other = self._table.get(word.lower(), (self._wanted, word))
        if self._wanted in ("any", dialect) or not is_plain(word):
            return word
        return other if word.islower() else other.title()

    def settled(
        self, words: Sequence[str], candidates: Sequence[Candidate], names: frozenset[int]
    ) -> list[Candidate]:
        """Return candidates that keep to the dialect, and those that bring the words to it."""
        found = [each for each in candidates if not self._only_respells(words, each)]
        if self._wanted == "any":
            return found
        for at, each in enumerate(found):
            found[at] = each._replace(words=(*map(self.spelt, each.words),))
        found += [
            Candidate(at, at + 1, (spelt,), DIALECT)
            for at, word in enumerate(words)
            if at not in names and (spelt := self.spelt(word)) != word
        ]
        changes = {each[:3]: each for each in found if each.words != words[each.start : each.end]}
        return sorted(changes.values())

    def keeps(self, words: Sequence[str], edit: Candidate) -> bool:
        """Does an edit keep to the dialect, and do more than go from one to the other?"""
        is_spelt = all(self.spelt(word) == word for word in edit.words)
        return is_spelt and not self._only_respells(words, edit)

    def _only_respells(self, words: Sequence[str], edit: Candidate) -> bool:
        if not edit.end - edit.start == len(edit.words) == 1:
            return False
        old, new = words[edit.start].lower(), edit.words[0].lower()
        return new == self._other(old) or old == self._other(new)
