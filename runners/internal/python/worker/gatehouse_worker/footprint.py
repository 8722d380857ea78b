"""The memory that one step of PyTorch needs, eager or compiled, and whether the host has it."""

import contextlib
import re
from collections.abc import Callable, Iterable
from itertools import accumulate
from pathlib import Path

import torch
from torch import Tensor
from torch.autograd.profiler import profile

GIB = 1 << 30


def check_host(needed: int) -> None:
    """Linux grants memory that it does not have, and later kills some process, which may be the CI runner."""
    found = re.search(r"^MemAvailable:\s*(\d+)", Path("/proc/meminfo").read_text(), re.M)
    room = 1024 * int(found[1]) if found else needed
    with contextlib.suppress(OSError, ValueError):  # outside a container, or without a limit
        room = min(room, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if needed > room:
        raise MemoryError(f"it needs {needed / GIB:,.1f} GiB of the host's memory, which has {room / GIB:,.1f} GiB")


def held(tensors: Iterable[Tensor]) -> int:
    """Counts tied weights once."""
    storages = (tensor.untyped_storage() for tensor in tensors)
    return sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values())


def working(device: str, step: Callable[[], object]) -> int:
    """Returns the most bytes that a step holds beyond those that were there before it."""
    if device != "cpu":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        step()
        return torch.cuda.max_memory_allocated(device) - before
    # Compiled code allocates without an operator, so only the allocator's own reports see all of it.
    with profile(profile_memory=True, use_kineto=True) as recording:
        step()
    events = sorted(recording.kineto_results.events(), key=lambda event: event.start_ns())
    changes: list[int] = [event.nbytes() for event in events if event.name() == "[memory]"]
    return max(accumulate(changes, initial=0))
