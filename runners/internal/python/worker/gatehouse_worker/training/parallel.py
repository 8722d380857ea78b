"""The ways of spreading a model over the ranks. Each imports its part of PyTorch, since they take seconds together."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn
from torch.distributed.device_mesh import DeviceMesh

from ..models.model import Model
from ..outcomes import Skipped

SINGLE = "single"


@dataclass(frozen=True)
class Placement:
    device: torch.device
    ranks: int
    bucket_mb: float  # 0: PyTorch's default

    def mesh(self) -> DeviceMesh:
        world = torch.distributed.group.WORLD
        assert world is not None
        return DeviceMesh.from_group(world, self.device.type)


def replicate(model: Model, placement: Placement) -> nn.Module:
    devices = None if placement.device.type == "cpu" else [placement.device]
    return nn.parallel.DistributedDataParallel(model.module, devices, bucket_cap_mb=placement.bucket_mb or None)


def shard_flat(model: Model, placement: Placement) -> nn.Module:
    from torch.distributed.fsdp import FullyShardedDataParallel
    from torch.distributed.fsdp.wrap import CustomPolicy

    policy = CustomPolicy(lambda module: module in model.units)
    return FullyShardedDataParallel(model.module, auto_wrap_policy=policy, device_id=placement.device)


def shard_each(model: Model, placement: Placement) -> nn.Module:
    try:
        from torch.distributed.fsdp import fully_shard
    except ImportError:
        raise Skipped(f"FSDP2 needs PyTorch 2.6, and this is {torch.__version__}") from None

    warnings.filterwarnings("ignore", "FSDP2-wrapped module .* returned a view")  # no loss here changes it in place
    mesh = placement.mesh()
    for unit in [*model.units, model.module]:
        fully_shard(unit, mesh=mesh)
    return model.module


def split_layers(model: Model, placement: Placement) -> nn.Module:
    from torch.distributed.tensor.parallel import ColwiseParallel, ParallelStyle, RowwiseParallel, parallelize_module

    if model.heads % placement.ranks:
        raise Skipped(f"{placement.ranks} ranks cannot share {model.heads} heads evenly: choose another size")
    mesh = placement.mesh()
    for unit in model.units:
        plan: dict[str, ParallelStyle] = {
            path: ColwiseParallel() if way == "columns" else RowwiseParallel() for path, way in model.splits.items()
        }
        parallelize_module(unit, mesh, plan)
    return model.module


@dataclass(frozen=True)
class Mode:
    spread: Callable[[Model, Placement], nn.Module]
    shares_batch: bool  # else every rank is given the whole batch


MODES = {
    SINGLE: Mode(lambda model, _: model.module, shares_batch=False),
    "ddp": Mode(replicate, shares_batch=True),
    "fsdp": Mode(shard_flat, shares_batch=True),
    "fsdp2": Mode(shard_each, shares_batch=True),
    "tp": Mode(split_layers, shares_batch=False),
}
