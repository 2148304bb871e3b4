"""The notebooks run, and are stored with their pictures."""

import nbformat
import pytest
from helpers import ROOT, needs_dot, needs_lmplz
from nbclient import NotebookClient


def pictures(notebook):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    return sum(any(kind.startswith("image/") for kind in each.get("data", ())) for each in outputs)


@needs_dot
@pytest.mark.parametrize(
    "name",
    ["1-cascade", "2-decoder", "3-lattices", pytest.param("4-your-field", marks=needs_lmplz)],
)
def test_a_notebook_runs_and_draws_what_it_stores(name):
    notebook = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4)
    stored = pictures(notebook)
    NotebookClient(notebook, resources={"metadata": {"path": ROOT / "notebooks"}}).execute()
    assert pictures(notebook) == stored > 0
