"""Each feature's command on a small input and on ten times as much: processor time and memory."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from common import parser, print_header, print_row

from fstgec.files import join_lines, read_lines

LATTICES = Path(__file__).parent.parent / "lattices"
READ = "import sys, fstgec; fstgec.read_lattices(sys.argv[1], symbols=sys.argv[2] or None)"
NGRAM = "--preset", "ngram", "--threads", "1"

type Command = list[object]


def features(data: Path, folder: Path) -> Iterator[tuple[str, int, Callable[[int], Command]]]:
    """Yield each feature, its small size in sentences, and what makes its command for a size."""

    def lines(name: str, size: int) -> Path:
        (path := folder / Path(name).name).write_text(
            join_lines(islice(cycle(read_lines(data / name)), size))
        )
        return path

    def blocks(name: str, size: int) -> Path:
        found = join_lines(read_lines(data / name)).split("\n\n")[:size]
        (path := folder / "blocks.m2").write_text("\n\n".join(found) + "\n")
        return path

    def lattices(example: Path, size: int) -> Command:
        text = example.read_text().rstrip("\n") + "\n" * (1 + (example.suffix == ".txt"))
        copies = [text.replace("sentence", f"s{n}-") for n in range(size // 3)]
        if example.suffix in (".nbest", ".graph"):
            copies = [
                re.sub(r"(?m)^\d", lambda m, n=n: str(3 * n + int(m[0])), c)
                for n, c in enumerate(copies)
            ]
        (path := folder / example.name).write_text("".join(copies))
        return ["-c", READ, path, LATTICES / "words.txt" if ".ark" in example.name else ""]

    def fstgec(*arguments: object) -> Command:
        return ["-m", "fstgec", *arguments]

    for example in sorted(LATTICES.glob("example.*")):
        yield f"read {example.name}", 1500, partial(lattices, example)
    wi, source, train = "dev/wi-dev.m2", "dev/wi-dev.src", "train/wi.train.m2.xz"
    systems = [f"systems/wi-dev/{name}.txt" for name in ("T5-11B", "UL2-20B", "GECToR-2024")]
    jfleg = [f"dev/jfleg-dev.{end}" for end in ("src", "ref0", "ref1", "ref2")]
    yield (
        "evaluate m2",
        300,
        lambda n: fstgec("evaluate", "m2", blocks(wi, n), lines(systems[0], n)),
    )
    yield "evaluate gleu", 750, lambda n: fstgec("evaluate", "gleu", *(lines(f, n) for f in jfleg))
    yield "evaluate bleu", 750, lambda n: fstgec("evaluate", "bleu", *(lines(f, n) for f in jfleg))
    yield "correct", 400, lambda n: fstgec("correct", "--tokenized", lines(source, n), *NGRAM)
    yield (
        "combine",
        150,
        lambda n: fstgec("combine", *(lines(f, n) for f in (source, *systems)), *NGRAM),
    )
    yield "tune", 100, lambda n: fstgec("tune", blocks(wi, n), "-o", folder / "a.toml", *NGRAM)
    yield "translate", 100, lambda n: fstgec("translate", lines(source, n))
    yield "corrupt", 2000, lambda n: fstgec("corrupt", lines("text/tatoeba.txt.xz", n))
    yield (
        "train smt",
        300,
        lambda n: fstgec("train", "smt", blocks(train, n), "-o", folder / f"{n}"),
    )


def measure(command: Command) -> tuple[float, int]:
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *map(str, command)], stdout=quiet, stderr=quiet)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss // 1000


def main() -> None:
    data = parser(__doc__).parse_args().data
    print_header("Feature", "Sentences", "Seconds", "MB", "Seconds at 10×", "MB at 10×")
    with TemporaryDirectory() as folder:
        for name, size, command in features(data, Path(folder)):
            print_row(name, size, *measure(command(size)), *measure(command(10 * size)))


if __name__ == "__main__":
    main()
