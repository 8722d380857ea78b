"""What a trainer needs to know of a model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import torch
from torch import Tensor, nn

Batch = tuple[Tensor, ...]  # each with one example a row


@dataclass(frozen=True)
class Settings:
    size: str
    batch: int  # of all ranks together
    length: int  # of a text. Here and below, 0 is the model's own.
    side: int = 0  # of an image
    config: str = ""  # the text of a config.json


@dataclass
class Model:
    module: nn.Module
    batches: list[Batch]  # on the CPU, and the same on every rank
    loss: Callable[[nn.Module, Batch], Tensor]  # the mean over the examples, through the module or a wrapper of it
    learning_rate: float
    counted: str  # "tokens" or "images"
    per_example: int  # how many of those

    units: list[nn.Module]  # those that FSDP gathers one at a time
    # How tensor parallelism splits linear layers, by their path in each unit.
    splits: dict[str, Literal["columns", "rows"]] = field(default_factory=dict)
    heads: int = 0  # which the ranks then have to share evenly
    examples_interact: bool = False  # as in batch normalisation, where the loss depends on how a batch is shared out
    fewest: int = 1  # examples that a rank can train on


def seeded(seed: int) -> torch.Generator:
    return torch.Generator().manual_seed(seed)
