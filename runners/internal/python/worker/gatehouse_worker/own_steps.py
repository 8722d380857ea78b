"""Timing a team's own steps, whether a function or a script takes them."""

import dataclasses
from collections.abc import Callable
from typing import Any

from .bench import Bench
from .data_loaders import DataLoaders
from .devices import Device, open_device
from .outcomes import Figures, Misuse, Values
from .team import Alone
from .timing import Subject, Work, sample

LOSS_STEP = 35
# A read that a loader's worker is waiting for ends while it is frozen. In a turn this long, few steps gain by that.
TURN_PER_WORKER = 4


@dataclasses.dataclass
class RanOut(Exception):
    """The team's code has no further step."""

    name: str
    remedy: str  # in that code

    def explain(self, taken: int, untimed: int, timed: int) -> Misuse:
        spare = taken - untimed
        keys = f'write "iterations: {spare}"' if spare > 0 else 'lower "warmup" and "iterations"'
        return Misuse(
            f"{self.name} ended after {taken} steps, and up to {untimed + timed} are needed ({untimed} to warm up and "
            f"{timed} to time): {self.remedy}, or {keys} in its suite in gatehouse.yaml"
        )


def prepare(bench: Bench) -> Device:
    """Comes before the team's code is imported."""
    device = open_device(bench.device)
    if bench.memory_limit:
        device.limit(bench.memory_limit)
    if not isinstance(bench.team, Alone):
        keep_process_group()
    return device


def keep_process_group() -> None:
    """Lets code that was written for torchrun set up and end the process group, which the worker owns."""
    import torch.distributed

    torch.distributed.init_process_group = lambda *_, **__: None
    torch.distributed.destroy_process_group = lambda *_, **__: None


def time_steps(bench: Bench, device: Device, step: Callable[[], object], read: Callable[[Any], Work]) -> Figures:
    loaders, schedule = DataLoaders(), bench.schedule
    subject = Subject(bench, device, step, lambda output: dataclasses.replace(read(output), waited=loaders.take()))
    loaders.watch()
    warmup = schedule.warmup
    try:
        subject.advance()  # the first step includes setting up, so it is not even warm-up
        loaders.watch()  # which may have been when PyTorch was imported

        # Workers that fall behind show it only once their queue is empty, and then only in one step of each round.
        workers, prefetched = map(max, zip(*bench.team.gather([loaders.workers, loaders.prefetched]), strict=True))
        subject.average_over(max(int(workers), 1))
        warmup += int(prefetched)
        sample(dataclasses.replace(schedule, warmup=warmup, turn=TURN_PER_WORKER * int(workers)), subject)
    except RanOut as end:
        raise end.explain(subject.taken, 1 + warmup, schedule.most) from None

    figures = {"step_time": subject.times(), **subject.memory}
    if any(step.waited for step in subject.samples):
        figures["data_time"] = Values([step.waited for step in subject.samples])
    if any(step.items for step in subject.samples):
        figures["throughput"] = subject.throughput()
    if subject.losses():
        figures["loss"] = subject.loss_at(min(LOSS_STEP, 1 + schedule.warmup + schedule.fewest))
    return figures
