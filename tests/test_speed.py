"""The fast paths give what the plain ones give. Nothing here is timed."""

import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, islice

import numpy as np
import pytest
import torch
from helpers import ROOT, needs_avx2, needs_gpu
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from fstgec import FstgecError, InputError, Member, ModelError, Pipeline, build_pipeline
from fstgec.candidates.near import NearWords
from fstgec.decode.attention import Chains
from fstgec.decode.linear import Output, linear
from fstgec.workers import ordered_map

ESSAY = (ROOT / "examples/essay.txt").read_text()
SMALL = st.text("abcdé", min_size=1, max_size=7)


def loaded(pipeline, **load):
    return Pipeline(
        pipeline.config, replace(pipeline.engine, load=pipeline.engine.load._replace(**load))
    )


@given(st.sets(SMALL, max_size=60), SMALL, st.integers(1, 3))
def test_sifting_loses_no_near_word(words, typed, reach):
    wanted = {(steps, word) for word in words if (steps := OSA.distance(typed, word)) <= reach}
    assert set(NearWords(sorted(words)).within(typed, reach)) == wanted


@needs_avx2
@given(*[st.integers(1, 150)] * 3, st.sampled_from([0.0, 1e-6, 1.0, 1e6]))
def test_int16_products_are_close_and_ignore_their_batch(rows, inputs, outputs, size):
    torch.manual_seed(0)
    values, weight = size * torch.randn(rows, inputs), torch.randn(outputs, inputs)
    values[0] = size * weight[0]  # The largest sum that can occur.
    bias = size * torch.randn(outputs)
    multiply = linear(weight, torch.int16, bias)
    found = multiply(values)
    assert torch.allclose(found, values @ weight.T + bias, atol=1e-3 * size * inputs + 1e-12)
    assert torch.equal(multiply(values[-1:]), found[-1:])


def test_the_gpus_attention_equals_the_cpus():
    torch.manual_seed(0)
    parents = np.array([-1, 0, 1, 1, 3, -1, 5])
    memory, queries, bias = torch.randn(1, 7, 2, 2, 8), torch.randn(7, 6, 8), torch.randn(4, 6)
    chains = Chains(memory, parents, np.arange(7), 4)
    walked, gathered = (
        way(memory[0], queries, 0.3, bias) for way in (chains.walked, chains.gathered)
    )
    assert torch.allclose(walked.flatten(1), gathered.flatten(1), atol=1e-5)


def test_a_short_vocabulary_is_normalised_with_the_piece_asked_for():
    torch.manual_seed(0)
    weight, hidden = torch.randn(9, 4), torch.randn(1, 4).expand(2, -1)
    output = Output(weight, torch.float32, 5)
    found = output.scores(hidden, output.normalisers(hidden), torch.tensor([1, 7]))
    logits = weight @ hidden[0]
    wanted = logits[:5].log_softmax(0)[1], logits[[0, 1, 2, 3, 4, 7]].log_softmax(0)[-1]
    assert torch.allclose(found, torch.stack(wanted), atol=1e-5)


@pytest.mark.parametrize("forks_members", [True, False])
def test_workers_give_what_one_process_gives(pipeline, forks_members):
    texts = [ESSAY, "", "He go to school."]
    alone, shared = (
        [
            each.text
            for each in loaded(
                pipeline, batch=40, workers=n, forks_members=forks_members
            ).correct_many(texts)
        ]
        for n in (1, 2)
    )
    assert alone == shared != texts


def process_of(_):
    return os.getpid()


def test_workers_read_little_ahead_and_end_when_left():
    items = count()
    found = ordered_map(process_of, items, 2)
    assert os.getpid() not in islice(found, 3)
    found.close()
    assert next(items) < 10
    assert not multiprocessing.active_children()


def test_a_thread_does_not_fork():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(set, ordered_map(process_of, range(4), 2)).result() == {os.getpid()}


def refuse(_):
    raise InputError("no good")


def die(_):
    assert multiprocessing.parent_process()
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize(("function", "message"), [(refuse, "no good"), (die, "was killed")])
def test_a_workers_failure_is_our_error(function, message):
    with pytest.raises(FstgecError, match=message):
        list(ordered_map(function, range(9), 2))


class Cramped:
    """A scorer whose device holds only so many sentences."""

    def __init__(self, scorer, room):
        self.encode, self.piece_name = scorer.encode, scorer.piece_name
        self._scorer, self._room = scorer, room

    def score(self, sources, trees):
        if len(trees) > self._room:
            raise torch.OutOfMemoryError
        return self._scorer.score(sources, trees)


def test_a_batch_that_does_not_fit_is_split(neural):
    def correct(room):
        member = Member(Cramped(neural.engine.members[0].scorer, room), 0.8)
        return build_pipeline(neural.config, members=[member]).correct("He go to school. " * 5).text

    assert correct(2) == "He goes to school. " * 5
    with pytest.raises(ModelError, match="memory"):
        correct(0)


@needs_gpu
@pytest.mark.parametrize("preset", ["neural", "supervised"])
def test_a_gpu_takes_the_cpus_paths_in_fp32(configured, preset):
    config = configured('search.precision = "fp32"', preset)
    cpu, gpu = (build_pipeline(config, device=name).correct(ESSAY).text for name in ("cpu", "cuda"))
    assert cpu == gpu


@needs_gpu
def test_a_gpu_that_runs_out_of_memory_splits_the_batch():
    pipeline = build_pipeline("neural", device="cuda")
    wanted = pipeline.correct("He go to school.").text
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 3e8) / total)
    try:
        assert {each.text for each in pipeline.correct_many(["He go to school."] * 2000)} == {
            wanted
        }
        assert torch.cuda.memory_stats()["num_ooms"]
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
