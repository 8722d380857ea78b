"""ONNX's operators of opset 17 in TensorFlow. Each takes its inputs in order, and its attributes by name."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from .exchange import Array

Value = Any  # a tensor, or an array if it is constant. TensorFlow publishes no types.
Operator = Callable[..., Value]


def divide(a: Value, b: Value) -> Value:
    return tf.truncatediv(a, b) if tf.as_dtype(a.dtype).is_integer else tf.realdiv(a, b)


def power(base: Value, exponent: Value) -> Value:
    return tf.pow(base, tf.cast(exponent, base.dtype))


def clip(x: Value, lowest: Value = None, highest: Value = None) -> Value:
    x = x if lowest is None else tf.maximum(x, lowest)
    return x if highest is None else tf.minimum(x, highest)


def hard_sigmoid(x: Value, alpha: float = 0.2, beta: float = 0.5) -> Value:
    return tf.clip_by_value(x * alpha + beta, 0, 1)


ELEMENTWISE: dict[str, Operator] = {
    "Abs": tf.abs,
    "Add": tf.add,
    "And": tf.logical_and,
    "Cast": lambda x, to: tf.cast(x, to),
    "Clip": clip,
    "Cos": tf.cos,
    "Div": divide,
    "Equal": tf.equal,
    "Erf": tf.math.erf,
    "Exp": tf.exp,
    "Greater": tf.greater,
    "GreaterOrEqual": tf.greater_equal,
    "HardSigmoid": hard_sigmoid,
    "HardSwish": lambda x: x * hard_sigmoid(x, 1 / 6),
    "Identity": lambda x: x,
    "IsNaN": tf.math.is_nan,
    "Less": tf.less,
    "LessOrEqual": tf.less_equal,
    "Log": tf.math.log,
    "Max": lambda *values: functools.reduce(tf.maximum, values),
    "Min": lambda *values: functools.reduce(tf.minimum, values),
    "Mod": lambda a, b, fmod=0: tf.truncatemod(a, b) if fmod else tf.math.floormod(a, b),
    "Mul": tf.multiply,
    "Neg": tf.negative,
    "Not": tf.logical_not,
    "Or": tf.logical_or,
    "Pow": power,
    "Reciprocal": tf.math.reciprocal,
    "Relu": tf.nn.relu,
    "Sigmoid": tf.sigmoid,
    "Sin": tf.sin,
    "Sqrt": tf.sqrt,
    "Sub": tf.subtract,
    "Tanh": tf.tanh,
    "Where": tf.where,
}


def gemm(a: Value, b: Value, bias: Value = None, alpha: float = 1, beta: float = 1, **flips: int) -> Value:
    product = tf.matmul(a, b, bool(flips.get("transA")), bool(flips.get("transB")))
    product = product if alpha == 1 else alpha * product
    return product if bias is None else product + beta * bias


def layer_norm(x: Value, scale: Value, bias: Value = None, axis: int = -1, epsilon: float = 1e-5) -> Value:
    """As Keras does it."""
    mean, variance = tf.nn.moments(x, list(range(axis % len(x.shape), len(x.shape))), keepdims=True)
    return tf.nn.batch_normalization(x, mean, variance, bias, scale, epsilon)


def reshape(x: Value, shape: Array, allowzero: int = 0) -> Value:
    return tf.reshape(x, [x.shape[i] if size == 0 and not allowzero else size for i, size in enumerate(shape.tolist())])


def cut(x: Value, starts: Array, ends: Array, axes: Array | None = None, steps: Array | None = None) -> Value:
    ranges = [slice(None)] * len(x.shape)
    for i, axis in enumerate(range(len(starts)) if axes is None else axes):
        ranges[axis] = slice(
            int(starts[i]), max(min(int(ends[i]), 2**31 - 1), 1 - 2**31), 1 if steps is None else int(steps[i])
        )
    return x[tuple(ranges)]


def gather(x: Value, indices: Value, axis: int = 0) -> Value:
    return tf.gather(x, indices % x.shape[axis] if isinstance(indices, np.ndarray) else indices, axis=axis)


def reduction(reduce: Operator) -> Operator:
    """Some take their axes as an input, and some as an attribute."""
    return lambda x, axes=None, keepdims=1: reduce(x, axes, bool(keepdims))


def arg_max(x: Value, axis: int = 0, keepdims: int = 1, select_last_index: int = 0) -> Value:
    places = x.shape[axis] - 1 - tf.argmax(tf.reverse(x, [axis]), axis) if select_last_index else tf.argmax(x, axis)
    return tf.expand_dims(places, axis) if keepdims else places


OPERATORS: dict[str, Operator] = {
    "ArgMax": arg_max,
    "Concat": lambda *parts, axis: tf.concat(parts, axis),
    "Constant": lambda value: value,
    "ConstantOfShape": lambda shape, value: np.full(shape, value[0]),
    "CumSum": lambda x, axis: tf.cumsum(x, int(axis)),
    "Expand": lambda x, shape: tf.broadcast_to(x, np.broadcast_shapes(tuple(x.shape), tuple(shape))),
    "Flatten": lambda x, axis=1: tf.reshape(x, [math.prod(x.shape[:axis]), -1]),
    "Gather": gather,
    "GatherElements": lambda x, indices, axis=0: tf.experimental.numpy.take_along_axis(x, indices, axis),
    "Gemm": gemm,
    "LayerNormalization": layer_norm,
    "MatMul": tf.matmul,
    "Pad": lambda x, pads, value=None, mode="constant": tf.pad(x, pads.reshape(2, -1).T, mode, value or 0),
    "Range": np.arange,
    "ReduceMean": reduction(tf.reduce_mean),
    "ReduceSum": reduction(tf.reduce_sum),
    "Reshape": reshape,
    "Shape": lambda x: np.array(tuple(x.shape), np.int64),
    "Slice": cut,
    "Softmax": lambda x, axis=-1: tf.nn.softmax(x, axis),
    "Split": lambda x, sizes, axis=0: tf.split(x, sizes.tolist(), axis),
    "Squeeze": lambda x, axes: tf.squeeze(x, axes.tolist()),
    "Transpose": tf.transpose,
    "Unsqueeze": lambda x, axes: tf.reshape(x, np.expand_dims(np.broadcast_to(0, x.shape), tuple(axes)).shape),
}
