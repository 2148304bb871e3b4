"""Reading Kaldi's text lattices, compact or plain."""

from collections.abc import Sequence

import pynini

from fstgec.errors import InputError
from fstgec.formats.builder import Builder, MalformedError, blocks, integer, located, number, quoted
from fstgec.formats.openfst import Labels, Table


def read_kaldi(lines: Sequence[str], name: str, table: Table | None = None) -> list[pynini.Fst]:
    """Return the lattices in the file's order. Their keys are not used."""
    entries = blocks(lines)
    used = {row[_word_column(row)] for _, *rows in entries for _, row in rows if len(row) > 2}
    labels = Labels(used, table, escaped=False)
    lattices = []
    for (last, key), *rows in entries:
        builder = Builder()
        word_columns = set()
        for last, row in rows:
            with located(name, last):
                state = builder.state(integer(row[0], "a state"))
                if len(row) <= 2:
                    builder.final(state, _cost(row[1:]))
                    continue
                word_columns.add(column := _word_column(row))
                if len(row) > 5 or len(word_columns) > 1:
                    raise MalformedError("expected `from to [transition] word graph,acoustic`")
                target = builder.state(integer(row[1], "a state"))
                builder.arc(
                    state, target, labels.of(row[column], builder), _cost(row[column + 1 :])
                )
        # Kaldi ends each lattice with a blank line. Without it, only a whole lattice will do.
        unfinished = last == len(lines) and (not rows or builder.dead_ends())
        if unfinished or (rows and not builder.has_final):
            raise InputError(
                f"{name}: line {last}: lattice {quoted(' '.join(key))} stops short of a final "
                "state; is the file cut off?"
            )
        lattices.append(builder.finish())
    return lattices


def _word_column(row: Sequence[str]) -> int:
    """A compact arc has its word third. A plain one has a transition id there."""
    return 2 if len(row) == 3 or (len(row) == 4 and "," in row[3].strip(",")) else 3


def _cost(weight: Sequence[str]) -> float:
    """Return the graph cost plus the acoustic cost of a weight that may be absent."""
    if not weight:
        return 0.0
    parts = weight[0].split(",")
    if len(parts) not in (2, 3):
        raise MalformedError(f"expected `graph,acoustic` costs, found {quoted(weight[0])}")
    return number(parts[0], "a graph cost") + number(parts[1], "an acoustic cost")
