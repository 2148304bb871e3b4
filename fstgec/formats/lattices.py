"""Reading lattices from a file or folder in any known format, and writing them for OpenFST."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import pynini

from fstgec.errors import InputError
from fstgec.files import decode, make_folder, read_bytes, replacing, split_lines
from fstgec.formats import kaldi, moses, openfst, plf, slf

FORMATS = ("moses-nbest", "moses-graph", "plf", "openfst", "far", "slf", "kaldi")

_FORMAT_OPTION = f"format= (--lattice-format): {', '.join(FORMATS)}"
_NUMBERED = re.compile(r"([0-9]+)(?:\.(?:fst|lat|slf))+(?:\.txt)?(?:\.gz|\.xz)?")
_WRITTEN = re.compile(r"[1-9][0-9]*\.fst")
_SCRATCH_PREFIX = ".fstgec-"

_NBEST_LINE = re.compile(r"\d+\s*\|\|\|")
_GRAPH_LINE = re.compile(r"\d+\s+hyp=")
_SLF_LINE = re.compile(r"\w+=\S")
_FST_LINE = re.compile(r"\d+(?:\s+\d+(?:[ \t]+[^ \t]+){1,3}|\s+(?:[-+.\d]\S*|Infinity))?")
_KALDI_LINE = re.compile(r"\d+\s+(?:\d+\s+\S+\s+(?:\S+\s+)?)?[-+.\de]+,[-+.\de]+(?:,[\d_]*)?")


def read_lattices(
    path: str | Path,
    format: str | None = None,
    *,
    scores: str | None = None,
    symbols: str | Path | None = None,
    acceptor: bool | None = None,
) -> list[pynini.Fst]:
    """Return one word acceptor for each sentence, with symbols attached. A lower cost is better.

    `path` is a file, which may be compressed, or a folder of numbered files. `format` is one of
    `FORMATS`, and by default is told from the content. The other options settle what a file
    cannot say: whether PLF `scores` are "log" or "probability", the table of `symbols` for
    integer labels, and whether OpenFST text is an `acceptor`.
    """
    if format not in (None, *FORMATS):
        raise InputError(f"unknown lattice format {format!r}; choose a {_FORMAT_OPTION}")
    if scores not in (None, *plf.SCORES):
        raise InputError(f"scores= (--scores) is {' or '.join(plf.SCORES)}, not {scores!r}")
    table = None if symbols is None else openfst.read_table(Path(symbols))
    path = Path(path)
    if not path.is_dir():
        return _read_file(path, format, scores, table, acceptor)
    lattices = []
    for file in _numbered_files(path):
        found = _read_file(file, format, scores, table, acceptor)
        if len(found) != 1:
            raise InputError(f"{file}: holds {len(found)} lattices, but a numbered file holds one")
        lattices += found
    return lattices


def _read_file(
    path: Path,
    format: str | None,
    scores: str | None,
    table: openfst.Table | None,
    acceptor: bool | None,
) -> list[pynini.Fst]:
    name = str(path)
    data = read_bytes(path, unpack=True)
    if format in (None, "openfst", "far"):
        if data.startswith(openfst.FST_MAGIC):
            return [openfst.read_binary(data, name, table)]
        if format == "far" or data.startswith((openfst.FAR_MAGIC, openfst.STREAMED_FAR_MAGIC)):
            return openfst.read_far(data, name, table)
    lines = split_lines(decode(data, name))
    del data
    match format or _detect(lines, name):
        case "moses-nbest":
            return moses.read_nbest(lines, name)
        case "moses-graph":
            return moses.read_graph(lines, name)
        case "plf":
            return plf.read_plf(lines, name, scores)
        case "slf":
            return slf.read_slf(lines, name)
        case "kaldi":
            return kaldi.read_kaldi(lines, name, table)
        case _:
            return openfst.read_text(lines, name, table, acceptor)


def _detect(lines: Sequence[str], name: str) -> str:
    """Return the format of a text file."""
    filled = (line for line in map(str.strip, lines) if line and not line.startswith("#"))
    if not (head := list(islice(filled, 50))):
        raise InputError(f"{name}: holds no lattice")
    first, *rest = head
    if _NBEST_LINE.match(first):
        return "moses-nbest"
    if _GRAPH_LINE.match(first):
        return "moses-graph"
    # PLF may start with any number of plain sentences, which could look like anything.
    if any(map(plf.OPENING.match, lines)):
        return "plf"
    if _SLF_LINE.match(first):
        return "slf"
    # A Kaldi key may be a number, like the line of a final state.
    may_be_key = first.isdecimal() or not _FST_LINE.fullmatch(first)
    if may_be_key and any(map(_KALDI_LINE.fullmatch, rest)):
        return "kaldi"
    if _FST_LINE.fullmatch(first):
        return "openfst"
    if len(first.split()) == 1 and any(map(_FST_LINE.fullmatch, rest[:1])):
        return "kaldi"
    raise InputError(
        f"{name}: line 1: cannot tell the lattice format; name it with {_FORMAT_OPTION}"
    )


def _numbered_files(folder: Path) -> list[Path]:
    with _reporting(folder, "read"):
        entries = sorted(folder.iterdir())
    files: dict[int, Path] = {}
    for file in entries:
        if found := _NUMBERED.fullmatch(file.name):
            if (other := files.setdefault(int(found[1]), file)) != file:
                raise InputError(f"{folder}: {other.name} and {file.name} have the same number")
    if entries and not files:
        raise InputError(f"{folder}: holds no numbered lattices, such as 1.fst or 0.slf")
    numbers = range(first := 0 if 0 in files else 1, first + len(files))
    for number in numbers:
        if number not in files:
            raise InputError(f"{folder}: has {files[max(files)].name} but no lattice {number}")
    return [files[number] for number in numbers]


def write_lattices(path: str | Path, fsts: Iterable[pynini.Fst]) -> None:
    """Write FSTs with their symbols: to a FAR if `path` ends in .far, else as 1.fst, 2.fst, ….

    The target is checked before the first FST is asked for, and replaced after the last.
    """
    path = Path(path)
    binaries = (_serialise(fst, f"{path}: lattice {n}") for n, fst in enumerate(fsts, 1))
    if path.suffix.lower() == ".far":
        _write_far(path, binaries)
    else:
        _write_folder(path, binaries)


def _serialise(fst: pynini.Fst, place: str) -> bytes:
    if fst.arc_type() != "standard":
        raise InputError(f"{place} has {fst.arc_type()} arcs; only standard arcs can be written")
    if fst.output_symbols() is None and fst.num_states():
        raise InputError(f"{place} has no output symbol table, so its words would be lost")
    return fst.write_to_string()


def _write_far(path: Path, binaries: Iterable[bytes]) -> None:
    with replacing(path) as scratch:
        for piece in openfst.pack_far(binaries):
            # Only the write is guarded: an OSError from making the lattices is not this file's.
            with _reporting(path, "write"), scratch.open("ab") as file:
                file.write(piece)


def _write_folder(folder: Path, binaries: Iterable[bytes]) -> None:
    is_new = not folder.exists()
    make_folder(folder)
    try:
        old = _written_files(folder)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=folder) as scratch:
            names = []
            for number, binary in enumerate(binaries, 1):
                names.append(f"{number}.fst")
                with _reporting(folder, "write"):
                    Path(scratch, names[-1]).write_bytes(binary)
            with _reporting(folder, "write"):
                for name in names:
                    Path(scratch, name).replace(folder / name)
                for name in old.difference(names):
                    (folder / name).unlink()
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise


def _written_files(folder: Path) -> set[str]:
    """Return the names of an earlier write's files, and refuse a folder that holds others."""
    with _reporting(folder, "write"):
        files = sorted(f for f in folder.iterdir() if not f.name.startswith(_SCRATCH_PREFIX))
    for file in files:
        if not (_WRITTEN.fullmatch(file.name) and file.is_file()):
            raise InputError(
                f"{folder}: holds {file.name}; write lattices to a new or empty folder, "
                "or to a .far file"
            )
    return {file.name for file in files}


@contextmanager
def _reporting(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot {verb}: {error.strerror}") from error
