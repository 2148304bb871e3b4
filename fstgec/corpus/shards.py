"""Correcting one shard: a text file, which is one document, or JSON Lines, one in each record."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fstgec.corrector import Pipeline
from fstgec.errors import InputError
from fstgec.files import decode, read_bytes
from fstgec.formats.report import edit_records, json_line
from fstgec.project import RECORDS, Project, format_of


@dataclass(frozen=True)
class Job:
    """All that a process needs to correct shards. `choices` are `build_pipeline`'s arguments."""

    settings: Path | None
    preset: str | None
    choices: Mapping[str, Any]
    format: str | None
    tokenized: bool
    field: str
    with_edits: bool

    @cached_property
    def pipeline(self) -> Pipeline:
        return Project(None, self.preset).pipeline(self.settings, self.choices)

    def corrected(self, path: Path, name: str) -> str:
        """Return a shard's output. `name` is the shard as the user gave it."""
        text = decode(read_bytes(path), name)
        try:
            if path.suffix.lower() in RECORDS:
                return "\n".join(self._records(text.removeprefix("\ufeff").split("\n")))
            format = self.format or ("txt" if self.tokenized else format_of(path, text))
            result = self.pipeline.correct(text, format=format, tokenized=self.tokenized)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        return json_line(name, text, result) if self.with_edits else result.text

    def _records(self, lines: list[str]) -> Iterator[str]:
        """A record that does not change keeps its bytes. The last line gets its end."""
        records = [self._record(line, number) for number, line in enumerate(lines, 1)]
        texts = (record[self.field] for record in records if record)
        found = self.pipeline.correct_many(
            texts, format=self.format or "txt", tokenized=self.tokenized
        )
        for line, record in zip(lines, records, strict=True):
            if record and ((result := next(found)).edits or self.with_edits):
                more = (
                    {"edits": edit_records(record[self.field], result)} if self.with_edits else {}
                )
                written = json.dumps(
                    record | {self.field: result.text} | more, ensure_ascii=line.isascii()
                )
                # Half a surrogate pair, which JSON allows, goes back to being an escape.
                line = written.encode(errors="backslashreplace").decode() + "\r" * line.endswith(
                    "\r"
                )
            yield line
        if lines[-1]:
            yield ""

    def _record(self, line: str, number: int) -> dict[str, Any]:
        if not line.strip():
            return {}
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"line {number} is not JSON: {error}") from None
        if not isinstance(record, dict) or not isinstance(record.get(self.field), str):
            raise InputError(f'line {number} has no string "{self.field}"; see --field')
        if self.with_edits and "edits" in record:
            raise InputError(f'line {number} has "edits" of its own, which ours would replace')
        return record
