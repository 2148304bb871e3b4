"""Folders, settings, reports and rewriting, as a writer uses them."""

import json
import os
import resource
import signal
import subprocess
import sys
import time

import pytest
from helpers import ROOT, run
from hypothesis import given, settings
from hypothesis import strategies as st

from fstgec import Edit, InputError, apply_edits
from fstgec.files import rewrite
from fstgec.formats.diffs import unified_diff
from fstgec.formats.m2 import parse_m2
from fstgec.formats.report import m2_blocks

FAULTY, MENDED = "We recieved it.\n", "We received it.\n"
COMMAND = [sys.executable, "-m", "fstgec", "correct"]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Writes files in a project that uses `ngram`, and makes it the current folder."""
    monkeypatch.chdir(tmp_path)

    def write(contents):
        for name, text in ({"fstgec.toml": 'preset = "ngram"'} | contents).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path

    return write


def test_check_lists_findings_and_says_so_in_its_status(files):
    files({"a.md": "# Title\r\n\r\n*We recieved* it.", "b.txt": MENDED, "empty.tex": ""})
    done = run("check", "a.md", "b.txt")
    assert (done.returncode, done.stdout.decode()) == (
        1,
        "a.md:3:5: spelling: recieved → received\n",
    )
    assert run("check", "b.txt", "empty.tex").returncode == 0
    assert run("check", "a.md", "gone.txt").returncode == 2
    shown = run("check", "a.md", "--color", "always").stdout
    assert (
        b"the word is misspelt: *We \x1b[31;9mrecieved\x1b[0m\x1b[32mreceived\x1b[0m* it." in shown
    )


def test_a_folder_is_walked_as_git_and_the_settings_say(files):
    names = (
        "a.md a.py build/a.md docs/a.tex docs/old/a.md docs/x.txt docs/keep.gen.md docs/b.gen.md"
    )
    folder = files(
        dict.fromkeys([*names.split(), "docs/requirements/dev.txt", ".git/a.txt"], FAULTY)
        | {".gitignore": "build/\n*.gen.md\n", "docs/.gitignore": "!keep.gen.md\nx.txt"}
        | {"fstgec.toml": 'preset = "ngram"\nexclude = ["docs/old"]'}
    )
    (folder / "docs/loop").symlink_to(folder)

    def found(*arguments):
        return [
            line.split(":")[0] for line in run("check", *arguments).stdout.decode().splitlines()
        ]

    assert found(".") == ["a.md", "docs/a.tex", "docs/keep.gen.md"]
    assert found("docs", "docs/old/a.md") == ["docs/a.tex", "docs/keep.gen.md", "docs/old/a.md"]
    assert found("docs/old/a.md", "--force-exclude") == []


def test_each_file_has_the_nearest_settings(files):
    own = '[tool.fstgec]\npreset = "ngram"\ndictionaries = ["words.list"]\ndialect = "gb"'
    text = "We recieved the color.\n"
    files(
        {
            "a.txt": text,
            "b/c/a.txt": text,
            "b/pyproject.toml": own,
            "b/c/pyproject.toml": "",
            "b/words.list": "recieved",
        }
    )
    assert run("correct", ".").stdout == b"We received the color.\nWe recieved the colour.\n"
    assert run("correct", "b", "--disable", "dialect,tense").stdout == text.encode()


def test_a_bad_file_is_named_and_stops_no_other(files):
    bad = {
        "latin.txt": "caf\xe9".encode("latin-1"),
        "zero.md": b"a\0b",
        "a.py": FAULTY,
        "a.rst": FAULTY,
    }
    folder = files(bad | {"deep.tex": "{" * 99, "good.txt": FAULTY})
    done = run("correct", "--in-place", *bad, "deep.tex", "gone.md", "good.txt")
    causes = "not UTF-8", "binary", "Python", "reStructuredText", "nested", "No such file"
    lines = done.stderr.decode().splitlines()
    for line, name, cause in zip(lines, [*bad, "deep.tex", "gone.md"], causes, strict=True):
        assert name in line
        assert cause in line
    assert (done.returncode, (folder / "good.txt").read_text()) == (2, MENDED)
    assert run("correct", "a.rst", "--format", "txt").stdout == MENDED.encode()


def test_in_place_keeps_modes_links_and_unchanged_files(files):
    folder = files({"real.txt": FAULTY, "clean.txt": MENDED})
    (folder / "real.txt").chmod(0o640)
    (folder / "link.txt").symlink_to("real.txt")
    before = (folder / "clean.txt").stat()
    done = run("correct", "--in-place", "link.txt", "real.txt", "clean.txt")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert (folder / "link.txt").is_symlink()
    assert (folder / "real.txt").read_text() == MENDED
    assert (folder / "real.txt").stat().st_mode & 0o777 == 0o640
    after = (folder / "clean.txt").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_a_file_saved_meanwhile_is_not_overwritten(tmp_path):
    (path := tmp_path / "a.txt").write_text("newer")
    with pytest.raises(InputError, match="changed while"):
        rewrite(path, "old", "new")
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "newer")]


def test_a_full_disk_loses_nothing(files):
    folder = files({"a.txt": FAULTY})

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4))

    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [*COMMAND, "--in-place", "a.txt"], capture_output=True, preexec_fn=limit, env=env
    )
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert sorted(path.name for path in folder.iterdir()) == ["a.txt", "fstgec.toml"]
    assert (folder / "a.txt").read_text() == FAULTY
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run([*COMMAND, "a.txt"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (
        2,
        b"fstgec: standard output: No space left on device\n",
    )


def test_a_closed_pipe_and_an_interrupt_are_quiet(files):
    text = (ROOT / "examples/essay.txt").read_text() * 2000
    folder = files({"a.txt": FAULTY, "long.txt": text})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "a.txt"], **pipes) as process:
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")
    command = [*COMMAND, "--in-place", "a.txt", "long.txt"]
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        while (folder / "a.txt").read_text() != MENDED and process.poll() is None:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.wait(), process.stderr.read().strip()) == (130, b"")
    assert (folder / "long.txt").read_text() == text


def test_a_review_writes_what_was_accepted(files):
    folder = files({"a.txt": FAULTY * 3, "b.txt": FAULTY * 2, "c.txt": FAULTY * 2, "d.txt": FAULTY})
    done = run("correct", "--interactive", ".", stdin=b"y\nwhat?\nn\nYes\na\ny\nq\n")
    assert b"We [-recieved-]{+received+} it." in done.stderr
    texts = [(folder / f"{name}.txt").read_text() for name in "abcd"]
    assert texts == [MENDED + FAULTY + MENDED, MENDED * 2, MENDED + FAULTY, FAULTY]


def test_json_and_word_diffs_say_why(files):
    files({"a.txt": FAULTY})
    (edit,) = json.loads(run("correct", "a.txt", "--output-format", "json").stdout)["edits"]
    assert edit["reason"] == "the word is misspelt"
    words = run("correct", "a.txt", "--output-format", "words").stdout
    assert words == b"a.txt:1: We [-recieved-]{+received+} it.  (the word is misspelt)\n"


def test_git_applies_the_commands_diff(files):
    folder = files(
        {"docs/a b.md": "\ufeffOne.\r\n\r\nWe recieved it.", 'q"é.txt': FAULTY, "c.txt": MENDED}
    )
    patch = run("correct", ".", "--output-format", "diff").stdout
    subprocess.run(["git", "apply"], input=patch, check=True)
    assert (folder / "docs/a b.md").read_bytes() == "\ufeffOne.\r\n\r\nWe received it.".encode()
    assert (folder / 'q"é.txt').read_text() == MENDED


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["a", " ", "\n", "\n", "\n", "\r\n", "\f"]), min_size=1, max_size=60),
    st.data(),
)
def test_git_applies_any_diff(tmp_path_factory, pieces, data):
    text, folder = "".join(pieces), tmp_path_factory.mktemp("patch")
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), min_size=2, max_size=8)))
    spans = [
        (start, min(end, start + 2)) for start, end in zip(cuts[::2], cuts[1::2], strict=False)
    ]
    edits = [
        Edit(start, end, text[start:end], data.draw(st.sampled_from(["b", "b\n"])), "", 1)
        for start, end in spans
    ]
    (folder / "a").write_bytes(text.encode())
    patch = unified_diff(folder / "a", text, edits).encode()
    subprocess.run(["git", "apply", f"-p{len(folder.parts)}"], input=patch, cwd=folder, check=True)
    assert (folder / "a").read_bytes() == apply_edits(text, edits).encode()


def test_m2_output_gives_the_corrected_sentences(ngram):
    def corrected(text, *reading):
        document = ngram.read(text, *reading)
        ((_, result),) = ngram.correct_documents([document])
        blocks = parse_m2(m2_blocks(document, result.edits).split("\n"), "")
        return [" ".join(block.corrected()) for block in blocks]

    assert corrected("We recieved the the box .\n\nOK .", "txt", True) == [
        "We received the box .",
        "",
        "OK .",
    ]
    tex = "We ate\\footnote{We recieved it.} a apple."
    assert corrected(tex, "tex") == ["We ate an apple .", "We received it ."]
