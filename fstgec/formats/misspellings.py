"""Lists of misspelt words with their corrections."""

from collections.abc import Iterator
from pathlib import Path

from fstgec.errors import InputError
from fstgec.files import read_lines


def read_misspellings(path: Path) -> Iterator[tuple[str, str]]:
    """Read Mitton's `$right` lists, TOEFL-Spell's table, or lines of `wrong<TAB>right`."""
    lines, right = [line.strip() for line in read_lines(path)], None
    header = lines[0].split("\t") if lines else []
    is_table = {"Misspelling", "Correction"} <= {*header}
    columns = (header.index("Misspelling"), header.index("Correction")) if is_table else (0, 1)
    for number, line in enumerate(lines, 1):
        if not line or (is_table and number == 1):
            continue
        if line.startswith("$"):
            right = line[1:]
        elif right is not None:
            yield line.split()[0], right
        elif len(cells := line.split("\t")) > max(columns):
            yield cells[columns[0]], cells[columns[1]]
        else:
            raise InputError(f"{path}: line {number}: expected `$right`, or `wrong<TAB>right`")
