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

    def __init__(self, data: Path, essays: int) -> None:
        self.dev = GleuSet(data / "dev/jfleg-dev.src")
        self.prose = [detokenize([t.word for t in read_tokens(s)]) for s in self.dev.sources]
        self.essays = [
            json.loads(line)["text"]
            for path in sorted(data.glob("dev/wi-essays.*.json"))
            for line in islice(path.read_text().splitlines(), essays // 3)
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


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--cores", type=int, default=2)
    arguments.add_argument("--essays", type=int, default=15)
    arguments.add_argument("--adapter", type=Path, help="a flan-t5-base adapter for CTranslate2")
    arguments.add_argument("--peers", type=Path, default=Path("build/peers"), help="their folder")
    given = arguments.parse_args()
    inputs, cores = Inputs(given.data, given.essays), given.cores
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    given.peers.mkdir(parents=True, exist_ok=True)
    harper = peers.harper(given.peers)
    batched, single = peers.translators(given.peers, given.adapter, cores, inputs.prose[::6])
    with Process(python("matrix"), 1) as process:
        answer = process.ask([])
    most = cores * answer["products"] / answer["seconds"]
    print(f"{answer['outputs'][0]}: {2 * most / 1e9:.0f} GOP/s on {cores} cores.", end=" ")
    print("CTranslate2: {} batches of {} at once.\n".format(*batched[-3:-1]))

    rates = "JFLEG, a second", "Ratio", "Essays, a second", "Ratio"
    print_header("Engine", "Cores", *rates, "GLEU", "Peak MB", "Matrix use", "Beside a busy core")
    groups = [
        [("Harper", harper, 1), *(("`ngram`", python("preset", "ngram"), n) for n in (1, cores))],
        [("CTranslate2", batched, cores)]
        + [
            (f"`{n}`", python("preset", n), cores)
            for n in ("neural", "supervised-fast", "supervised")
        ],
    ]
    found = {}
    for group in groups:
        for name, command, count in group:
            found[name] = own = throughput(command, count, inputs)
            peer = found[group[0][0]]
            speeds = own.jfleg, own.jfleg / peer.jfleg, own.essays, own.essays / peer.essays
            use = f"{own.products / most:.0%}" if own.products else ""
            slower = f"{own.slowdown:.1f}× slower" if own.slowdown else ""
            print_row(name, count, *speeds, own.gleu, round(own.peak), use, slower)
    with Process(python("generate"), cores) as process:
        rate = len(sample := inputs.dev.sources[::12]) / process.ask(sample)["seconds"]
    print(
        f"\n`generate`: {rate:.2f} a second; `neural` is {found['`neural`'].jfleg / rate:.1f}×.\n"
    )

    neural = python("preset", "neural")
    bare = python("bare", locate(load_config("neural").scorers[0].model) / "model.safetensors")
    print_header("Measure", "Ours", "Peer", "Ratio")
    for name, ours, peer in (
        ("Start of `ngram` and of Harper, s", python("preset", "ngram"), harper),
        ("Start of `neural` and of bare torch, s", neural, bare),
    ):
        own, other = start_up(ours, cores), start_up(peer, cores)
        print_row(name, own, other, own / other)
    waits = [latency(command, cores, inputs.prose[5::25]) for command in (neural, single)]
    names = "One sentence, `neural` and CTranslate2, ms", "The same beside a busy core, ms"
    for name, own, other in zip(names, *waits, strict=True):
        print_row(name, round(own), round(other), own / other)


main()
