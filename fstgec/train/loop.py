"""The training loop of every neural model: on the CPU or a GPU, and able to resume."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Protocol

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader

from fstgec.decode.devices import choose_dtype
from fstgec.errors import ModelError
from fstgec.files import replacing
from fstgec.formats.pairs import Pair
from fstgec.progress import progress
from fstgec.train.narrow import narrow_frozen_layers

CHECKPOINT, VERSION = "checkpoint.safetensors", 1
MAX_CHARACTERS = 600
"""Longer pairs are left out of training."""

type Batch = dict[str, Tensor]


@dataclass(frozen=True)
class Schedule:
    """`batch` is in words and `save_every` in seconds. For `int8`, see narrow.py."""

    epochs: float
    batch: int
    rate: float
    seed: int = 0
    int8: bool = False
    save_every: float = 120.0


class Task(Protocol):
    """A model with the way it reads pairs. `model(**batch)` returns the mean loss."""

    @property
    def model(self) -> nn.Module: ...

    def collate(self, pairs: Sequence[Pair]) -> Batch: ...


def fit(
    task: Task,
    pairs: Sequence[Pair],
    schedule: Schedule,
    folder: Path,
    device: torch.device,
    report: Callable[[str], None],
    dev: Sequence[Pair] = (),
) -> None:
    """Train the parameters that ask for gradients, going on from `folder`'s checkpoint if any."""
    model = task.model.to(device)
    if schedule.int8:
        narrow_frozen_layers(model)
    batches = _plan(pairs, schedule)
    trained = {name: each for name, each in model.named_parameters() if each.requires_grad}
    optimiser = torch.optim.AdamW(
        trained.values(), betas=(0.9, 0.98), weight_decay=0.01, fused=True
    )
    checkpoint = _Checkpoint(folder / CHECKPOINT, trained, optimiser, _fingerprint(pairs, schedule))
    if done := checkpoint.load():
        report(f"resuming at step {done} of {len(batches)}")
    saved = began = time.monotonic()
    losses: list[Tensor] = []
    # Dropout only slows down a model that sees each pair once or twice.
    model.train(schedule.epochs > 2)
    steps = _losses(task, batches[done:], device, lambda step: schedule.seed + done + step)
    for step, loss in enumerate(progress(steps, "Training", len(batches) - done), done + 1):
        loss.backward()
        nn.utils.clip_grad_norm_(trained.values(), 1.0)
        share = step / (len(batches) + 1)
        optimiser.param_groups[0]["lr"] = schedule.rate * min(share / 0.05, (1 - share) / 0.95)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.detach())
        if time.monotonic() - saved >= schedule.save_every:
            checkpoint.save(step)
            saved = time.monotonic()
        if step * 10 // len(batches) > (step - 1) * 10 // len(batches):
            mean, seconds = torch.stack(losses).mean(), time.monotonic() - began
            report(f"step {step} of {len(batches)}: loss {mean:.4f}, {seconds:.0f} s")
            losses = []
    model.eval()
    if dev:
        with torch.no_grad():
            batches = _plan(dev, Schedule(1, schedule.batch, 0))
            losses = [*_losses(task, batches, device, lambda _: 0)]
        report(f"dev loss {torch.stack(losses).mean():.4f}")


def _plan(pairs: Sequence[Pair], schedule: Schedule) -> list[list[Pair]]:
    """Return the batches of all epochs. Each holds pairs of like length."""
    random, planned = Random(schedule.seed), []
    usable = [pair for pair in pairs if max(len(pair[0]), len(pair[1])) <= MAX_CHARACTERS]
    if not usable:
        raise ModelError(f"every pair is longer than the limit of {MAX_CHARACTERS} characters")
    left = schedule.epochs
    while left > 0:
        chosen = random.sample(usable, max(1, round(len(usable) * min(left, 1))))
        batches: list[list[Pair]] = [[]]
        for pair in sorted(chosen, key=lambda pair: pair.source.count(" ")):
            if (
                len(batches[-1]) * (max(pair.source.count(" "), len(pair.source) / 8) + 3)
                > schedule.batch
            ):
                batches.append([])
            batches[-1].append(pair)
        random.shuffle(batches)
        planned += batches
        left -= 1
    return planned


def _losses(
    task: Task, batches: Sequence[list[Pair]], device: torch.device, seed: Callable[[int], int]
) -> Iterator[Tensor]:
    # A GPU outruns the Python that prepares its batches.
    workers = min(6, (os.cpu_count() or 1) - 1) if device.type == "cuda" else 0
    loader = DataLoader(
        batches,  # type: ignore[arg-type, var-annotated]
        batch_size=None,
        collate_fn=task.collate,
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
    )
    is_narrow = choose_dtype("auto", device) == torch.bfloat16
    for step, batch in enumerate(loader):
        torch.manual_seed(seed(step))  # A resumed run then drops out the same units.
        with torch.autocast(device.type, torch.bfloat16, enabled=is_narrow):
            loss = task.model(**{name: each.to(device) for name, each in batch.items()})
        yield loss


def _fingerprint(pairs: Sequence[Pair], schedule: Schedule) -> str:
    digest = hashlib.sha256(json.dumps(asdict(schedule) | {"save_every": 0}).encode())
    for pair in pairs:
        digest.update(f"{pair.source}\t{pair.target}\n".encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class _Checkpoint:
    """The trained parameters and the optimiser's state, as plain tensors."""

    path: Path
    trained: dict[str, nn.Parameter]
    optimiser: torch.optim.Optimizer
    fingerprint: str

    def save(self, step: int) -> None:
        tensors: dict[str, Tensor] = {}
        for name, parameter in self.trained.items():
            state = {"value": parameter.data, **self.optimiser.state[parameter]}
            tensors |= {f"{name}/{part}": each.contiguous() for part, each in state.items()}
        with replacing(self.path) as target:
            about = {"version": str(VERSION), "step": str(step), "run": self.fingerprint}
            save_file(tensors, target, about)

    def load(self) -> int:
        """Restore what was saved, and return the number of steps that it had taken."""
        if not self.path.exists():
            return 0
        try:
            with safe_open(self.path, "pt") as file:
                about = file.metadata() or {}
                if (about.get("version"), about.get("run")) != (str(VERSION), self.fingerprint):
                    raise ValueError("it is of a run with other data or settings")
                for key in file.keys():  # noqa: SIM118
                    name, part = key.split("/")
                    parameter = self.trained[name]
                    saved = file.get_tensor(key).to(parameter.device)
                    if part == "value":
                        parameter.data.copy_(saved)
                    else:
                        self.optimiser.state[parameter][part] = saved
                return int(about["step"])
        except (SafetensorError, KeyError, ValueError, RuntimeError) as error:
            raise ModelError(
                f"{self.path}: cannot resume: {error}; remove it or choose another output folder"
            ) from error
