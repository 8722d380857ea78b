"""A model of transformers from the fields of a config.json. Code that a config names is never run.

The class is the first of "architectures", or else one that suits "model_type". A model of text that can also take
images is given text alone, unless it contrasts the two as CLIP does.
"""

import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.models.auto import configuration_auto, modeling_auto
from transformers.utils import logging

from ..models.model import Batch, Settings
from ..outcomes import Refused, Skipped
from .architecture import Architecture, pictures, tokens

logging.set_verbosity_error()  # type: ignore[no-untyped-call]
logging.disable_progress_bar()  # type: ignore[no-untyped-call]

USUAL_LENGTH, USUAL_SIDE = 128, 224
AUDIO_FRAME = 320  # samples that a model of raw audio takes as one position
# Where a config names no architecture, the first of these that knows its type supplies one.
HEADS = (
    modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES,
    modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
    modeling_auto.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES,
    modeling_auto.MODEL_FOR_SPEECH_SEQ_2_SEQ_MAPPING_NAMES,
    modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    modeling_auto.MODEL_MAPPING_NAMES,
)
# These describe a checkpoint, and there is none.
IGNORED = ("auto_map", "quantization_config", "torch_dtype", "dtype")

Input = Callable[[int, torch.Generator], Tensor]


def from_json(settings: Settings) -> Architecture:
    found = from_fields(json.loads(settings.config, object_hook=without_checkpoint), settings)
    try:
        with torch.device("meta"):  # which has shapes and no bytes
            found.weights = sum(parameter.numel() for parameter in found.make().parameters())
    except (ValueError, TypeError, KeyError, ImportError) as error:
        raise Refused(f"transformers cannot build the model: {' '.join(str(error).split())}") from None
    except RuntimeError:
        pass  # it reads a tensor's values while it is built
    return found


def without_checkpoint(fields: dict[str, Any]) -> object:
    """Takes each object of a config.json, since a tower or a backbone has a config of its own."""
    if list(fields) == ["__float__"]:  # as transformers 5 writes infinity
        return float(fields["__float__"])
    if "use_pretrained_backbone" in fields:
        fields["use_pretrained_backbone"] = False
    return {key: value for key, value in fields.items() if key not in IGNORED}


def from_fields(fields: dict[str, Any], settings: Settings) -> Architecture:
    kind = fields["model_type"]
    if kind not in configuration_auto.CONFIG_MAPPING:
        advice = "upgrade it, or measure a model that brings its own code as a function"
        raise Refused(f"transformers {transformers.__version__} has no model_type {kind}: {advice}")
    try:
        config: Any = configuration_auto.CONFIG_MAPPING[kind].from_dict(dict(fields))
    except Exception as error:  # its validators raise several kinds
        raise Refused(f"transformers refuses the config: {' '.join(str(error).split())}") from None
    config.get_text_config().use_cache = config.use_cache = False
    config.return_dict = True
    model = model_class(config)
    accepted = inspect.signature(model.forward).parameters
    contrasts = "return_loss" in accepted and "pixel_values" in accepted

    feeds: dict[str, Input] = {}
    length = side = 0
    main = "input_ids" if contrasts else model.main_input_name
    if main == "pixel_values" or contrasts:
        side, feeds["pixel_values"] = image_input(getattr(config, "vision_config", config), settings.side)
    if main == "input_values":
        length = settings.length or USUAL_LENGTH
        feeds[main] = lambda count, random: torch.randn(count, AUDIO_FRAME * length, generator=random)
    elif main == "input_features" and hasattr(config, "max_source_positions"):
        frames = (config.num_mel_bins, 2 * config.max_source_positions)
        feeds[main] = lambda count, random: torch.randn(count, *frames, generator=random)
    elif main == "input_ids":
        length, feeds[main] = text_input(config.get_text_config(), settings.length)
    elif not feeds:
        raise Refused(f"{model.__name__} takes {main}, which cannot be made up: measure it as a function")
    if config.is_encoder_decoder and "decoder_input_ids" in accepted:
        length, feeds["decoder_input_ids"] = text_input(getattr(config, "decoder", config), settings.length)

    def make() -> nn.Module:
        module: nn.Module = model(config)
        for parameter in module.parameters():
            if parameter.dim() == 0:  # as CLIP's temperature, which FSDP2 refuses
                parameter.data = parameter.data.reshape(1)
        return module

    def call(module: nn.Module, batch: Batch) -> object:
        output = module(**dict(zip(feeds, batch, strict=True)))
        return output["logits"] if "logits" in output else output[0]

    def contrastive_loss(module: nn.Module, batch: Batch) -> Tensor:
        loss: Tensor = module(**dict(zip(feeds, batch[:-1], strict=True)), return_loss=True).loss
        return loss

    def save(folder: Path) -> Callable[[], nn.Module]:
        model(config).save_pretrained(folder)
        return lambda: model.from_pretrained(folder, local_files_only=True)

    return Architecture(
        make,
        lambda count, random: tuple(feed(count, random) for feed in feeds.values()),
        call,
        *(("images", 1) if side else ("tokens", length or 1)),
        side=side,
        loss=contrastive_loss if contrasts else None,
        save=save,
    )


def model_class(config: transformers.PretrainedConfig) -> Any:  # noqa: ANN401
    names: list[Any] = [*(config.architectures or []), *(head.get(config.model_type) for head in HEADS)]
    for name in names:
        if found := name and getattr(transformers, name if isinstance(name, str) else name[0], None):
            return found
    raise Refused(f"transformers has no model for the type {config.model_type}: name one under architectures")


def text_input(config: transformers.PretrainedConfig, chosen: int) -> tuple[int, Input]:
    most = getattr(config, "max_position_embeddings", 0) or getattr(config, "max_target_positions", 0)
    if 0 < (most or 0) < chosen:
        raise Skipped(f"its config allows {most} positions: lower lengths")
    length = chosen or min(USUAL_LENGTH, most if most and most > 0 else USUAL_LENGTH)
    return length, lambda count, random: tokens(count, length, config.vocab_size, random)


def image_input(config: transformers.PretrainedConfig, chosen: int) -> tuple[int, Input]:
    own = getattr(config, "image_size", None) or USUAL_SIDE
    side = chosen or (own if isinstance(own, int) else own[0])
    if hasattr(config, "image_size"):
        config.image_size = side
    return side, lambda count, random: pictures(count, side, random, getattr(config, "num_channels", 3))
