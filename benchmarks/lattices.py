"""System combination, and other systems' outputs as an n-best list, on CoNLL-2014."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from common import corrected, parser, print_header, print_row, test_sets
from pynini import Fst

from fstgec import build_pipeline, read_lattices
from fstgec.files import read_parallel

NEURAL = """T5-11B UL2-20B Chat-LLaMa-2-13B-FT Chat-LLaMa-2-7B-FT GECToR-2024 EditScorer
CTC-Copy""".split()
STATISTICAL = ["AMU16", "AMU16-dense-wikilm", "lmgec-lite"]


def outputs(folder: Path, names: Sequence[str]) -> list[list[str]]:
    return read_parallel([folder / f"{name}.txt" for name in names])


def as_nbest(systems: Sequence[Sequence[str]]) -> str:
    """Return a Moses n-best list in which each system is half a nat behind the one before."""
    return "".join(
        f"{number} ||| {line.replace('&', '&amp;').replace('|', '&#124;')} ||| ||| {-rank / 2}\n"
        for number, lines in enumerate(zip(*systems, strict=True))
        for rank, line in enumerate(lines)
    )


def lattices_of(systems: Sequence[Sequence[str]]) -> list[Fst]:
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "nbest").write_text(as_nbest(systems), encoding="utf-8")
        return read_lattices(path)


def main() -> None:
    data = parser(__doc__).parse_args().data
    conll, folder, pipeline = test_sets(data)[0], data / "systems/conll14", build_pipeline()
    source = "\n".join(conll.sources)

    def show(name: str, lines: Sequence[str]) -> None:
        counts = conll.total(lines)
        print_row(name, counts.precision, counts.recall, counts.f_score)

    print_header("System", "P", "R", "F0.5")
    show("Majority vote of seven neural systems", *outputs(folder, ["vote-of-7"]))
    texts = ["\n".join(lines) for lines in outputs(folder, NEURAL)]
    show("`combine` of the seven", pipeline.combine(source, texts).text.split("\n"))
    show("`neural`", corrected(pipeline, conll))
    result = pipeline.correct(source, lattice=lattices_of(outputs(folder, STATISTICAL)))
    show("`neural` on an n-best list of three statistical systems", result.text.split("\n"))


if __name__ == "__main__":
    main()
