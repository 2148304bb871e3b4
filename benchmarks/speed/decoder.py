"""The decoder alone against constrained `generate`, on prepared lattices.

`prepare` needs pynini and KenLM. `run` needs neither, so it suits a GPU machine.
"""

import argparse
import json
import time
from dataclasses import asdict
from pathlib import Path

from generate import generate_seconds

from fstgec.decode.devices import choose_device
from fstgec.decode.lattice import Arc, Lattice
from fstgec.decode.load import Place, load_scorer
from fstgec.decode.search import Limits, Member, rescore


def prepare(sentences: Path, output: Path) -> None:
    from fstgec import build_pipeline
    from fstgec.text.sentences import tokenized_sentences

    pipeline = build_pipeline("neural", device="cpu")
    found = pipeline.engine.composed([*tokenized_sentences(sentences.read_text())], True)
    about = {"scorer": asdict(pipeline.config.scorers[0]), "limits": asdict(pipeline.engine.limits)}
    output.write_text(json.dumps(about | {"lattices": [each.lattice for each in found]}))


def run(prepared: Path, model: str | None, device: str | None, every: int) -> None:
    stored = json.loads(prepared.read_text())
    lattices = [
        Lattice([[Arc(*arc) for arc in outgoing] for outgoing in arcs], positions, source)
        for arcs, positions, source in stored["lattices"]
    ]
    for arcs in (outgoing for lattice in lattices for outgoing in lattice.arcs):
        arcs[:] = [a._replace(edits=(*a.edits,), pieces=(*map(tuple, a.pieces),)) for a in arcs]
    settings, limits = stored["scorer"], Limits(**stored["limits"])
    model = model or settings["model"]
    scorer = load_scorer(model, settings["prompt"], Place(device), settings["vocabulary"])
    members = [Member(scorer, settings["weight"])]
    rescore(lattices[:20], members, limits)
    began = time.perf_counter()
    rescore(lattices, members, limits)
    ours = len(lattices) / (time.perf_counter() - began)
    sample = lattices[::every]
    theirs = len(sample) / generate_seconds(sample, model, choose_device(device))
    print(f"sentences a second: decoder {ours:.1f}, generate {theirs:.1f}, {ours / theirs:.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    first, second = commands.add_parser("prepare"), commands.add_parser("run")
    first.add_argument("sentences", type=Path, help="one tokenised sentence a line")
    first.add_argument("output", type=Path)
    first.set_defaults(command=prepare)
    second.add_argument("prepared", type=Path)
    second.add_argument("--model", help="a folder to read the model from")
    second.add_argument("--device")
    second.add_argument("--every", type=int, default=8, help="`generate` takes every nth lattice")
    second.set_defaults(command=run)
    given = vars(parser.parse_args())
    given.pop("command")(**given)
