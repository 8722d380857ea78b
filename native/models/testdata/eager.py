"""The suites' models as one would write them in eager PyTorch, with the same weights and data.

It takes a JSON description as its argument. It then answers each line of its
input, "step", "serve" or "logits", with a line of JSON.
"""

import json
import math
import sys
import time
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass
class Shape:
    Architecture: str
    Type: str
    Classes: int
    Width: int
    Layers: int
    Heads: int
    Batch: int
    Length: int
    Tokens: int  # to generate; 0 for training
    LearningRate: float


def seeded(seed: int) -> torch.Generator:
    return torch.Generator().manual_seed(seed)


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.attention_in = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor, cache: Tensor | None, position: int) -> Tensor:
        batch, length, width = x.shape
        projected = self.attention_in(self.attention_norm(x)).view(batch, length, 3, self.heads, -1)
        queries, keys, values = projected.permute(2, 0, 3, 1, 4).unbind(0)
        if cache is not None:
            end = position + length
            cache[0, :, :, position:end] = keys
            cache[1, :, :, position:end] = values
            keys, values = cache[0, :, :, :end], cache[1, :, :, :end]
        attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=position == 0)
        x = x + self.attention_out(attended.transpose(1, 2).reshape(batch, length, width))
        return x.add(self.mlp(x))


class Gpt(nn.Module):
    def __init__(self, shape: Shape, positions: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(shape.Classes, shape.Width)
        self.blocks = nn.ModuleList(Block(shape.Width, shape.Heads) for _ in range(shape.Layers))
        self.head = nn.Sequential(nn.LayerNorm(shape.Width), nn.Linear(shape.Width, shape.Classes))
        self.positions = nn.Embedding(positions, shape.Width)

    def forward(self, tokens: Tensor, caches: list[Tensor] | None = None, position: int = 0) -> Tensor:
        x = self.tokens(tokens) + self.positions.weight[position : position + tokens.size(1)]
        for i, block in enumerate(self.blocks):
            x = block(x, caches[i] if caches else None, position)
        logits: Tensor = self.head(x[:, -1:] if caches else x)
        return logits


def convolution(inputs: int, outputs: int, side: int, stride: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False), nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.layers = nn.Sequential(
            convolution(inputs, outputs, 3, stride), nn.ReLU(inplace=True), convolution(outputs, outputs, 3, 1)
        )
        self.shortcut = nn.Identity() if stride == 1 else convolution(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.layers(x).add_(self.shortcut(x)), inplace=True)


def resnet18(shape: Shape) -> nn.Module:
    widths = [shape.Width] + [shape.Width << (i // 2) for i in range(8)]
    return nn.Sequential(
        convolution(3, shape.Width, 7, 2),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(3, 2, 1),
        *(Residual(widths[i], widths[i + 1]) for i in range(8)),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(widths[-1], shape.Classes),
    )


@torch.no_grad()
def build(shape: Shape) -> nn.Module:
    """Draws the weights in the shim's order, from its seed."""
    positions = shape.Length + max(shape.Tokens - 1, 0)
    model = Gpt(shape, positions) if shape.Architecture == "gpt-mini" else resnet18(shape)
    random = seeded(1)
    for name, layer in model.named_modules():
        if isinstance(layer, nn.Embedding):
            deviation = 0.1 if name == "positions" else 1.0
        elif isinstance(layer, nn.Linear):
            deviation = 1 / math.sqrt(layer.in_features)
            layer.bias.zero_()
        elif isinstance(layer, nn.Conv2d):
            deviation = math.sqrt(2 / (layer.out_channels * math.prod(layer.kernel_size)))
        else:
            continue
        layer.weight.copy_(torch.randn(layer.weight.shape, generator=random) * deviation)
    return model


def sentences(shape: Shape) -> tuple[Tensor, Tensor]:
    batches, alphabet, random = 64, 64, seeded(2)
    count = batches * shape.Batch
    grammar = torch.randperm(alphabet, generator=random)
    columns = [torch.randint(alphabet, (count,), generator=random)]
    for _ in range(shape.Length):
        columns.append((grammar[columns[-1]] + torch.randint(4, (count,), generator=random)) % alphabet)
    text = torch.stack(columns, 1)
    return text[:, :-1].reshape(batches, shape.Batch, -1).contiguous(), text[:, 1:].reshape(batches, -1).contiguous()


def pictures(shape: Shape) -> tuple[Tensor, Tensor]:
    batches, kinds, random = 4, 10, seeded(2)
    colours = torch.randn(kinds, 3, generator=random)
    labels = torch.randint(kinds, (batches, shape.Batch), generator=random)
    noise = torch.randn(batches, shape.Batch, 3, shape.Length, shape.Length, generator=random)
    return noise + colours[labels][..., None, None], labels


class Trainer:
    def __init__(self, shape: Shape) -> None:
        self.model = build(shape)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=shape.LearningRate, fused=True)
        self.scaler = torch.amp.GradScaler("cpu", init_scale=1024, enabled=shape.Type == "fp16")
        self.dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(shape.Type)
        is_gpt = isinstance(self.model, Gpt)
        self.inputs, self.targets = sentences(shape) if is_gpt else pictures(shape)
        self.smoothing = 0.0 if is_gpt else 0.1
        self.steps = 0

    def step(self) -> dict[str, float]:
        batch = self.steps % len(self.inputs)
        self.steps += 1
        start = time.perf_counter()
        with torch.autocast("cpu", self.dtype, enabled=self.dtype is not None):
            loss = functional.cross_entropy(
                self.model(self.inputs[batch]).flatten(0, -2), self.targets[batch], label_smoothing=self.smoothing
            )
        torch.autograd.backward(self.scaler.scale(loss))
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        seconds = time.perf_counter() - start
        return {"Seconds": seconds, "Loss": loss.item(), "Parameters": sum(p.numel() for p in self.model.parameters())}


class Server:
    def __init__(self, shape: Shape) -> None:
        self.model = build(shape).eval().requires_grad_(False)
        self.tokens = shape.Tokens
        self.logits = torch.empty(0)
        size = (2, shape.Batch, shape.Heads, shape.Length + shape.Tokens - 1, shape.Width // max(shape.Heads, 1))
        self.caches = [torch.zeros(size) for _ in range(shape.Layers)]
        if isinstance(self.model, Gpt):
            self.input = torch.randint(shape.Classes, (shape.Batch, shape.Length), generator=seeded(3))
        else:
            self.input = torch.randn(shape.Batch, 3, shape.Length, shape.Length, generator=seeded(3))

    def choose(self, given: Tensor, position: int) -> Tensor:
        self.logits = self.model(given, self.caches, position) if self.caches else self.model(given)
        return self.logits.argmax(-1)

    @torch.inference_mode()
    def serve(self) -> dict[str, float]:
        start = time.perf_counter()
        choice = self.choose(self.input, 0)
        first = time.perf_counter()
        for made in range(1, self.tokens):
            choice = self.choose(choice, self.input.size(1) + made - 1)
        return {"First": first - start, "Rest": time.perf_counter() - first}


def main() -> None:
    torch.set_num_threads(1)
    shape = Shape(**json.loads(sys.argv[1]))
    subject = Server(shape) if shape.Tokens else Trainer(shape)
    for line in sys.stdin:
        answer: object
        if isinstance(subject, Trainer):
            answer = subject.step()
        elif line.strip() == "logits":
            answer = subject.logits.flatten().tolist()
        else:
            answer = subject.serve()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
