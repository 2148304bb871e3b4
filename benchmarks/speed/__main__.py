"""The presets and their peers side by side, on the same cores and sentences.

Run as `python benchmarks/speed DATA`, with the extra `benchmarks` and Node.js installed.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))

import peers
from common import parser, print_header, print_row
from process import Process, busy_neighbour, python

from fstgec.config import load_config
from fstgec.decode.hub import locate
from fstgec.text.sentences import prose_sentences
from fstgec.text.spacing import detokenize, plain
from fstgec.text.tokens import read_tokens, split_words
from fstgec.train.devsets import GleuSet

FIRST = ["He go to shool."]
WARM = ["This sentense warms teh models up.", "So do this one, witch is a little longer."]


class Inputs:
    """JFLEG dev and W&I essays, each as the presets and as the peers take them."""

    def __init__(self, data: Path, essays: int | None = None) -> None:
        self.dev = GleuSet(data / "dev/jfleg-dev.src")
        self.prose = [detokenize([t.word for t in read_tokens(s)]) for s in self.dev.sources]
        self.essays = [
            json.loads(line)["text"]
            for path in sorted(data.glob("dev/wi-essays.*.json"))
            for line in islice(path.read_text().splitlines(), essays and essays // 3)
        ]
        self.essay_sentences = [
            text[each.tokens[0].start : each.tokens[-1].end]
            for text in self.essays
            for each in prose_sentences(text, lambda word: len(word) > 3)
        ]


@dataclass
class Figures:
    """Rates are in sentences a second, `products` in multiply-adds a second."""

    jfleg: float
    essays: float
    gleu: float | str
    products: float
    peak: float
    slowdown: float


def throughput(command: Sequence[str], cores: int, inputs: Inputs) -> Figures:
    is_ours, splits = "preset" in command, "translator" in command
    with Process(command, cores) as process:
        process.ask(WARM)
        if is_ours:
            answer = process.ask(["\n".join(inputs.dev.sources)], tokenized=True)
            outputs = answer["outputs"][0].split("\n")
        else:
            answer = process.ask(inputs.prose)
            outputs = [" ".join(map(plain, split_words(each))) for each in answer["outputs"]]
        texts = inputs.essay_sentences if splits else inputs.essays
        alone = process.ask(texts)["seconds"]
        peak, slowdown = process.peak, 0.0
        if is_ours and cores > 1:
            with busy_neighbour():
                slowdown = process.ask(texts)["seconds"] / alone
    return Figures(
        len(outputs) / answer["seconds"],
        len(inputs.essay_sentences) / alone,
        "" if "hold" in command else inputs.dev.score(outputs),
        answer.get("products", 0) / answer["seconds"],
        peak,
        slowdown,
    )


def start_up(command: Sequence[str], cores: int) -> float:
    """Return the seconds from starting a process to its first answer, at best of three."""
    times = []
    for _ in range(3):
        with Process(command, cores) as process:
            process.ask(FIRST)
            times.append(time.perf_counter() - process.began)
    return min(times)


def latency(command: Sequence[str], cores: int, texts: Sequence[str]) -> tuple[float, float]:
    """Return the mean milliseconds for one sentence, alone and beside a busy process."""
    with Process(command, cores) as process:
        process.ask(WARM)
        alone = statistics.mean(process.ask([text])["seconds"] for text in texts)
        with busy_neighbour():
            beside = statistics.mean(process.ask([text])["seconds"] for text in texts)
    return 1000 * alone, 1000 * beside


def compare(
    engines: Sequence[tuple[str, list[str], int]], inputs: Inputs, most: float = 0.0
) -> dict[str, Figures]:
    """Print each engine beside the first. `most` is the machine's rate of multiply-adds."""
    rates = "JFLEG, a second", "Ratio", "Essays, a second", "Ratio"
    print_header("Engine", "Cores", *rates, "GLEU", "Peak MB", "Matrix use", "Beside a busy core")
    found = {}
    for name, command, cores in engines:
        found[name] = own = throughput(command, cores, inputs)
        peer = found[engines[0][0]]
        speeds = own.jfleg, own.jfleg / peer.jfleg, own.essays, own.essays / peer.essays
        use = f"{own.products / most:.0%}" if own.products else ""
        slower = f"{own.slowdown:.1f}× slower" if own.slowdown else ""
        print_row(name, cores, *speeds, own.gleu, round(own.peak), use, slower)
    print()
    return found


def print_pair(name: str, own: float, other: float) -> None:
    print(f"{name}: {own:.2f} against {other:.2f}, {own / other:.2f}×", flush=True)


def against_harper(inputs: Inputs, cores: int, folder: Path) -> None:
    harper, ngram = peers.harper(folder), python("preset", "ngram")
    compare([("Harper", harper, 1), ("`ngram`", ngram, 1), ("`ngram`", ngram, cores)], inputs)
    print_pair("Seconds to start, against Harper", start_up(ngram, cores), start_up(harper, cores))


def against_translator(inputs: Inputs, cores: int, folder: Path, adapter: Path | None) -> None:
    batched, single = peers.translators(folder, adapter, cores, inputs.prose[::6])
    with Process(python("matrix"), 1) as process:
        answer = process.ask([])
    most = cores * answer["products"] / answer["seconds"]
    print(f"{answer['outputs'][0]}: {2 * most / 1e9:.0f} GOP/s on {cores} cores.", end=" ")
    print("CTranslate2: {} batches of {} at once.\n".format(*batched[-3:-1]))
    names = "neural", "supervised-fast", "supervised"
    presets = [(f"`{name}`", python("preset", name), cores) for name in names]
    found = compare([("CTranslate2", batched, cores), *presets], inputs, most)
    with Process(python("generate"), cores) as process:
        rate = len(sample := inputs.dev.sources[::12]) / process.ask(sample)["seconds"]
    print_pair("Sentences a second, against `generate`", found["`neural`"].jfleg, rate)
    neural = python("preset", "neural")
    bare = python("bare", locate(load_config("neural").scorers[0].model) / "model.safetensors")
    print_pair(
        "Seconds to start, against bare torch", start_up(neural, cores), start_up(bare, cores)
    )
    waits = [latency(command, cores, inputs.prose[5::25]) for command in (neural, single)]
    for name, *pair in zip(("", ", beside a busy core"), *waits, strict=True):
        print_pair(f"Milliseconds for one sentence{name}, against CTranslate2", *pair)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--cores", type=int, default=2)
    arguments.add_argument("--essays", type=int, default=15, help="for the neural half")
    arguments.add_argument("--adapter", type=Path, help="a flan-t5-base adapter for CTranslate2")
    arguments.add_argument("--peers", type=Path, default=Path("build/peers"), help="their folder")
    arguments.add_argument("--only", choices=["ngram", "neural"], help="one half of the benchmark")
    given = arguments.parse_args()
    cores = given.cores
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    given.peers.mkdir(parents=True, exist_ok=True)
    if given.only != "neural":
        against_harper(Inputs(given.data), cores, given.peers)
    if given.only != "ngram":
        against_translator(Inputs(given.data, given.essays), cores, given.peers, given.adapter)


main()
