"""Linear layers that hold fewer bytes, each on one of PyTorch's own kernels. None keeps the full weights."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor, nn

GROUP = 32  # 4-bit weights that share a scale
FEWEST_GPU_ROWS = 32  # cuBLAS multiplies no fewer than 17 rows of integers

warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")


def to_int8(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the integers, and a scale for each row."""
    scales = matrix.abs().amax(1, keepdim=True).clamp_(min=1e-12).div_(127)
    return (matrix / scales).round_().to(torch.int8), scales


class Int8(nn.Module):
    """Weights and activations in 8 bits. The activations' scales are found at each call."""

    values: Tensor
    scales: Tensor

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        values, scales = to_int8(weight)
        self.register_buffer("values", values)
        self.register_buffer("scales", scales.flatten())

    def forward(self, x: Tensor) -> Tensor:
        rows, scales = to_int8(x.flatten(0, -2))
        if x.is_cuda and len(rows) < FEWEST_GPU_ROWS:
            rows = nn.functional.pad(rows, (0, 0, 0, FEWEST_GPU_ROWS - len(rows)))
        products = torch._int_mm(rows, self.values.T)[: len(scales)]
        return (products * scales).mul_(self.scales).view(*x.shape[:-1], -1)


class Int4(nn.Module):
    """Weights in 4 bits, two to a byte, with activations in bfloat16."""

    packed: Tensor
    ranges: Tensor

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        groups = weight.float().view(len(weight), -1, GROUP)
        lowest = groups.amin(2, keepdim=True)
        scales = ((groups.amax(2, keepdim=True) - lowest) / 15).clamp(min=1e-12)
        levels = ((groups - lowest) / scales).round().flatten(1).int()
        if weight.is_cuda:
            pairs = (levels[:, ::2] << 4 | levels[:, 1::2]).to(torch.uint8)
            packed, self._multiply = torch._convert_weight_to_int4pack(pairs, 2), torch._weight_int4pack_mm
        else:
            packed = torch._convert_weight_to_int4pack_for_cpu(levels, 1)
            self._multiply = torch._weight_int4pack_mm_for_cpu
        self.register_buffer("packed", packed)
        # The kernel takes a weight as (level - 8) * scale + middle.
        self.register_buffer(
            "ranges", torch.cat([scales, lowest + 8 * scales], 2).transpose(0, 1).contiguous().bfloat16()
        )

    def forward(self, x: Tensor) -> Tensor:
        return self._multiply(x.flatten(0, -2).contiguous(), self.packed, GROUP, self.ranges).view(*x.shape[:-1], -1)


class Sparse(nn.Module):
    """The weights that are not zero, as compressed rows with 32-bit indices."""

    starts: Tensor
    columns: Tensor
    values: Tensor

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        rows = weight.to_sparse_csr()
        self.register_buffer("starts", rows.crow_indices().int())
        self.register_buffer("columns", rows.col_indices().int())
        self.register_buffer("values", rows.values().clone())
        self._matrix = torch.sparse_csr_tensor(self.starts, self.columns, self.values, weight.shape)

    def forward(self, x: Tensor) -> Tensor:
        return (self._matrix @ x.flatten(0, -2).T).T.contiguous().view(*x.shape[:-1], -1)


def linears(module: nn.Module) -> dict[str, nn.Linear]:
    """Finds those of the blocks. The embedding and the head are small, and stay as they are."""
    found = module.named_modules()
    return {path: layer for path, layer in found if isinstance(layer, nn.Linear) and path != "lm_head"}


def replace(module: nn.Module, kind: Callable[[Tensor], nn.Module]) -> nn.Module:
    for path, layer in linears(module).items():
        parent, _, name = path.rpartition(".")
        module.get_submodule(parent).add_module(name, kind(layer.weight.detach()))
    return module
