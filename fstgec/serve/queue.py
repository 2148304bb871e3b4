"""One thread owns the pipeline, and takes waiting requests together as a batch."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from fstgec.corrector import Pipeline

MAX_WAITING = 256
_BATCH = 8000
"""Characters in a batch. A larger one would keep its first request waiting for little gain."""
_GATHER = 0.002
"""Seconds to wait for the next request, while fewer have come than the last batch answered."""


class OverloadedError(Exception):
    """Too much is waiting already."""


class _Job(NamedTuple):
    text: str
    call: Callable[[str], Any] | None
    answer: Future[Any]


class Queue:
    """`room` is how many characters may wait."""

    def __init__(self, pipeline: Pipeline, room: int) -> None:
        self._pipeline, self._room = pipeline, room
        self._jobs: deque[_Job] = deque()
        self._changed = threading.Condition()
        threading.Thread(target=self._work, daemon=True).start()

    def submit(self, text: str, call: Callable[[str], Any] | None = None) -> Future[Any]:
        """Return the future of a text's document and correction, or else of `call(text)`."""
        with self._changed:
            size = len(text) + sum(len(job.text) for job in self._jobs)
            if len(self._jobs) >= MAX_WAITING or size > self._room:
                raise OverloadedError
            self._jobs.append(job := _Job(text, call, Future()))
            self._changed.notify()
        return job.answer

    def _work(self) -> None:
        expected, patience = 1, _GATHER * (10 if self._pipeline.engine.members else 1)
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs)
                while len(self._jobs) < expected and self._changed.wait(patience):
                    pass
                jobs = [self._jobs.popleft()]
                size = len(jobs[0].text)
                while self._jobs and (size := size + len(self._jobs[0].text)) <= _BATCH:
                    jobs.append(self._jobs.popleft())
            jobs = [job for job in jobs if job.answer.set_running_or_notify_cancel()]
            self._run([job for job in jobs if not job.call])
            for job in (job for job in jobs if job.call):
                self._run([job])
            expected = len(jobs) + len(self._jobs)

    def _run(self, jobs: Sequence[_Job]) -> None:
        pipeline = self._pipeline
        try:
            if jobs and jobs[0].call:
                answers = [jobs[0].call(jobs[0].text)]
            else:
                answers = [*pipeline.correct_documents(pipeline.read(job.text) for job in jobs)]
        except Exception as error:
            # One request's failure must not become its neighbours'.
            for job in jobs if jobs[1:] else ():
                self._run([job])
            if not jobs[1:]:
                jobs[0].answer.set_exception(error)
        else:
            for job, answer in zip(jobs, answers, strict=True):
                job.answer.set_result(answer)
