"""A writer's files: which to read, in which format, and under whose settings."""

import mimetypes
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fstgec.config import Config, config_of, load_config, own_table, read_overrides
from fstgec.corrector import Pipeline
from fstgec.errors import InputError
from fstgec.files import read_lines
from fstgec.pipeline import build_pipeline

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

FORMATS = {".txt": "txt", ".text": "txt", ".md": "md", ".markdown": "md", ".tex": "tex"}
_OTHERS = frozenset(
    ".adoc .asciidoc .mdx .rmd .qmd .rnw .org .textile .wiki .mediawiki .pod .ipynb .cls .sty .cfg "
    ".conf .env .lock .vue .svelte .astro".split()
)
"""Languages that neither Pygments nor the table of media types knows on every machine."""
RECORDS = ".jsonl", ".ndjson"
"""The extensions of files that hold a document in each line."""
_NOT_PROSE = (
    ".git/ .hg/ .svn/ node_modules/ CMakeLists.txt CMakeCache.txt robots.txt *requirements*.txt "
    "**/requirements/*.txt constraints*.txt *.egg-info/ LICENSE* LICENCE* COPYING*"
).split()
"""What `exclude` always starts with."""

type _Rules = tuple[tuple[Path, GitIgnoreSpec], ...]


def format_of(path: Path, text: str) -> str:
    """Return a file's format by its name, refusing other markup and programs."""
    if path.suffix.lower() in FORMATS:
        return FORMATS[path.suffix.lower()]
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(path.name) or find_lexer_class_for_filename(
        path.name.lower()
    )
    media = mimetypes.MimeTypes().guess_file_type(path)[0] or ""
    is_media = media.endswith(("xml", "json", "csv", "values", "rtf", "vtt", "vcard"))
    if lexer or is_media or path.suffix.lower() in _OTHERS or text.startswith("#!"):
        language = lexer.name if lexer else "a format that is not prose"
        raise InputError(f"looks like {language}; give --format txt, md or tex to read it anyway")
    return "txt"


class Project:
    """Finds each file's settings: those of `config`, or else the nearest above it."""

    def __init__(self, config: Path | None, preset: str | None) -> None:
        self._config, self.preset = config, preset
        self._nearest, self.load = cache(self._find), cache(self._load)
        self._excluded = cache(lambda settings: _spec([*_NOT_PROSE, *self.load(settings).exclude]))

    def settings(self, path: Path) -> Path | None:
        """Return the file that has the settings for this one."""
        return self._config or self._nearest(Path(os.path.abspath(path)).parent)  # noqa: PTH100

    def pipeline(self, settings: Path | None, choices: Mapping[str, Any]) -> Pipeline:
        """Return a corrector with these settings and with `build_pipeline`'s arguments."""
        return build_pipeline(self.load(settings), **choices)

    def _find(self, folder: Path) -> Path | None:
        for path in folder / "fstgec.toml", folder / "pyproject.toml":
            if os.path.isfile(path) and own_table(path) is not None:  # noqa: PTH113
                return path
        return None if folder == folder.parent else self._nearest(folder.parent)

    def _load(self, settings: Path | None) -> Config:
        if settings is None or self._config:
            return load_config(settings, self.preset)
        chosen = {"preset": self.preset} if self.preset else {}
        return config_of(read_overrides(settings) | chosen, settings)

    def excludes(self, path: Path) -> bool:
        """Does `exclude` name this? Its patterns are relative to the file that has them."""
        settings, path = self.settings(path), path.parent.resolve() / path.name
        folder = (settings or path.parent).parent.resolve()
        base = folder if path.is_relative_to(folder) else Path(path.anchor)
        return _is_ignored(path, ((base, self._excluded(settings)),))

    def walk(self, folder: Path, complain: Callable[[object], None]) -> Iterator[Path]:
        """Yield a folder's documents in order. Links are not followed: they may lead out of it."""
        top = folder.resolve()
        chain = [top, *top.parents]
        root = next((at for at, each in enumerate(chain) if (each / ".git").exists()), 0)
        rules = _rules(chain[root], ".git/info/exclude")
        for above in reversed(chain[1 : root + 1]):
            rules += _rules(above, ".gitignore")
        waiting = [(folder, top, rules)]
        while waiting:
            path, real, rules = waiting.pop()
            try:
                if real.is_dir():
                    rules += _rules(real, ".gitignore")
                    inside = sorted(real.iterdir(), reverse=True)
                    waiting += [(path / p.name, p, rules) for p in inside if self._wants(p, rules)]
                else:
                    yield path
            except (OSError, InputError) as error:
                complain(f"{path}: {error.strerror}" if isinstance(error, OSError) else error)

    def _wants(self, path: Path, rules: _Rules) -> bool:
        is_document = path.suffix.lower() in FORMATS and path.is_file()
        is_folder = path.is_dir() and not (path / "pyvenv.cfg").exists()
        if path.is_symlink() or not (is_document or is_folder):
            return False
        return not _is_ignored(path, rules) and not self.excludes(path)


def _spec(patterns: Sequence[str]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise InputError(f"cannot read the patterns of files to leave out: {error}") from error


def _rules(folder: Path, name: str) -> _Rules:
    return ((folder, _spec(read_lines(folder / name))),) if (folder / name).is_file() else ()


def _is_ignored(path: Path, rules: _Rules) -> bool:
    """As in git, the deepest file of patterns that says anything decides."""
    for base, spec in reversed(rules):
        name = path.relative_to(base).as_posix() + "/" * path.is_dir()
        if (verdict := spec.check_file(name).include) is not None:
            return verdict
    return False
