"""The memory that one step of PyTorch needs, eager or compiled."""

from collections.abc import Callable, Iterable
from itertools import accumulate

import torch
from torch import Tensor
from torch.autograd.profiler import profile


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
