"""Decoder-only transformers, on a made-up language."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .model import Batch, Model, Settings, seeded


class Shape(NamedTuple):
    layers: int
    width: int
    heads: int
    vocabulary: int


MINI = {
    "tiny": Shape(2, 128, 4, 256),
    "small": Shape(6, 192, 6, 4096),
    "medium": Shape(8, 512, 8, 16384),
    "large": Shape(12, 768, 12, 32768),
}
WIDE = {
    "tiny": Shape(1, 256, 4, 256),
    "small": Shape(2, 1024, 8, 1024),
    "medium": Shape(4, 2048, 16, 4096),
    "large": Shape(12, 4096, 32, 10240),
}


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.head_width = shape.width // shape.heads
        self.attention_norm = nn.LayerNorm(shape.width)
        self.attention_in = nn.Linear(shape.width, 3 * shape.width)
        self.attention_out = nn.Linear(shape.width, shape.width)
        self.mlp_norm = nn.LayerNorm(shape.width)
        self.mlp_in = nn.Linear(shape.width, 4 * shape.width)
        self.mlp_out = nn.Linear(4 * shape.width, shape.width)

    def forward(self, x: Tensor) -> Tensor:
        # Heads vary slowest, so that a rank's share of the columns is whole heads.
        projected = self.attention_in(self.attention_norm(x)).unflatten(-1, (-1, 3, self.head_width))
        queries, keys, values = projected.permute(3, 0, 2, 1, 4).unbind(0)
        attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        x = x + self.attention_out(attended.transpose(1, 2).flatten(2))
        return x.add(self.mlp_out(functional.gelu(self.mlp_in(self.mlp_norm(x)))))


class Gpt(nn.Module):
    def __init__(self, shape: Shape, length: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(shape.vocabulary, shape.width)
        self.positions = nn.Parameter(0.1 * torch.randn(length, shape.width))
        self.blocks = nn.Sequential(*(Block(shape) for _ in range(shape.layers)))
        self.head = nn.Sequential(nn.LayerNorm(shape.width), nn.Linear(shape.width, shape.vocabulary))

    def forward(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self.head(self.blocks(self.tokens(tokens) + self.positions))
        return logits


def sentences(settings: Settings) -> list[Batch]:
    """Each token has four equally likely successors, so the loss falls towards ln 4 and not towards 0."""
    batches, alphabet, successors, random = 64, 64, 4, seeded(2)
    count = batches * settings.batch
    with torch.device("cpu"):
        grammar = torch.randperm(alphabet, generator=random)
        columns = [torch.randint(alphabet, (count,), generator=random)]
        for _ in range(settings.length):
            columns.append((grammar[columns[-1]] + torch.randint(successors, (count,), generator=random)) % alphabet)
    return [(text[:, :-1], text[:, 1:]) for text in torch.stack(columns, 1).chunk(batches)]


def next_token_loss(module: nn.Module, batch: Batch) -> Tensor:
    tokens, successors = batch
    return functional.cross_entropy(module(tokens).flatten(0, 1), successors.flatten())


def build(shape: Shape, settings: Settings) -> Model:
    module = Gpt(shape, settings.length)
    return Model(
        module,
        sentences(settings),
        next_token_loss,
        learning_rate=0.256 / shape.width,
        counted="tokens",
        per_example=settings.length,
        units=list(module.blocks),
        splits={"attention_in": "columns", "attention_out": "rows", "mlp_in": "columns", "mlp_out": "rows"},
        heads=shape.heads,
    )


def build_mini(settings: Settings) -> Model:
    return build(MINI[settings.size], settings)


def build_wide(settings: Settings) -> Model:
    return build(WIDE[settings.size], settings)
