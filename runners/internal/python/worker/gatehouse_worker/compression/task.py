"""The task: to name, for each token and the one before it, their entry in a fixed random table.

A model has to find the earlier token by attention and to know the table by heart. Some tokens are much rarer than
others, so a model with less capacity loses the rare pairs first, and accuracy falls by degrees.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import LlamaConfig, LlamaForCausalLM

from ..models.model import seeded
from ..outcomes import Wrong

LENGTH, BATCH = 16, 32
TESTS = 512  # sequences, drawn apart from those that are trained on
CHECKS = 10  # of quality, over a course of training
RARITY = 0.7  # the exponent of Zipf's law
TEMPERATURE, TEACHERS_SHARE = 2.0, 0.5


class Shape(NamedTuple):
    layers: int
    width: int
    learning_rate: float


class Size(NamedTuple):
    alphabet: int
    steps: int
    original: Shape
    student: Shape


SIZES = {
    "tiny": Size(44, 250, Shape(2, 64, 6e-3), Shape(1, 16, 2e-2)),
    "small": Size(80, 600, Shape(2, 256, 2e-3), Shape(1, 32, 1e-2)),
}


class Quality(NamedTuple):
    accuracy: float  # in percent
    loss: float


@dataclass
class Progress:
    steps: list[int] = field(default_factory=list)
    qualities: list[Quality] = field(default_factory=list)


class Task:
    def __init__(self, size: Size, on_step: Callable[[str], None]) -> None:
        self._alphabet, self._on_step = size.alphabet, on_step
        self._table = torch.randint(size.alphabet, (size.alphabet, size.alphabet), generator=seeded(3))
        self._frequencies = torch.arange(1.0, size.alphabet + 1) ** -RARITY
        self._tests = self.examples(TESTS, seeded(4))

    def examples(self, count: int, random: torch.Generator) -> tuple[Tensor, Tensor]:
        tokens = torch.multinomial(self._frequencies, count * LENGTH, True, generator=random).view(count, LENGTH)
        return tokens, self._table[tokens[:, :-1], tokens[:, 1:]].flatten()

    def untrained(self, shape: Shape) -> nn.Module:
        torch.manual_seed(1)
        config = LlamaConfig.from_dict(
            {
                "vocab_size": self._alphabet,
                "hidden_size": shape.width,
                "intermediate_size": 4 * shape.width,
                "num_hidden_layers": shape.layers,
                "num_attention_heads": max(shape.width // 32, 2),
                "initializer_range": shape.width**-0.5 / 2,
                "use_cache": False,
            }
        )
        return LlamaForCausalLM(config)  # type: ignore[no-untyped-call]

    @torch.no_grad()
    def quality(self, module: nn.Module, device: str = "cpu") -> Quality:
        tokens, answers = (part.to(device) for part in self._tests)
        logits = predict(module, tokens).float()
        if not logits.isfinite().all():
            raise Wrong("the model's output is not finite: if learning_rate is set, lower it")
        right = int((logits.argmax(1) == answers).sum())
        return Quality(100 * right / len(answers), functional.cross_entropy(logits, answers).item())

    def train(
        self, module: nn.Module, steps: int, rate: float, teacher: nn.Module | None = None, follow: bool = True
    ) -> Progress:
        """Every model meets the same examples in the same order."""
        optimizer = torch.optim.AdamW(module.parameters(), rate, betas=(0.9, 0.95), fused=True)
        random, progress = seeded(5), Progress()
        for step in range(steps):
            self._on_step(f"step {step + 1} of training")
            optimizer.param_groups[0]["lr"] = rate * min((step + 1) / 20, 2 * (steps - step) / steps, 1)
            tokens, answers = self.examples(BATCH, random)
            logits = predict(module, tokens)
            loss = functional.cross_entropy(logits, answers)
            if teacher:
                with torch.no_grad():
                    soft = (predict(teacher, tokens) / TEMPERATURE).softmax(1)
                loss = loss.lerp(TEMPERATURE**2 * functional.cross_entropy(logits / TEMPERATURE, soft), TEACHERS_SHARE)
            torch.autograd.backward(loss)
            optimizer.step()
            optimizer.zero_grad()
            if follow and (step + 1) % (steps // CHECKS) == 0:
                progress.steps.append(step + 1)
                progress.qualities.append(self.quality(module))
        return progress


def predict(module: nn.Module, tokens: Tensor) -> Tensor:
    """Returns a row of logits for each token that has one before it."""
    logits: Tensor = module(input_ids=tokens).logits
    return logits[:, 1:].flatten(0, 1)
