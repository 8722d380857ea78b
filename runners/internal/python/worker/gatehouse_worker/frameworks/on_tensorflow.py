"""TensorFlow, on the exported graph rebuilt from its own operators as one tf.function."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from ..outcomes import Skipped
from . import tensorflow_images as images
from .exchange import Answerer, Array, Arrays, Graph, Node, read_examples
from .tensorflow_operators import ELEMENTWISE, OPERATORS, Value

VERSION = tf.__version__


def start(device: str, threads: int) -> None:
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    chosen = []
    if device != "cpu":
        chosen = tf.config.list_physical_devices("GPU")[int(device.removeprefix("cuda:")) :][:1]
        if not chosen:
            raise Skipped(
                f"this TensorFlow cannot use {device}: set device to cpu, or pip install tensorflow[and-cuda]"
            )
        tf.config.experimental.set_memory_growth(chosen[0], True)  # the others need the card too
    tf.config.set_visible_devices(chosen, "GPU")


def load(folder: Path) -> Answerer:
    graph = Graph.read(folder)
    if lacking := sorted({node.operator for node in graph.nodes} - {*OPERATORS, *ELEMENTWISE, *images.OPERATORS}):
        raise Skipped(f"gatehouse cannot rebuild the operators {', '.join(lacking)} in TensorFlow")

    def forward(*inputs: Value) -> Value:
        values: dict[str, Any] = {"": None, **graph.constants, **dict(zip(graph.inputs, inputs, strict=True))}
        for node in graph.nodes:
            outputs = apply(node, [values[name] for name in node.inputs])
            values.update(zip(node.outputs, outputs if isinstance(outputs, list) else [outputs], strict=True))
        return images.channels_first(values[graph.output])

    signature = [tf.TensorSpec(part.shape, part.dtype) for part in read_examples(folder)[0][0]]
    function = tf.function(forward, autograph=False).get_concrete_function(*signature)

    def answer(inputs: Arrays) -> Array:
        output: Array = function(*map(tf.convert_to_tensor, inputs)).numpy()
        return output

    return answer


def apply(node: Node, inputs: list[Value]) -> Value:
    if node.operator in images.OPERATORS:
        return images.OPERATORS[node.operator](*inputs, **node.attributes)
    if any(isinstance(value, images.ChannelsLast) for value in inputs):
        if node.operator in ELEMENTWISE:
            return images.ChannelsLast(
                ELEMENTWISE[node.operator](*map(images.channels_last, inputs), **node.attributes)
            )
        if node.operator == "Concat" and node.attributes["axis"] == 1:
            return images.ChannelsLast(tf.concat(list(map(images.channels_last, inputs)), 3))
    operator = ELEMENTWISE.get(node.operator) or OPERATORS[node.operator]
    if any(isinstance(value, tf.Tensor | images.ChannelsLast) for value in inputs):
        return operator(*map(images.channels_first, inputs), **node.attributes)
    # What does not depend on the input is worked out now, since shapes and axes are among it.
    with tf.init_scope():
        output = operator(*inputs, **node.attributes)
        return list(map(np.asarray, output)) if isinstance(output, list) else np.asarray(output)
