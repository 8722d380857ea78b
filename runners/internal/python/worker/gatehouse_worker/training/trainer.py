"""One rank's part in training."""

import gc
import time
from dataclasses import dataclass

import torch
from torch import Tensor

from .. import library
from ..bench import Bench
from ..models import BUILDERS
from ..models.model import Model, Settings
from ..outcomes import Skipped
from ..timing import Subject, Work
from ..torch_devices import open_tensor_device
from .parallel import MODES, Placement

LOSS_STEP = 35
METERED_STEPS = 2  # memory peaks by the second, which has the optimizer's state


@dataclass(frozen=True)
class Recipe:
    model: str
    size: str
    type: str
    batch: int
    length: int
    mode: str
    learning_rate: float  # 0: the model's own
    bucket_mb: float
    slow_rank: int
    slow_by: float  # seconds a step
    borrowed: bool  # the model is a library's
    side: int
    config: str

    def settings(self) -> Settings:
        return Settings(self.size, self.batch, self.length, self.side, self.config)

    def build(self) -> Model:
        if self.borrowed:
            return library.describe(self.model, self.settings()).for_training(self.batch)
        return BUILDERS[self.model](self.settings())


class Trainer:
    def __init__(self, bench: Bench, recipe: Recipe, skipped: int = 0) -> None:
        """Builds the model, to go on after so many steps."""
        gc.collect()  # earlier models lie in cycles
        team, mode = bench.team, MODES[recipe.mode]
        self.device = open_tensor_device(bench.device)
        self.subject = Subject(bench, self.device, self.step, self.read, skipped)
        self.phase = ""  # of the step being taken
        self._place = torch.device(bench.device)
        self._mixed = recipe.type == "bf16"
        self._delay = recipe.slow_by if recipe.slow_rank == team.rank else 0

        # The limit holds from when the model has been spread: each rank builds the whole of it first.
        self.device.limit(0)
        with self.device.metered():
            torch.manual_seed(1)
            with self._place:
                model = recipe.build()
            shares, share = (team.size, team.rank) if mode.shares_batch else (1, 0)
            if recipe.batch < model.fewest * shares:
                raise Skipped("batch normalisation cannot be trained on one example a rank: raise batches")
            self.module = mode.spread(model, Placement(self._place, team.size, recipe.bucket_mb))
            self._batches = [
                tuple(part.chunk(shares)[share].to(self._place, copy=True).contiguous() for part in batch)
                for batch in model.batches
            ]
        self._loss, self.examples_interact = model.loss, model.examples_interact
        self._work = (recipe.batch * model.per_example / team.size, model.counted)
        # A fused step takes either plain tensors or distributed ones, and tensor parallelism leaves both.
        kinds: dict[type, list[Tensor]] = {}
        for parameter in self.module.parameters():
            kinds.setdefault(type(parameter), []).append(parameter)
        groups = [{"params": parameters} for parameters in kinds.values()]
        self.optimizer = torch.optim.AdamW(groups, recipe.learning_rate or model.learning_rate, fused=True)
        del model
        self.device.limit(bench.memory_limit)

    def compile(self) -> None:
        self._loss = torch.compile(self._loss, dynamic=False)

    def tensors(self) -> list[Tensor]:
        """Lists those that last from step to step, with one batch."""
        state = [value for values in self.optimizer.state.values() for value in values.values()]
        return [*self.module.parameters(), *self.module.buffers(), *state, *self._batches[0]]

    def meter(self) -> None:
        with self.device.metered():
            self.subject.advance_to(self.subject.taken + METERED_STEPS)

    def step(self) -> Tensor:
        self.phase = "forward"
        if self._delay:
            time.sleep(self._delay)
        with torch.autocast(self._place.type, torch.bfloat16, enabled=self._mixed):
            loss = self._loss(self.module, self._batches[self.subject.taken % len(self._batches)])
        self.phase = "backward"
        torch.autograd.backward(loss)
        self.phase = "optimizer"
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.phase = ""
        return loss.detach()

    def read(self, loss: Tensor) -> Work:
        return Work(loss.item(), *self._work)
