"""The files through which the frameworks share a model. Reading them takes NumPy alone."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = list[Array]
# Takes a batch from the host's memory, and returns the answer there.
Answerer = Callable[[Arrays], Array]

ONNX_FILE = "model.onnx"


@dataclass
class Node:
    operator: str
    inputs: list[str]  # an optional one that is left out has an empty name
    outputs: list[str]
    attributes: dict[str, Any]


@dataclass
class Graph:
    """An ONNX graph, for an interpreter that lacks the onnx package."""

    inputs: list[str]
    output: str
    nodes: list[Node]
    constants: dict[str, Array]

    def write(self, folder: Path) -> None:
        np.savez(folder / "constants.npz", *self.constants.values())
        fields = {**vars(self), "nodes": [vars(node) for node in self.nodes], "constants": list(self.constants)}
        (folder / "graph.json").write_text(json.dumps(fields), encoding="utf-8")

    @staticmethod
    def read(folder: Path) -> "Graph":
        fields = json.loads((folder / "graph.json").read_text(encoding="utf-8"))
        constants = dict(zip(fields["constants"], read_arrays(folder / "constants.npz"), strict=True))
        return Graph(fields["inputs"], fields["output"], [Node(**node) for node in fields["nodes"]], constants)


def read_arrays(path: Path) -> Arrays:
    with np.load(path) as arrays:
        return [arrays[name] for name in arrays.files]


def write_examples(folder: Path, examples: Iterable[tuple[Arrays, Array]]) -> None:
    for number, (inputs, answer) in enumerate(examples):
        np.savez(folder / f"example{number}.npz", *inputs, answer)


def read_examples(folder: Path) -> tuple[list[Arrays], Arrays]:
    """Returns the batches, and PyTorch's answer to each."""
    examples = [read_arrays(path) for path in sorted(folder.glob("example*.npz"))]
    return [arrays[:-1] for arrays in examples], [arrays[-1] for arrays in examples]
