"""The built-in families that come from transformers. None has dropout, so that all modes of training agree."""

import dataclasses
from typing import Any, NamedTuple

import torch
from torch import nn

from ..models.model import Batch, Settings
from . import configs
from .architecture import Architecture, tokens

PATCH = 16  # pixels, to a side of an image's token


class Shape(NamedTuple):
    layers: int
    width: int
    heads: int


SHAPES = {
    "tiny": Shape(2, 64, 2),
    "small": Shape(4, 256, 4),
    "medium": Shape(12, 768, 12),
    "large": Shape(24, 1024, 16),
}
TINY_VOCABULARY = 512


def encoder(shape: Shape) -> dict[str, Any]:
    sizes = {"num_hidden_layers": shape.layers, "hidden_size": shape.width, "num_attention_heads": shape.heads}
    return {**sizes, "intermediate_size": 4 * shape.width}


def fields(name: str, settings: Settings) -> dict[str, Any]:
    """Returns what the family's config.json would hold."""
    shape = SHAPES[settings.size]

    def vocabulary(usual: int) -> int:
        return TINY_VOCABULARY if settings.size == "tiny" else usual

    def model(kind: str, architecture: str, **more: object) -> dict[str, Any]:
        return {"model_type": kind, "architectures": [architecture], **more}

    if name == "bert":
        return model("bert", "BertForMaskedLM", **encoder(shape), vocab_size=vocabulary(30522)) | {
            "max_position_embeddings": max(settings.length, 512),
            "hidden_dropout_prob": 0.0,
            "attention_probs_dropout_prob": 0.0,
        }
    if name == "gpt":
        return model("gpt2", "GPT2LMHeadModel", n_layer=shape.layers, n_embd=shape.width, n_head=shape.heads) | {
            "vocab_size": vocabulary(50257),
            "n_positions": max(settings.length, 1024),
            **dict.fromkeys(["resid_pdrop", "embd_pdrop", "attn_pdrop"], 0.0),
        }
    if name == "t5":
        return model("t5", "T5ForConditionalGeneration", num_layers=shape.layers, num_heads=shape.heads) | {
            "d_model": shape.width,
            "d_kv": shape.width // shape.heads,
            "d_ff": 4 * shape.width,
            "vocab_size": vocabulary(32128),
            "dropout_rate": 0.0,
        }
    if name == "clip":
        text = {"vocab_size": vocabulary(49408), "max_position_embeddings": max(settings.length, 77)}
        vision = {"image_size": settings.side, "patch_size": PATCH}
        towers = {"text_config": encoder(shape) | text, "vision_config": encoder(shape) | vision}
        return model("clip", "CLIPModel", **towers, projection_dim=shape.width)
    stack = {"layers": shape.layers, "attention_heads": shape.heads, "ffn_dim": 4 * shape.width}
    return model("bart", "BartForConditionalGeneration", d_model=shape.width, dropout=0.0) | {
        **{f"{half}_{key}": value for half in ("encoder", "decoder") for key, value in stack.items()},
        "vocab_size": vocabulary(16384),
        "max_position_embeddings": max(settings.length, (settings.side // PATCH) ** 2, 256),
    }


def describe(name: str, settings: Settings) -> Architecture:
    config = fields(name, settings)
    found = configs.from_fields(config, settings)
    if name == "clip":
        return found  # whose loss contrasts the examples
    found.repeatable = True
    if name == "bert":
        found.heads = SHAPES[settings.size].heads
        for path in ("attention.self.query", "attention.self.key", "attention.self.value", "intermediate.dense"):
            found.splits[path] = "columns"
        found.splits |= {"attention.output.dense": "rows", "output.dense": "rows"}
    if name != "text-to-image":
        return found

    # As in DALL·E mini, BART's decoder writes an image's tokens while it attends to the caption.
    patches = (settings.side // PATCH) ** 2

    def inputs(count: int, random: torch.Generator) -> Batch:
        return tuple(tokens(count, length, config["vocab_size"], random) for length in (settings.length, patches))

    def call(module: nn.Module, batch: Batch) -> object:
        return module(input_ids=batch[0], decoder_input_ids=batch[1]).logits

    return dataclasses.replace(found, inputs=inputs, call=call, counted="images", per_example=1)
