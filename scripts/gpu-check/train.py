"""A training script for the check to time as it is. Run by itself, it prints its own seconds a step."""

import sys
import time

import torch
from torch import nn

LAYERS = 8
STEPS, WARMUP = 80, 20

device = sys.argv[1]
width, batch = (64, 32) if device == "cpu" else (4096, 4096)
model = nn.Sequential(*(nn.Linear(width, width) for _ in range(LAYERS))).to(device)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
inputs = torch.randn(batch, width, device=device)
clock = []
for step in range(1, (10**6 if "--endless" in sys.argv else WARMUP + STEPS) + 1):
    optimizer.zero_grad()
    loss = model(inputs).square().mean()
    loss.backward()
    optimizer.step()
    if step in (WARMUP, WARMUP + STEPS):
        next(model.parameters()).sum().item()  # waits for the device
        clock.append(time.perf_counter())
print((clock[1] - clock[0]) / STEPS)
