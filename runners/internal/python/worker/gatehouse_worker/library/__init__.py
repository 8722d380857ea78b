"""Architectures from torchvision and transformers, with random weights. Each library is imported when it is needed."""

from ..models.model import Settings
from .architecture import Architecture

VISION_FAMILIES = ("resnet", "vit", "efficientnet")
TRANSFORMER_FAMILIES = ("bert", "gpt", "t5", "clip", "text-to-image")


def describe(name: str, settings: Settings) -> Architecture:
    """Takes a family, a model of torchvision, or any name if the settings hold a config.json."""
    if settings.config:
        from . import configs

        return configs.from_json(settings)
    if name in TRANSFORMER_FAMILIES:
        from . import transformer_families

        return transformer_families.describe(name, settings)
    from . import vision

    return vision.family(name, settings) if name in VISION_FAMILIES else vision.named(name, settings)
