"""Splits a step into each rank's own work and its collectives.

In an ordinary step the two overlap, and every rank takes as long as the slowest. So a few more steps are taken in
which each collective is waited for at once. Every mode reaches its backend through the dispatcher's c10d operators,
and that is where they are clocked.
"""

import contextlib
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch._C import DispatchKey, DispatchKeySet
from torch._C._distributed_c10d import Work
from torch.library import Library

from ..outcomes import Figures, Values
from .trainer import Trainer

STEPS = 10
REDUCTIONS = (
    "allreduce_",
    "allreduce_coalesced_",
    "reduce_scatter_",
    "_reduce_scatter_base_",
    "reduce_scatter_tensor_coalesced_",
)
OTHERS = ("broadcast_", "allgather_", "_allgather_base_", "allgather_into_tensor_coalesced_")
# A straggler works this much longer than the typical other rank, in all steps but one.
STRAGGLING = 1.2


@dataclass(frozen=True)
class Call:
    seconds: float
    on_gradients: bool


def break_down(trainer: Trainer) -> Figures:
    subject = trainer.subject
    team, channel = subject.bench.team, subject.bench.channel
    calls: list[Call] = []
    gradients, communication, compute = [], [], []
    with clocking(trainer, calls):
        for _ in range(1 if subject.overdue else STEPS):
            calls.clear()
            step = subject.advance()
            by_rank = team.gather([0, *(call.seconds for call in calls)])
            # The last rank to arrive waits for no other, so its time is the collective's own.
            own_times = [min(times) for times in zip(*by_rank, strict=True)][1:]
            communication.append(sum(own_times))
            gradients.append(sum(own for own, call in zip(own_times, calls, strict=True) if call.on_gradients))
            compute.append([whole - sum(times) for whole, times in zip(step.by_rank, by_rank, strict=True)])
            if subject.bench.reports:
                channel.send(report={"compute": compute[-1]})
    if not calls:
        unseen = Values(note=f"PyTorch {torch.__version__} communicates in a way that cannot be clocked")
        return {"sync_time": unseen, "communication_time": unseen, "balance": unseen}
    typical = [statistics.median(times) for times in zip(*compute, strict=True)]
    balance = Values([100 * min(typical) / max(typical)], note=straggler(compute, typical))
    return {"sync_time": Values(gradients), "communication_time": Values(communication), "balance": balance}


def straggler(compute: list[list[float]], typical: list[float]) -> str:
    slowest = typical.index(max(typical))

    def others(times: list[float]) -> float:
        return statistics.median(times[:slowest] + times[slowest + 1 :])

    if sum(times[slowest] > STRAGGLING * others(times) for times in compute) < STEPS - 1:
        return ""
    own, usual = 1000 * typical[slowest], 1000 * others(typical)
    return f"rank {slowest} is a straggler: it computes for {own:.1f} ms a step, and the others for {usual:.1f} ms"


@contextlib.contextmanager
def clocking(trainer: Trainer, calls: list[Call]) -> Iterator[None]:
    beneath = torch._C._dispatch_keyset_full_after(DispatchKey.BackendSelect)

    def clocked(name: str) -> Callable[..., object]:
        operator = getattr(torch.ops.c10d, name).default

        def kernel(keys: DispatchKeySet, *args: object, **kwargs: object) -> object:
            if not trainer.phase:  # the timing loop's own
                return operator.redispatch(keys & beneath, *args, **kwargs)
            trainer.device.synchronize()
            start = time.perf_counter()
            output = operator.redispatch(keys & beneath, *args, **kwargs)
            # NCCL returns no work for a call that it made on the current stream.
            if work := Work.unbox(output[-1] if isinstance(output, tuple) else output):
                work.wait()
            trainer.device.synchronize()
            calls.append(Call(time.perf_counter() - start, trainer.phase == "backward" and name in REDUCTIONS))
            return output

        return kernel

    library = Library("c10d", "IMPL")  # type: ignore[no-untyped-call]
    try:
        for name in REDUCTIONS + OTHERS:
            library.impl(name, clocked(name), "BackendSelect", with_keyset=True)  # type: ignore[no-untyped-call]
        yield
    finally:
        library._destroy()  # type: ignore[no-untyped-call]
