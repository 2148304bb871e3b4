"""`fstgec correct` on shards: with --ray, with --output-dir, or on JSON Lines."""

import sys
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

from fstgec.cli import options
from fstgec.cli.inputs import STDIN, Inputs
from fstgec.errors import InputError
from fstgec.progress import progress


def correct_shards(
    inputs: Inputs, address: str | None, folder: Path | None, field: str, with_edits: bool
) -> None:
    from fstgec.corpus.outputs import Outputs
    from fstgec.corpus.run import Shard, run
    from fstgec.corpus.shards import Job
    from fstgec.project import RECORDS

    if STDIN in inputs.paths:
        raise InputError("--ray and --output-dir need files, not standard input")
    shards = []
    for path in inputs.paths:
        if not path.is_dir():
            shards.append(Shard(path, path.name))
            continue
        found = {
            *inputs.project.walk(path, inputs.fail),
            *(p for s in RECORDS for p in path.glob(f"*{s}")),
        }
        own = (p for p in found if not (folder and p.resolve().is_relative_to(folder.resolve())))
        shards += [Shard(each, str(each.relative_to(path))) for each in sorted(own)]
    settings = {inputs.project.settings(shard.path) for shard in shards} or {None}
    if len(settings) > 1:
        raise InputError("these shards lie under different settings; choose one with --config")
    inputs.project.load(chosen := settings.pop())
    choices = {**inputs.choices}
    if choices["dictionary"]:
        choices["dictionary"] = choices["dictionary"].absolute()
    if address is not None:
        choices |= {"threads": choices["threads"] or 1, "device": choices["device"] or "cpu"}
    reading = inputs.format, inputs.tokenized, field, with_edits
    job = Job(chosen and chosen.absolute(), inputs.project.preset, choices, *reading)
    if outputs := Outputs.of(folder, job) if folder else None:
        for name, count in Counter(shard.name for shard in shards).most_common(1):
            if count > 1:
                raise InputError(f"{count} shards would all be written to {outputs.folder / name}")
        total, shards = len(shards), [shard for shard in shards if not outputs.is_done(*shard)]
        if len(shards) < total:
            options.report(f"{total - len(shards)} of {total} shards are finished already")
    printed, results = sys.stdout, run(shards, job, outputs, address)
    with redirect_stdout(sys.stderr):  # Ray prints there when a node dies.
        for text, error in progress(results, "Shards", len(shards)):
            options.write(text, printed)
            if error:
                inputs.fail(error)
