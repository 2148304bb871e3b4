"""Shards through one process, or through Ray Data with a pipeline in each actor."""

import logging
import os
import socket
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fstgec.corpus.outputs import Outputs
from fstgec.corpus.shards import Job
from fstgec.errors import FstgecError, InputError, ModelError
from fstgec.extras import extra

type Row = dict[str, str]


class Shard(NamedTuple):
    """A file, as the user named it, and its name among the outputs."""

    path: Path
    name: str


class Worker:
    """Gives a shard's `text`, unless that goes to a folder, or else its `error`."""

    def __init__(self, job: Job, outputs: Outputs | None) -> None:
        self._job, self._outputs = job, outputs

    def __call__(self, row: Row) -> Row:
        path, outputs = Path(row["path"]), self._outputs
        try:
            receipt = outputs.receipt(path) if outputs else ""
            text = self._job.corrected(path, row["given"])
            if outputs:
                outputs.write(row["name"], text, receipt)
        except (FstgecError, OSError) as error:
            is_own = isinstance(error, InputError | OSError)
            return {"text": "", "error": str(error), "ends": "" if is_own else "all"}
        return {"text": "" if outputs else text, "error": "", "ends": ""}


def run(
    shards: Sequence[Shard], job: Job, outputs: Outputs | None, address: str | None
) -> Iterator[tuple[str, str]]:
    """Yield each shard's text and error, in order."""
    rows = [{"path": str(s.path.absolute()), "given": str(s.path), "name": s.name} for s in shards]
    on_ray = address is not None and rows
    for row in (
        _on_ray(rows, job, outputs, str(address)) if on_ray else map(Worker(job, outputs), rows)
    ):
        if row["ends"]:
            raise ModelError(row["error"])
        yield row["text"], row["error"]


def _on_ray(rows: list[Row], job: Job, outputs: Outputs | None, address: str) -> Iterator[Row]:
    _check_address(address)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    with extra("ray"):
        import ray.data
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        needs = {"CPU": job.choices["threads"], "GPU": int(job.choices["device"] != "cpu")}
        has = ray.cluster_resources()
        room = min(int(has.get(name, 0) // count) for name, count in needs.items() if count)
        if not room:
            raise InputError(f"the cluster has no room for an actor that needs {needs}")
        count = min(room, len(rows))
        pool = ray.data.ActorPoolStrategy(
            min_size=1, max_size=count, initial_size=count, max_tasks_in_flight_per_actor=2
        )
        yield from (
            ray.data.from_items(rows, override_num_blocks=len(rows))
            .map(
                Worker,
                fn_constructor_args=(job, outputs),
                compute=pool,
                num_cpus=needs["CPU"],
                num_gpus=needs["GPU"],
            )
            .iter_rows()
        )
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise FstgecError(f"Ray at {address}: {str(error).strip()[-400:]}") from error
    finally:
        ray.shutdown()


def _check_address(address: str) -> None:
    """Ray would try a wrong one for minutes, or start a cluster that listens to the network."""
    host, _, port = address.rpartition(":")
    try:
        if address != "auto":
            socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except OSError, ValueError, OverflowError:
        raise InputError(
            f"no Ray cluster answers at {address}; --ray takes a running one's HOST:PORT, or auto"
        ) from None
