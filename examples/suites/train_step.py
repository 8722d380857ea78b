"""A training step for function.yaml."""

from collections.abc import Iterator

import torch
from torch import nn


def steps(device: str, batch: int = 64, quick: bool = False) -> Iterator[dict[str, object]]:
    """What comes before the loop is setup. Each yield ends a step."""
    torch.manual_seed(0)
    width = 128 if quick else 2048
    model: nn.Module = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, 10)).to(device)
    if torch.distributed.is_initialized():
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    inputs, labels = torch.randn(batch, width, device=device), torch.randint(10, (batch,), device=device)
    while True:
        loss = nn.functional.cross_entropy(model(inputs), labels, label_smoothing=0.1)
        torch.autograd.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        yield {"loss": loss, "samples": batch}
