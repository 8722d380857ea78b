"""ResNet18, on made-up pictures."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .model import Batch, Model, Settings, seeded


class Shape(NamedTuple):
    channels: int  # of the first stage
    side: int
    classes: int


SHAPES = {
    "tiny": Shape(8, 32, 16),
    "small": Shape(64, 64, 1000),
    "medium": Shape(64, 128, 1000),
    "large": Shape(64, 224, 1000),
}


def normalised(inputs: int, outputs: int, kernel: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False), nn.BatchNorm2d(outputs)]


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.path = nn.Sequential(*normalised(inputs, outputs, 3, stride), nn.ReLU(), *normalised(outputs, outputs, 3))
        self.shortcut = nn.Sequential(*normalised(inputs, outputs, 1, stride)) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.path(x) + self.shortcut(x))


def pictures(shape: Shape, batch: int) -> list[Batch]:
    """Each kind of picture is one colour under noise."""
    batches, kinds, random = 4, 10, seeded(2)
    with torch.device("cpu"):
        colours = torch.randn(kinds, 3, 1, 1, generator=random)
        labels = torch.randint(kinds, (batches, batch), generator=random)
        return [(torch.randn(batch, 3, shape.side, shape.side, generator=random) + colours[y], y) for y in labels]


def label_loss(module: nn.Module, batch: Batch) -> Tensor:
    images, labels = batch
    return functional.cross_entropy(module(images), labels, label_smoothing=0.1)  # keeps the loss away from 0


def build(settings: Settings) -> Model:
    shape = SHAPES[settings.size]
    widths = [shape.channels * factor for factor in (1, 1, 1, 2, 2, 4, 4, 8, 8)]
    units: list[nn.Module] = list(map(Residual, widths, widths[1:]))
    stem = [*normalised(3, shape.channels, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(widths[-1], shape.classes)]
    return Model(
        nn.Sequential(*stem, *units, *head),
        pictures(shape, settings.batch),
        label_loss,
        learning_rate=0.032 / shape.channels,
        counted="images",
        per_example=1,
        units=units,
        examples_interact=True,
        fewest=2,
    )
