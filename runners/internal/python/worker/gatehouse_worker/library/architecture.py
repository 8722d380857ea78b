"""What every suite needs to know of a library's model."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.modules.batchnorm import _BatchNorm
from torch.utils._pytree import tree_leaves

from .. import footprint
from ..models.model import Batch, Model, seeded

LABELS = 10
LEARNING_RATE = 1e-4
BATCHES = 2
TRAINING_COPIES = 4  # of each weight: itself, its gradient, and AdamW's two averages
LAST_STRIDE = 32  # an image this small ends as one pixel


@dataclass
class Architecture:
    make: Callable[[], nn.Module]
    inputs: Callable[[int, torch.Generator], Batch]  # for so many examples
    call: Callable[[nn.Module, Batch], Any]  # whose first tensor is the answer
    counted: str
    per_example: int = 1
    side: int = 0  # of its images
    # By default the answer is scored against made-up labels.
    loss: Callable[[nn.Module, Batch], Tensor] | None = None
    # Writes a checkpoint into a folder, and returns what reads it as the library's users do.
    save: Callable[[Path], Callable[[], nn.Module]] | None = None
    splits: dict[str, Literal["columns", "rows"]] = field(default_factory=dict)
    heads: int = 0
    repeatable: bool = False  # an example's loss depends neither on chance nor on the other examples
    weights: int = 0  # how many, if it is a user's own and so may be of any size
    detects: bool = False  # it answers with the boxes that pass a threshold, which rounding can reorder
    mixes_types: bool = False  # it computes coordinates in float32, so it takes bfloat16 only by autocast

    def examples(self, count: int, seed: int = 2, device: str = "cpu", precision: torch.dtype = torch.float32) -> Batch:
        with torch.device("cpu"):
            parts = self.inputs(count, seeded(seed))
        return tuple(part.to(device, precision if part.is_floating_point() else None) for part in parts)

    def answer(self, module: nn.Module, inputs: Batch) -> Tensor:
        return tensors(self.call(module, inputs))[0]

    def check_host(self, copies: int = 1) -> None:
        if self.weights and torch.empty(0).is_cpu:
            footprint.check_host(copies * self.weights * torch.get_default_dtype().itemsize)

    def for_inference(self, device: str = "cpu", precision: torch.dtype = torch.float32) -> nn.Module:
        """Gives batch normalisation real statistics. Without them a deep network's values overflow or vanish."""
        torch.manual_seed(1)
        # Billions of weights take minutes to draw on the CPU, and may fit only in the narrower type.
        with making_on(device, precision) if self.weights else contextlib.nullcontext():
            self.check_host()
            module = self.make()
        module.eval().to(device, precision)
        if norms := [layer for layer in module.modules() if isinstance(layer, _BatchNorm)]:
            for layer in norms:
                layer.train().momentum = 1
            with torch.no_grad():
                self.call(module, self.examples(16 if self.side <= 2 * LAST_STRIDE else 2, 3, device, precision))
        return module.eval()

    def checkpoint(self, folder: Path) -> Callable[[], nn.Module]:
        self.check_host()
        if self.save:
            return self.save(folder)
        torch.save(self.make().state_dict(), folder / "weights.pt")

        def load() -> nn.Module:
            fresh = self.make()
            fresh.load_state_dict(torch.load(folder / "weights.pt", weights_only=True))
            return fresh

        return load

    def for_training(self, batch: int) -> Model:
        self.check_host(TRAINING_COPIES)
        module = self.make().train()
        batches = []
        for seed in range(BATCHES):
            labels = torch.randint(LABELS, (batch,), generator=seeded(seed), device="cpu")
            batches.append((*self.examples(batch, seed), labels))
        normalises = any(isinstance(layer, _BatchNorm) for layer in module.modules())
        return Model(
            module,
            batches,
            self.loss or self._labelled_loss,
            LEARNING_RATE,
            self.counted,
            self.per_example,
            list(blocks(module)),
            self.splits,
            self.heads,
            examples_interact=normalises or not self.repeatable,
            fewest=2 if normalises and self.side <= LAST_STRIDE else 1,
        )

    def _labelled_loss(self, module: nn.Module, batch: Batch) -> Tensor:
        inputs, labels = batch[:-1], batch[-1]
        output = self.call(module, inputs)
        # An auxiliary head, as Inception has, is trained too.
        return torch.stack([score(answer, inputs[-1], labels) for answer in tensors(output)]).sum()


@contextlib.contextmanager
def making_on(device: str, precision: torch.dtype) -> Iterator[None]:
    usual = torch.get_default_dtype()
    torch.set_default_dtype(precision)
    try:
        with torch.device(device):
            yield
    finally:
        torch.set_default_dtype(usual)


def score(answer: Tensor, last_input: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy for a row of logits an example or a token, and else a squared error."""
    answer, classes = answer.float(), answer.shape[-1]
    if classes > 1 and answer.shape[:-1] == labels.shape:
        return functional.cross_entropy(answer, labels % classes, label_smoothing=0.1)  # keeps it away from 0
    if classes > 1 and answer.shape[:-1] == last_input.shape and not last_input.is_floating_point():
        return functional.cross_entropy(answer.flatten(0, 1), last_input.roll(-1, 1).flatten() % classes)
    return (answer - 1).square().mean()


def tensors(output: object) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(output) if isinstance(leaf, Tensor) and leaf.is_floating_point()]


def blocks(module: nn.Module) -> Iterator[nn.Module]:
    """Finds the outermost repeated parts that have layers of their own."""
    for child in module.children():
        listed = isinstance(module, nn.ModuleList | nn.Sequential) and not isinstance(child, nn.ModuleList)
        if listed and any(True for part in child.children() for _ in part.parameters()):
            yield child
        else:
            yield from blocks(child)


def pictures(count: int, side: int, random: torch.Generator, channels: int = 3) -> Tensor:
    return torch.randn(count, channels, side, side, generator=random)


def tokens(count: int, length: int, vocabulary: int, random: torch.Generator) -> Tensor:
    """Avoids the lowest ids, among which padding usually is."""
    return torch.randint(min(4, vocabulary - 1), vocabulary, (count, length), generator=random)
