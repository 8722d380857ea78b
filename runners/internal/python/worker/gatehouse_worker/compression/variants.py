"""The original, and each smaller model that is made from it."""

import copy
from dataclasses import dataclass, field

from torch import nn
from torch.nn.utils import prune

from . import layers
from .task import Progress, Size, Task

RETRAINING = 5  # after pruning, a model trains for one step in so many of the original's


@dataclass(frozen=True)
class Recipe:
    name: str
    method: str
    bits: int
    sparsity: float  # in percent


@dataclass
class Variant:
    module: nn.Module
    progress: Progress = field(default_factory=Progress)


class VariantBuilder:
    """Trains on the CPU, whose sums have a fixed order, so that quality repeats. Variants end up on the device."""

    def __init__(self, task: Task, size: Size, rate: float, device: str) -> None:
        self._task, self._size, self._device = task, size, device
        self._rate, self._students_rate = rate or size.original.learning_rate, rate or size.student.learning_rate
        self._original = task.untrained(size.original)
        self._progress = task.train(self._original, size.steps, self._rate)

    def make(self, recipe: Recipe) -> Variant:
        if recipe.method in ("distillation", "student"):
            student = self._task.untrained(self._size.student)
            teacher = self._original if recipe.method == "distillation" else None
            progress = self._task.train(student, self._size.steps, self._students_rate, teacher)
            return Variant(student.to(self._device), progress)
        module = copy.deepcopy(self._original)
        if recipe.method == "pruning":
            return Variant(layers.replace(self._pruned(module, recipe.sparsity).to(self._device), layers.Sparse))
        module.to(self._device)
        if recipe.method == "original":
            return Variant(module, self._progress)
        if recipe.bits == 8:
            return Variant(layers.replace(module, layers.Int8))
        return Variant(layers.replace(module.bfloat16(), layers.Int4) if recipe.bits == 4 else module.bfloat16())

    def _pruned(self, module: nn.Module, sparsity: float) -> nn.Module:
        for layer in layers.linears(module).values():
            prune.l1_unstructured(layer, "weight", sparsity / 100)  # type: ignore[no-untyped-call]
        self._task.train(module, self._size.steps // RETRAINING, self._rate, follow=False)
        for layer in layers.linears(module).values():
            prune.remove(layer, "weight")  # type: ignore[no-untyped-call]
        return module
