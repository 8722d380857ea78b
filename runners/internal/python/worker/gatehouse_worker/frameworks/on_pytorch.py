"""Eager PyTorch, which also gives the others their model."""

import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.onnx.utils import register_custom_op_symbolic

from .. import library
from ..library.architecture import Architecture
from ..models.model import Settings
from ..outcomes import Skipped, Wrong, describe
from .exchange import ONNX_FILE, Answerer, Array, Arrays, Graph, Node, read_examples, write_examples

VERSION = torch.__version__
EXAMPLES = 4
OPSET = 17
ONNX_INT64 = 7


class Plain(nn.Module):
    """Takes tensors and returns one."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture, self.inner = architecture, architecture.for_inference()

    def forward(self, *inputs: Tensor) -> Tensor:
        answer = self.architecture.answer(self.inner, inputs)
        # The logits of every position run to gigabytes, and a query would then time little but their copying.
        return answer[:, -1] if answer.dim() == 3 and not inputs[-1].is_floating_point() else answer


class State:
    device: str
    module: Plain


def start(device: str, threads: int) -> None:
    State.device = device
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    if device != "cpu":  # as the other two do unasked
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.benchmark = True


def build(folder: Path, recipe: dict[str, Any]) -> None:
    settings = Settings(recipe["size"], recipe["batch"], recipe["length"], recipe["side"], recipe["config"])
    architecture = library.describe(recipe["model"], settings)
    State.module = Plain(architecture).eval()
    examples = []
    for seed in range(EXAMPLES):
        inputs = architecture.examples(settings.batch, 10 + seed)
        answer = State.module(*inputs)
        if not answer.isfinite().all() or not answer.any():
            raise Wrong("with random weights its output is empty, all zero or not finite, so none can be compared")
        examples.append(([part.numpy() for part in inputs], answer.numpy()))
    write_examples(folder, examples)


def load(_: Path) -> Answerer:
    module, device = State.module.to(State.device), State.device

    @torch.inference_mode()
    def answer(inputs: Arrays) -> Array:
        output: Tensor = module(*(torch.from_numpy(part).to(device) for part in inputs))
        return output.cpu().numpy()

    return answer


def export(folder: Path, translated: bool) -> None:
    """Traces the model at its one shape. This exporter needs only the onnx package, and takes a moment."""
    inputs = tuple(map(torch.from_numpy, read_examples(folder)[0][0]))
    register_custom_op_symbolic("aten::diff", difference, OPSET)
    register_custom_op_symbolic("aten::cumsum", running_sum, OPSET)
    torch.backends.mha.set_fastpath_enabled(False)  # a fused operator that ONNX lacks
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            torch.onnx.export(State.module, inputs, str(folder / ONNX_FILE), dynamo=False, opset_version=OPSET)
    except torch.onnx.OnnxExporterError as error:
        raise Skipped(f"PyTorch cannot export this model to ONNX: {describe(error)}") from None
    finally:
        torch.backends.mha.set_fastpath_enabled(True)
    if translated:
        plain_graph(folder / ONNX_FILE).write(folder)


def difference(g: Any, x: Any, _order: Any, axis: Any, before: Any, _after: Any) -> Any:  # noqa: ANN401
    """Exports torch.diff as transformers' causal masks call it: once, with a value put in front."""
    axes = g.op("Unsqueeze", axis, g.op("Constant", value_t=torch.tensor([0])))
    joined = g.op("Concat", before, x, axis_i=-1)
    start, end = (g.op("Constant", value_t=torch.tensor([place])) for place in (0, -1))
    return g.op("Sub", x, g.op("Slice", joined, start, end, axes))


def running_sum(g: Any, x: Any, axis: Any, _type: Any) -> Any:  # noqa: ANN401
    """PyTorch counts truth values, which ONNX does not."""
    if x.type().scalarType() == "Bool":
        x = g.op("Cast", x, to_i=ONNX_INT64)
    return g.op("CumSum", x, axis)


def plain_graph(path: Path) -> Graph:
    import onnx

    source = onnx.load(path).graph
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in source.initializer}
    nodes = []
    for node in source.node:
        attributes = {field.name: onnx.helper.get_attribute_value(field) for field in node.attribute}
        for name, value in attributes.items():
            if isinstance(value, onnx.TensorProto):  # it becomes the last input
                constants[f"{node.output[0]}:{name}"] = onnx.numpy_helper.to_array(value)
                node.input.append(f"{node.output[0]}:{name}")
            elif name == "to":
                attributes[name] = onnx.helper.tensor_dtype_to_np_dtype(value).name
            elif isinstance(value, bytes):
                attributes[name] = value.decode()
        plain = {name: value for name, value in attributes.items() if isinstance(value, int | float | str | list)}
        nodes.append(Node(node.op_type, list(node.input), list(node.output), plain))
    return Graph([value.name for value in source.input], source.output[0].name, nodes, constants)
