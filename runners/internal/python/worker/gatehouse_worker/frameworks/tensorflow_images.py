"""ONNX's operators on images. TensorFlow wants the channels last, so an image stays that way for as long as it can."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from ..outcomes import Skipped
from .exchange import Array
from .tensorflow_operators import Operator, Value


@dataclass
class ChannelsLast:
    tensor: Value


def channels_last(value: Value) -> Value:
    if isinstance(value, ChannelsLast):
        return value.tensor
    if value is None or len(value.shape) == 0:
        return value
    if len(value.shape) > 4:
        raise Skipped("gatehouse rebuilds only two-dimensional convolutions and pooling in TensorFlow")
    return tf.transpose(tf.reshape(value, [1] * (4 - len(value.shape)) + list(value.shape)), [0, 2, 3, 1])


def channels_first(value: Value) -> Value:
    return tf.transpose(value.tensor, [0, 3, 1, 2]) if isinstance(value, ChannelsLast) else value


def margins(pads: list[int]) -> list[list[int]]:
    if len(pads) != 4:
        raise Skipped("gatehouse rebuilds only two-dimensional convolutions and pooling in TensorFlow")
    return [[0, 0], pads[0::2], pads[1::2], [0, 0]]


def convolution(x: Value, weight: Array, bias: Array | None = None, group: int = 1, **layout: list[int]) -> Value:
    pads, strides, dilations = margins(layout["pads"]), [1, *layout["strides"], 1], layout["dilations"]
    x, padding = channels_last(x), pads if np.any(pads) else "VALID"
    if group > 1 and weight.shape[1] == 1:
        kernel = weight.transpose(2, 3, 1, 0).reshape(*weight.shape[2:], group, -1)
        # With explicit padding, oneDNN's kernel aborts the process.
        x = tf.nn.depthwise_conv2d(tf.pad(x, pads), kernel, strides, "VALID", dilations=dilations)
    else:
        x = tf.nn.conv2d(x, weight.transpose(2, 3, 1, 0), strides, padding, dilations=dilations)
    return ChannelsLast(x if bias is None else tf.nn.bias_add(x, bias))


def max_pool(x: Value, ceil_mode: int = 0, **layout: list[int]) -> Value:
    x, pads, window, strides = channels_last(x), margins(layout["pads"]), layout["kernel_shape"], layout["strides"]
    for axis in (1, 2) if ceil_mode else ():
        pads[axis][1] += (window[axis - 1] - x.shape[axis] - sum(pads[axis])) % strides[axis - 1]
    return ChannelsLast(tf.nn.max_pool2d(x, window, strides, pads))


def average_pool(x: Value, ceil_mode: int = 0, count_include_pad: int = 0, **layout: list[int]) -> Value:
    x, pads = channels_last(x), margins(layout.get("pads", [0] * 4))
    if ceil_mode or (np.any(pads) and not count_include_pad):
        raise Skipped("gatehouse cannot rebuild an average over part of a window in TensorFlow")
    return ChannelsLast(tf.nn.avg_pool2d(tf.pad(x, pads), layout["kernel_shape"], layout["strides"], "VALID"))


def batch_norm(x: Value, scale: Array, bias: Array, mean: Array, variance: Array, epsilon: float, **_: float) -> Value:
    return ChannelsLast(tf.nn.batch_normalization(channels_last(x), mean, variance, bias, scale, epsilon))


OPERATORS: dict[str, Operator] = {
    "AveragePool": average_pool,
    "BatchNormalization": batch_norm,
    "Conv": convolution,
    "GlobalAveragePool": lambda x: ChannelsLast(tf.reduce_mean(channels_last(x), [1, 2], keepdims=True)),
    "MaxPool": max_pool,
}
