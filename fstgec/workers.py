"""Batches spread over forked processes, which share the models' memory with their parent.

One thread on each core beats all cores on each product: Python's share of the work runs side by
side too, and no worker waits for one that a neighbour has pushed off its core.
"""

import gc
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from typing import Any

from fstgec.errors import FstgecError

MOST_BY_DEFAULT = 8
"""Each worker needs memory of its own for a batch."""
_AHEAD = 2
"""How many results for each worker may wait for an earlier one."""


def default_count() -> int:
    return min(os.process_cpu_count() or 1, MOST_BY_DEFAULT)


def ordered_map[A, B](function: Callable[[A], B], items: Iterable[A], count: int) -> Iterator[B]:
    """Map lazily and in order, in up to `count` processes if there are several items."""
    items = iter(items)
    first = [*islice(items, count)]
    if len(first) < 2 or not _may_fork():
        yield from map(function, chain(first, items))
        return
    from multiprocessing.connection import wait

    # A standard pool has threads of its own, which can hang once a worker is killed.
    with ExitStack() as workers:
        idle: list[Any] = []
        for _ in first:
            idle.append(_start(function, idle, workers))
        numbered = enumerate(chain(first, items))
        running: dict[Any, int] = {}
        done: dict[int, Any] = {}
        wanted = 0
        while True:
            while idle and len(done) < _AHEAD * count and (pair := next(numbered, None)):
                running[pipe := idle.pop()] = pair[0]
                _talk(pipe.send, pair[1])
            if not running and not done:
                return
            if ready := wait(running, 0 if wanted in done else None):
                done |= {running.pop(pipe): _talk(pipe.recv) for pipe in ready}  # type: ignore[union-attr]
                idle += ready
            elif isinstance(result := done.pop(wanted), Exception):
                raise result
            else:
                wanted += 1
                yield result


def _may_fork() -> bool:
    """A lock that another working thread held at the fork would stay locked in the child."""
    from multiprocessing import current_process

    working = [thread for thread in threading.enumerate() if not thread.daemon]
    is_alone = working == [threading.current_thread()]
    return sys.platform == "linux" and is_alone and not current_process().daemon


def _talk(call: Callable[..., Any], *arguments: object) -> Any:
    try:
        return call(*arguments)
    except (EOFError, OSError) as error:
        raise FstgecError("a worker was killed; if memory is short, use fewer threads") from error


def _start(function: Callable[[Any], Any], others: list[Any], workers: ExitStack) -> Any:
    """Return the pipe to a new worker, which ends with `workers`."""
    from multiprocessing import get_context

    context = get_context("fork")
    ours, theirs = context.Pipe()
    worker = context.Process(target=_serve, args=(function, theirs, [ours, *others]), daemon=True)
    # Python warns of native threads too, which are OpenMP's, and workers do not use those.
    with theirs, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        worker.start()
    for step in ours.close, worker.join, worker.kill:
        workers.callback(step)
    return ours


def _serve(function: Callable[[Any], Any], pipe: Any, parents: list[Any]) -> None:
    for end in parents:
        end.close()  # The pipe then breaks when the parent dies, and that ends the worker.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # Collecting the parent's objects would copy their pages.
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    with suppress(EOFError, OSError):
        while True:
            item = pipe.recv()
            try:
                result = function(item)
            except Exception as error:
                error.add_note(traceback.format_exc())
                result = error
            pipe.send(result)
