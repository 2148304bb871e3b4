"""Running an engine of engines.py, and watching its time and memory."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psutil

CORES = sorted(os.sched_getaffinity(0))


def python(*arguments: object) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name("engines.py")), *map(str, arguments)]


def pinned(command: Sequence[str], cores: int) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, CORES[:cores])), *command]


@contextmanager
def busy_neighbour() -> Iterator[None]:
    with subprocess.Popen(pinned([sys.executable, "-c", "while True: pass"], 1)) as process:
        try:
            yield
        finally:
            process.kill()


class Process:
    """`peak` is the most memory, in MB, that it and its workers held; shared pages count once."""

    def __init__(self, command: Sequence[str], cores: int) -> None:
        self.began, self.peak = time.perf_counter(), 0.0
        pipe = subprocess.PIPE
        self._process = psutil.Popen(pinned(command, cores), stdin=pipe, stdout=pipe, text=True)
        self._done = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._process.communicate()

    def _watch(self) -> None:
        while not self._done.wait(1.0):
            with suppress(psutil.Error):
                family = [self._process, *self._process.children()]
                self.peak = max(self.peak, sum(p.memory_full_info().pss for p in family) / 1e6)

    def ask(self, texts: Sequence[str], **options: object) -> dict[str, Any]:
        began = time.perf_counter()
        print(json.dumps({"texts": texts, **options}), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        return {"seconds": time.perf_counter() - began} | answer
