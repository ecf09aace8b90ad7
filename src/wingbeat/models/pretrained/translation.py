"""TensorFlow Lite operators as ONNX ones. Images go from channels last to channels first."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import tflite

from wingbeat.models.graph import FLOAT, Graph
from wingbeat.models.pretrained.tflite_file import LiteFile, Operator

_ONE_TO_ONE = {
    "ADD": "Add",
    "SUB": "Sub",
    "MUL": "Mul",
    "DIV": "Div",
    "SIN": "Sin",
    "LOGISTIC": "Sigmoid",
    "GREATER": "Greater",
    "LESS": "Less",
    "SELECT_V2": "Where",
    "SELECT": "Where",
}
_SIZES = ("SHAPE", "PACK")  # they only serve reshapes, which know their sizes here


class Translation:
    """``values`` names the ONNX result for each tensor. Raises KeyError on what it cannot do."""

    def __init__(
        self, lite: LiteFile, graph: Graph, values: dict[int, str], *, images: bool
    ) -> None:
        self._constants, self._graph, self._images = lite.constants, graph, images
        self.values = values

    def run(self, operators: Iterable[Operator]) -> str:
        """Give the last one's result."""
        special: dict[str, Callable[[Operator], str]] = {
            "CONV_2D": self._convolution,
            "DEPTHWISE_CONV_2D": self._convolution,
            "AVERAGE_POOL_2D": self._pool,
            "MAX_POOL_2D": self._pool,
            "PAD": self._pad,
            "MEAN": lambda own: self._graph.add("GlobalAveragePool", self._input(own)),
            "RESHAPE": self._reshape,
            "CONCATENATION": lambda own: self._graph.add("Concat", *self._inputs(own), axis=1),
            "DEQUANTIZE": lambda own: self._graph.add("Cast", self._input(own), to=FLOAT),
            "EXPAND_DIMS": lambda own: self._graph.add("Unsqueeze", self._input(own), [1]),
            "STRIDED_SLICE": self._column,
            "FULLY_CONNECTED": lambda own: self._graph.add("Gemm", *self._inputs(own), transB=1),
        }
        for own in operators:
            if own.kind in _SIZES or (self._images and own.kind == "STRIDED_SLICE"):
                continue
            if own.kind in special:
                result = special[own.kind](own)
            else:
                result = self._graph.add(_ONE_TO_ONE[own.kind], *self._inputs(own))
            self.values[own.output] = result = self._activated(result, own.options)
        return result

    def _input(self, own: Operator, place: int = 0) -> Any:
        if (number := own.inputs[place]) in self.values:
            return self.values[number]
        constant = self._constants[number]
        return constant.reshape(-1, 1, 1) if self._images else constant

    def _inputs(self, own: Operator) -> list[Any]:
        return [self._input(own, place) for place, number in enumerate(own.inputs) if number >= 0]

    def _activated(self, result: str, options: Any) -> str:
        if not (kind := getattr(options, "FusedActivationFunction", int)()):
            return result
        return self._graph.add({tflite.ActivationFunctionType.RELU: "Relu"}[kind], result)

    def _convolution(self, own: Operator) -> str:
        weights, offsets = (self._constants[number] for number in own.inputs[1:])
        depthwise = own.kind != "CONV_2D"
        weights = weights.transpose((3, 0, 1, 2) if depthwise else (0, 3, 1, 2))
        groups = len(weights) if depthwise else 1
        return self._graph.add(
            "Conv", self._input(own), weights, offsets, group=groups, **_sliding(own.options)
        )

    def _pool(self, own: Operator) -> str:
        kind = "MaxPool" if own.kind == "MAX_POOL_2D" else "AveragePool"
        shape = [own.options.FilterHeight(), own.options.FilterWidth()]
        return self._graph.add(kind, self._input(own), kernel_shape=shape, **_sliding(own.options))

    def _pad(self, own: Operator) -> str:
        edges = self._constants[own.inputs[1]][[0, 3, 1, 2]]
        return self._graph.add("Pad", self._input(own), edges.T.ravel())

    def _reshape(self, own: Operator) -> str:
        # A pooled image has kept its axes.
        if self._images:
            return self.values[own.inputs[0]]
        return self._graph.add("Reshape", *self._inputs(own))

    def _column(self, own: Operator) -> str:
        column = np.array(self._constants[own.inputs[1]][1])
        return self._graph.add("Gather", self._input(own), column, axis=1)


def _sliding(options: Any) -> dict[str, Any]:
    padding = "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "NOTSET"
    return {"strides": [options.StrideH(), options.StrideW()], "auto_pad": padding}
