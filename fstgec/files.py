"""Reading and writing users' files, with errors that name the file."""

import gzip
import lzma
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from fstgec.errors import InputError


def read_bytes(path: Path, *, unpack: bool = False) -> bytes:
    """Return a file's content; with `unpack`, that of a gzip or xz file decompressed."""
    try:
        data = path.read_bytes()
        if unpack and data.startswith(b"\x1f\x8b"):
            return gzip.decompress(data)
        if unpack and data.startswith(b"\xfd7zXZ"):
            return lzma.decompress(data)
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: damaged or cut-off archive: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    return data


def decode(data: bytes, name: object) -> str:
    """Return UTF-8 as text, keeping its line ends and byte order mark."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}: line {line} is not UTF-8; save the file as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{name}: holds NUL bytes, so it is binary or UTF-16, not UTF-8 text")
    return text


def split_lines(text: str) -> list[str]:
    """Split at line ends only: `str.splitlines` also splits at form feeds and the like."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def join_lines(lines: Iterable[str]) -> str:
    """Undo `split_lines`. Each line gets its end, so that an empty last one still counts."""
    return "".join(f"{line}\n" for line in lines)


def read_lines(path: Path) -> list[str]:
    """Return the lines of a data file, which may be compressed."""
    return split_lines(decode(read_bytes(path, unpack=True), path))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` if the block succeeds.

    The file is created first, so an unwritable target fails before a long job and not after.
    """
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path}: cannot write: not a regular file")
    scratch = target.with_name(f".fstgec-{os.urandom(8).hex()}")
    try:
        scratch.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from error
    try:
        if target.exists():
            shutil.copymode(target, scratch)
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def rewrite(path: Path, old: str, new: str) -> None:
    """Put a new text in the place of the one that was read from a file, whole or not at all."""
    if not os.access(path, os.W_OK):
        raise InputError(f"{path}: cannot write: the file is read-only")
    try:
        with replacing(path) as scratch:
            with scratch.open("wb") as file:
                file.write(new.encode())
                file.flush()
                os.fsync(file.fileno())
            owner = path.stat()
            with suppress(PermissionError):
                os.chown(scratch, owner.st_uid, owner.st_gid)
            shutil.copymode(path, scratch)
            if path.read_bytes() != old.encode():
                raise InputError(f"{path}: changed while it was being corrected, so left as it is")
    except OSError as error:
        raise InputError(
            f"{path}: cannot write: {error.strerror}; the file is unchanged"
        ) from error


def read_parallel(paths: Sequence[Path]) -> list[list[str]]:
    """Return the lines of files that must have one line for each sentence."""
    files = [read_lines(path) for path in paths]
    for path, lines in zip(paths, files, strict=True):
        if len(lines) != len(files[0]):
            raise InputError(f"{path} has {len(lines)} lines, but {paths[0]} has {len(files[0])}")
    return files


def make_folder(folder: Path) -> None:
    """Make an output folder, so that a bad path fails before a long job and not after."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot write to this folder: {error.strerror}") from error
