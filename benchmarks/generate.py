"""`neural` against transformers' `generate`, constrained to the lattices that our decoder gets.

Both run the same model in the same number format. Our time is that of the whole pipeline, from
text to text; the peer's lattices are built before its clock starts.
"""

import resource
import time
from collections.abc import Sequence
from functools import cache
from itertools import batched

import torch
from common import corrected, parser, print_header, print_row

from fstgec import Pipeline, build_pipeline
from fstgec.decode.devices import choose_dtype
from fstgec.decode.hub import locate
from fstgec.decode.lattice import Lattice
from fstgec.fst.flatten import flatten
from fstgec.text.sentences import tokenized_sentences
from fstgec.train.devsets import GleuSet

BEAM, BATCH = 12, 8


class Constraint:
    """A lattice as the pieces allowed after each prefix."""

    def __init__(self, lattice: Lattice, end: int) -> None:
        self.arcs, self.end = lattice.arcs, end
        self.rests = cache(self._rests)

    def _leaving(self, node: int) -> set[tuple[tuple[int, ...], int]]:
        return {(arc.pieces[0] or (self.end,), arc.target) for arc in self.arcs[node]}

    def _rests(self, prefix: tuple[int, ...]) -> set[tuple[tuple[int, ...], int]]:
        if not prefix:
            return self._leaving(0)
        rests = set()
        for pieces, target in self.rests(prefix[:-1]):
            if pieces[0] == prefix[-1]:
                rests |= {(pieces[1:], target)} if pieces[1:] else self._leaving(target)
        return rests

    def allowed(self, prefix: Sequence[int]) -> list[int]:
        return [*{pieces[0] for pieces, _ in self.rests(tuple(prefix))}] or [self.end]


def generate_rate(pipeline: Pipeline, sentences: Sequence[str]) -> float:
    """Return the sentences a second of constrained beam search in transformers."""
    from transformers import AutoModelForCausalLM

    engine, folder = pipeline.engine, locate(pipeline.config.scorers[0].model)
    dtype = choose_dtype("auto", torch.device("cpu"))
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
    start, end = model.config.bos_token_id, model.config.eos_token_id
    parts = sorted(tokenized_sentences("\n".join(sentences)), key=lambda part: len(part.tokens))
    lattices = [flatten(engine.space(each)) for each in engine.propose(parts)]
    began = time.perf_counter()
    for batch in batched([Constraint(each, end) for each in lattices], BATCH, strict=False):
        pieces = torch.full((len(batch), 1), start)
        model.generate(
            pieces,
            attention_mask=torch.ones_like(pieces),
            num_beams=BEAM,
            max_new_tokens=400,
            early_stopping=True,
            pad_token_id=end,
            prefix_allowed_tokens_fn=lambda row, so_far, batch=batch: batch[row].allowed(
                so_far[1:].tolist()
            ),
        )
    return len(sentences) / (time.perf_counter() - began)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--every", type=int, default=8, help="take every nth sentence")
    given = arguments.parse_args()
    dev = GleuSet(given.data / "dev/jfleg-dev.src")
    dev.sources = dev.sources[:: given.every]
    pipeline = build_pipeline("neural", device="cpu")
    pipeline.correct("This sentense warms teh models up.")
    began = time.perf_counter()
    corrected(pipeline, dev)
    ours = len(dev.sources) / (time.perf_counter() - began)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    theirs = generate_rate(pipeline, dev.sources)
    print_header("Sentences", "`neural`, a second", "`generate`, a second", "Ratio", "Our peak GB")
    print_row(len(dev.sources), ours, theirs, ours / theirs, peak)


if __name__ == "__main__":
    main()
