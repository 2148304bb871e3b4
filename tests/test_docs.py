"""The manual's examples run, and its links lead somewhere."""

import re

import pytest
from helpers import ROOT, run

import fstgec

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("fstgec/models/**/README.md")]


@pytest.mark.parametrize(
    "name", ["README.md", *(f"docs/{page}.md" for page in ("lattices", "notebooks", "detection"))]
)
def test_python_examples_run(name, neural, monkeypatch):
    build = fstgec.build_pipeline
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(fstgec, "build_pipeline", lambda *a, **k: build(*a, **k) if a else neural)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / name).read_text(), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


def test_the_readmes_commands_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    commands = re.findall(
        r"\.venv/bin/fstgec (correct [^-].*|check.*)", (ROOT / "README.md").read_text()
    )
    assert len(commands) == 3
    for command in commands:
        done = run(*command.split(), "--preset", "ngram")
        assert (done.returncode < 2, done.stderr) == (True, b"")


def test_the_example_config_loads(configured):
    (example,) = re.findall(
        r"```toml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.S
    )
    config = configured(example.replace("my-grammars", str(ROOT / "grammars")), "neural")
    assert config.penalties["determiner"] == 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
