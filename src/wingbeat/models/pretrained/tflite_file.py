"""The operators and constants of a TensorFlow Lite file, read without TensorFlow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite

_TYPES = {
    tflite.TensorType.FLOAT32: "<f4",
    tflite.TensorType.FLOAT16: "<f2",
    tflite.TensorType.INT32: "<i4",
    tflite.TensorType.INT64: "<i8",
}
_OPTIONS = {number: name for name, number in vars(tflite.BuiltinOptions).items() if name[0] != "_"}


@dataclass(frozen=True)
class Operator:
    """``inputs`` and ``output`` number tensors. ``options`` is the schema's table for its kind."""

    kind: str
    inputs: list[int]
    output: int
    options: Any


@dataclass(frozen=True)
class LiteFile:
    operators: list[Operator]
    constants: dict[int, np.ndarray]
    input: int

    def of_kind(self, kind: str) -> list[Operator]:
        return [each for each in self.operators if each.kind == kind]

    def maker_of(self, tensor: int) -> Operator:
        return next(each for each in self.operators if each.output == tensor)


def read_tflite(content: bytes) -> LiteFile:
    model = tflite.Model.GetRootAsModel(content, 0)
    graph, constants, operators = model.Subgraphs(0), {}, []
    for number in range(graph.TensorsLength()):
        tensor = graph.Tensors(number)
        if (stored := model.Buffers(tensor.Buffer())).DataLength() and tensor.Type() in _TYPES:
            shape = [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]
            constants[number] = stored.DataAsNumpy().view(_TYPES[tensor.Type()]).reshape(shape)
    for number in range(graph.OperatorsLength()):
        own, options = graph.Operators(number), None
        if table := own.BuiltinOptions():
            options = getattr(tflite, _OPTIONS[own.BuiltinOptionsType()])()
            options.Init(table.Bytes, table.Pos)
        kind = tflite.opcode2name(model.OperatorCodes(own.OpcodeIndex()).BuiltinCode())
        operators.append(Operator(kind, own.InputsAsNumpy().tolist(), own.Outputs(0), options))
    return LiteFile(operators, constants, graph.Inputs(0))
