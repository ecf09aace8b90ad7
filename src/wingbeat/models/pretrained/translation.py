"""TensorFlow Lite operators as ONNX ones. Images go from channels last to channels first."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import tflite

from wingbeat.models.graph import FLOAT, Graph
from wingbeat.models.pretrained.tflite_file import Operator, TfliteFile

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
    "RESHAPE": "Reshape",
}
_ACTIVATIONS = {tflite.ActivationFunctionType.RELU: "Relu"}
_SIZES = ("SHAPE", "PACK")  # they only serve reshapes, which know their sizes here


class Translation:
    """Adds operators to a graph. ``values`` names the ONNX result of each tensor so far."""

    def __init__(
        self, network: TfliteFile, graph: Graph, values: dict[int, str], *, images: bool
    ) -> None:
        self._constants = network.constants
        self._add = graph.add
        self._values = values
        self._images = images

    def run(self, operators: Iterable[Operator]) -> str:
        """Translate them, and give the last result. Raises KeyError on an unknown operator."""
        for operator in operators:
            if operator.kind in _SIZES or (self._images and operator.kind == "STRIDED_SLICE"):
                continue
            result = self._activate(self._translate(operator), operator.options)
            self._values[operator.output] = result
        return result

    def _translate(self, operator: Operator) -> str:
        first = self._value(operator.inputs[0])
        match operator.kind:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                return self._convolve(first, operator)
            case "AVERAGE_POOL_2D":
                return self._pool("AveragePool", first, operator.options)
            case "MAX_POOL_2D":
                return self._pool("MaxPool", first, operator.options)
            case "PAD":
                edges = self._constants[operator.inputs[1]][[0, 3, 1, 2]]
                return self._add("Pad", first, edges.T.ravel())
            case "MEAN":
                return self._add("GlobalAveragePool", first)
            case "RESHAPE" if self._images:
                return str(first)  # a pooled image has kept its axes
            case "CONCATENATION":
                return self._add("Concat", *self._inputs(operator), axis=1)
            case "DEQUANTIZE":
                return self._add("Cast", first, to=FLOAT)
            case "EXPAND_DIMS":
                return self._add("Unsqueeze", first, [1])
            case "STRIDED_SLICE":
                column = np.array(self._constants[operator.inputs[1]][1])
                return self._add("Gather", first, column, axis=1)
            case "FULLY_CONNECTED":
                return self._add("Gemm", *self._inputs(operator), transB=1)
        return self._add(_ONE_TO_ONE[operator.kind], *self._inputs(operator))

    def _value(self, tensor: int) -> Any:
        if tensor in self._values:
            return self._values[tensor]
        constant = self._constants[tensor]
        return constant.reshape(-1, 1, 1) if self._images else constant

    def _inputs(self, operator: Operator) -> list[Any]:
        return [self._value(tensor) for tensor in operator.inputs if tensor >= 0]

    def _activate(self, result: str, options: Any) -> str:
        if not hasattr(options, "FusedActivationFunction") or not options.FusedActivationFunction():
            return result
        return self._add(_ACTIVATIONS[options.FusedActivationFunction()], result)

    def _convolve(self, image: str, operator: Operator) -> str:
        weights, offsets = (self._constants[tensor] for tensor in operator.inputs[1:])
        depthwise = operator.kind != "CONV_2D"
        weights = weights.transpose((3, 0, 1, 2) if depthwise else (0, 3, 1, 2))
        groups = len(weights) if depthwise else 1
        sliding = _sliding(operator.options)
        return self._add("Conv", image, weights, offsets, group=groups, **sliding)

    def _pool(self, kind: str, image: str, options: Any) -> str:
        shape = [options.FilterHeight(), options.FilterWidth()]
        return self._add(kind, image, kernel_shape=shape, **_sliding(options))


def _sliding(options: Any) -> dict[str, Any]:
    padding = "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "NOTSET"
    return {"strides": [options.StrideH(), options.StrideW()], "auto_pad": padding}
