"""False alarms on edited prose, and whether confidence means what it says.

Nothing is tuned on CWEB-S dev or on the test sets. CWEB marks no documents, so it is read as one.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from common import parser, print_header, print_row

from fstgec import Correction, apply_edits, build_pipeline
from fstgec.formats.m2 import read_m2
from fstgec.train.devsets import MaxMatchSet

BANDS = 5


def verdicts(gold: MaxMatchSet, result: Correction) -> Iterator[tuple[float, bool]]:
    """Yield each edit's confidence, and whether an annotator made it too."""
    text = "\n".join(gold.sources)
    starts = [0, *accumulate(len(source) + 1 for source in gold.sources)]
    for edit in result.edits:
        line = bisect_right(starts, edit.start) - 1
        alone = apply_edits(text, [edit], starts[line], starts[line + 1] - 1)
        yield edit.confidence, any(counts.correct for counts in gold.by_annotator(line, alone))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--preset", default="neural")
    given = arguments.parse_args()
    pipeline = build_pipeline(given.preset)
    paths = given.data / "dev/cweb-dev.S.m2", given.data / "test/conll14.m2"
    judged = {}
    print_header("Set", "Clean sentences", "Changed, %", "P", "R", "F0.5")
    for path in paths:
        gold = MaxMatchSet(path)
        result = pipeline.correct("\n".join(gold.sources), tokenized=True)
        outputs, judged[gold.name] = result.text.split("\n"), [*verdicts(gold, result)]
        clean = [at for at, block in enumerate(read_m2(path)) if not any(block.annotations)]
        changed = 100 * sum(outputs[at] != gold.sources[at] for at in clean) / len(clean)
        counts = gold.total(outputs)
        print_row(gold.name, len(clean), changed, counts.precision, counts.recall, counts.f_score)
    print()
    print_header("Set", "Confidence, %", "Edits", "Mean confidence", "Precision")
    for name, edits in judged.items():
        bands = defaultdict(list)
        for edit in edits:
            bands[min(int(edit[0] * BANDS), BANDS - 1)].append(edit)
        for band, own in sorted(bands.items()):
            means = (100 * sum(column) / len(own) for column in zip(*own, strict=True))
            print_row(
                name, f"{100 * band // BANDS} to {100 * (band + 1) // BANDS}", len(own), *means
            )


if __name__ == "__main__":
    main()
