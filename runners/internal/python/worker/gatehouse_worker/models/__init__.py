"""The models that need PyTorch alone. Each has a module with `build(settings) -> Model`, and a line in BUILDERS."""

from collections.abc import Callable

from . import gpt, resnet
from .model import Model, Settings

BUILDERS: dict[str, Callable[[Settings], Model]] = {
    "gpt-mini": gpt.build_mini,
    "wide-transformer": gpt.build_wide,
    "resnet18": resnet.build,
}
