"""The supervised table of Stahlberg, Bryant and Byrne (2019), from our system beside theirs.

The rows that are not presets are tuned here, on one dev set.
"""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from common import corrected, parser, print_header, print_row, test_sets

from fstgec import Pipeline, build_pipeline
from fstgec.config import MODELS, Table, as_toml, load_config, merged
from fstgec.smt.decoder import Decoder
from fstgec.smt.lines import Language, translate_line
from fstgec.smt.model import SHIPPED
from fstgec.train.devsets import DevSet, read_dev_set
from fstgec.train.tune import Cache, tune

PAPER_SMT = 48.18


def built(table: Table) -> Pipeline:
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "row.toml").write_text(as_toml(table, Path(folder)))
        return build_pipeline(path)


def tuned(table: Table, dev: DevSet) -> Pipeline:
    pipeline = built(table)
    return built(merged(table, tune(pipeline, [Cache(pipeline, dev)], [1.0], 3, lambda _: None)))


def rows(second: str) -> Iterator[tuple[str, Table, tuple[object, ...]]]:
    """Yield each row's name, its config, and the paper's F0.5 and GLEU."""
    smt, neural = {"lattice": {"smt": str(SHIPPED)}}, load_config("neural")
    yield "SMT + E + 5-gram", {"preset": "ngram", **smt}, (49.83, 53.20)
    lm = {"model": neural.scorers[0].model, "prompt": neural.scorers[0].prompt}
    lm |= {"weight": 0.8, "vocabulary": neural.scorers[0].vocabulary}
    nmt = {"model": str(MODELS / "nmt"), "weight": 0.4}
    one = {"preset": "neural", "scorers": [lm, nmt], **smt}
    without_e = {"penalties": {kind: math.inf for kind in neural.penalties if kind != "smt"}}
    yield "SMT + NMT + LM, without E", one | without_e, (54.61, 51.75)
    yield "SMT + NMT + LM, with E", one, (56.33, 55.39)
    both = [lm, nmt, {"model": second, "weight": 0.2}]
    yield "SMT + 2 NMT + LM, with E", one | {"scorers": both}, (58.40, 55.60)
    for preset in "supervised", "supervised-fast":
        yield f"`{preset}`", {"preset": preset}, ("", "")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--nmt", default="google/flan-t5-small", help="the second NMT model")
    arguments.add_argument("--only", default="", help="a pattern for the names of the rows to run")
    arguments.add_argument(
        "--tune-on", type=int, default=450, help="so many sentences of the dev set"
    )
    arguments.add_argument("--dev", type=Path, help="default: dev/conll13.m2 in the data folder")
    given = arguments.parse_args()
    conll, jfleg = test_sets(given.data)
    dev = read_dev_set(given.dev or given.data / "dev/conll13.m2")
    dev.sources = dev.sources[: given.tune_on]
    decoder = Decoder(SHIPPED, *Language.shipped())
    alone = [[translate_line(decoder, line) for line in each.sources] for each in (conll, jfleg)]
    base = conll.score(alone[0])

    def show(name: str, outputs: Sequence[Sequence[str]], paper: tuple[object, ...]) -> None:
        counts = conll.total(outputs[0])
        scores = counts.precision, counts.recall, counts.f_score, jfleg.score(outputs[1])
        theirs = f"{paper[0] / PAPER_SMT - 1:.0%}" if isinstance(paper[0], float) else ""
        print_row(name, *scores, f"{counts.f_score / base - 1:.0%}", *paper, theirs)

    measures = "F0.5", "GLEU", "gain over SMT"
    print_header("System", "P", "R", *measures, *(f"Paper {name}" for name in measures))
    show("SMT", alone, (PAPER_SMT, 50.86))
    for name, table, paper in rows(given.nmt):
        if re.search(given.only, name):
            pipeline = tuned(table, dev) if len(table) > 1 else built(table)
            show(name, [corrected(pipeline, each) for each in (conll, jfleg)], paper)


if __name__ == "__main__":
    main()
