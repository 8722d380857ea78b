"""The models of torchvision."""

import difflib
import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch
import torchvision
from torch import Tensor, nn
from torchvision.models import EfficientNet, ResNet, VisionTransformer, efficientnet, resnet

from ..models.model import Batch, Settings
from ..outcomes import Refused
from .architecture import Architecture, pictures

warnings.filterwarnings("ignore", "The default weight initialization of")

NAMES = {
    "resnet": {"small": "resnet18", "medium": "resnet50", "large": "resnet152"},
    "efficientnet": {"small": "efficientnet_b0", "medium": "efficientnet_b4", "large": "efficientnet_b7"},
}
# Layers, heads and width. The last two are ViT-B/16 and ViT-L/16.
VITS = {"tiny": (2, 2, 64), "small": (4, 4, 256), "medium": (12, 12, 768), "large": (24, 16, 1024)}
PATCH, CLASSES = 16, 1000
FRAMES = 16  # of a video
DETECTION_SIDE, FLOW_SIDE = 800, 256
KEYPOINTS = 17


def family(name: str, settings: Settings) -> Architecture:
    def make() -> nn.Module:
        module: nn.Module
        if name == "vit":
            layers, heads, width = VITS[settings.size]
            module = with_head(VisionTransformer(settings.side, PATCH, layers, heads, width, 4 * width))
        elif settings.size != "tiny":
            module = torchvision.models.get_model(NAMES[name][settings.size], weights=None)
        elif name == "resnet":
            module = ResNet(resnet.BasicBlock, [1, 1, 1, 1], CLASSES)
        else:
            stages = [efficientnet.MBConvConfig(1, 3, 1, 16, 8, 1), efficientnet.MBConvConfig(6, 5, 2, 8, 16, 2)]
            module = EfficientNet(stages, dropout=0.2, num_classes=CLASSES)
        return module

    found = on_images(make, settings.side)
    found.repeatable = name == "vit"
    return found


def with_head(module: nn.Module) -> nn.Module:
    """A vision transformer's head starts at zero, which would make every answer the same."""
    if isinstance(module, VisionTransformer) and isinstance(module.heads.head, nn.Linear):
        module.heads.head.reset_parameters()
    return module


def on_images(make: Callable[[], nn.Module], side: int) -> Architecture:
    return Architecture(
        make,
        lambda count, random: (pictures(count, side, random),),
        lambda module, batch: module(*batch),
        "images",
        side=side,
    )


def named(name: str, settings: Settings) -> Architecture:
    known = torchvision.models.list_models()
    if name not in known:
        near = difflib.get_close_matches(name, known, 1)
        advice = f"did you mean {near[0]}?" if near else "for one of transformers, give the path of its config.json"
        raise Refused(f"torchvision {torchvision.__version__} has no model {name}: {advice}")
    builder = torchvision.models.get_model_builder(name)
    task = builder.__module__.split(".")[2]
    if task == "quantization":
        advice = f"use {name.removeprefix('quantized_')}, or the compression suite"
        raise Refused(f"without its published weights, {name} is not quantized: {advice}")
    # The published weights' description says what size they were trained on. The weights are not fetched.
    presets = [weights.transforms() for weights in torchvision.models.get_model_weights(name)]
    sizes = [getattr(preset, key, None) for preset in presets[:1] for key in ("crop_size", "resize_size")]
    side = settings.side or next(filter(None, sizes), [DETECTION_SIDE if task == "detection" else FLOW_SIDE])[0]

    options: dict[str, Any] = {"weights": None}
    if task in ("detection", "segmentation"):
        options["weights_backbone"] = None  # which is downloaded by default
    if task == "detection" and not name.startswith("ssd"):  # those resize to a size of their own
        options |= {"min_size": side, "max_size": side}
    if task == "vision_transformer":
        options["image_size"] = side
    found = on_images(lambda: with_head(builder(**options)), side)
    found.detects, found.mixes_types = task == "detection", task in ("detection", "optical_flow")
    if task == "video":
        found.inputs = lambda count, random: (torch.randn(count, 3, FRAMES, side, side, generator=random),)
        found.per_example = FRAMES
    elif task == "optical_flow":
        found.inputs = lambda count, random: (pictures(count, side, random), pictures(count, side, random))
    elif task == "detection":
        found.loss = functools.partial(detection_loss, side)
    return found


def detection_loss(side: int, module: nn.Module, batch: Batch) -> Tensor:
    """Each image shows one object in its middle."""
    images, place = batch[0], batch[0].device
    target = {
        "boxes": side * torch.tensor([[0.25, 0.25, 0.75, 0.75]], device=place),
        "labels": torch.ones(1, dtype=torch.int64, device=place),
        "masks": torch.ones(1, side, side, dtype=torch.uint8, device=place),
        "keypoints": torch.tensor([side / 2, side / 2, 1], device=place).repeat(1, KEYPOINTS, 1),
    }
    return torch.stack(list(module(list(images), [dict(target) for _ in images]).values())).sum()
