"""A folder of corrected shards, which knows what is finished."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from fstgec import __version__
from fstgec.candidates.sets import grammar_files
from fstgec.corpus.shards import Job
from fstgec.errors import InputError
from fstgec.files import make_folder, read_bytes, replacing
from fstgec.project import Project

_RECEIPTS = ".fstgec"


@dataclass(frozen=True)
class Outputs:
    """Each output has a receipt: empty while it is written, then saying what it was made from."""

    folder: Path
    settings: str

    @classmethod
    def of(cls, folder: Path, job: Job) -> Outputs:
        config = Project(None, job.preset).load(job.settings)
        choices = {
            name: it for name, it in job.choices.items() if name not in ("threads", "device")
        }
        files = [
            *config.dictionaries,
            *grammar_files(config.grammars).values(),
            choices["dictionary"],
        ]
        digest = hashlib.sha256(repr((__version__, config, replace(job, choices=choices))).encode())
        for path in filter(None, files):
            digest.update(read_bytes(path))
        make_folder(folder / _RECEIPTS)
        return cls(folder.absolute(), digest.hexdigest())

    def receipt(self, shard: Path) -> str:
        status = shard.stat()
        return f"1 {self.settings} {status.st_size} {status.st_mtime_ns}\n"

    def is_done(self, shard: Path, name: str) -> bool:
        """Raise if writing would replace a file that is not an earlier output."""
        target, receipt = self.folder / name, self.folder / _RECEIPTS / name
        if target.exists() and (not receipt.exists() or target.samefile(shard)):
            raise InputError(f"{target} is not an earlier output, and is left as it is")
        return target.exists() and receipt.read_text() == self.receipt(shard)

    def write(self, name: str, text: str, receipt: str) -> None:
        for path, content in (
            (self.folder / _RECEIPTS / name, ""),
            (self.folder / name, text),
            (self.folder / _RECEIPTS / name, receipt),
        ):
            make_folder(path.parent)
            with replacing(path) as scratch, scratch.open("wb") as file:
                file.write(content.encode())
                file.flush()
                os.fsync(file.fileno())
