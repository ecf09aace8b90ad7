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
    """One operation on numbered tensors. ``options`` is the schema's table for its kind."""

    kind: str
    inputs: list[int]
    output: int
    options: Any


@dataclass(frozen=True)
class TfliteFile:
    operators: list[Operator]
    constants: dict[int, np.ndarray]
    input: int

    def of_kind(self, kind: str) -> list[Operator]:
        return [operator for operator in self.operators if operator.kind == kind]

    def producer_of(self, tensor: int) -> Operator:
        return next(operator for operator in self.operators if operator.output == tensor)


def read_tflite(content: bytes) -> TfliteFile:
    model = tflite.Model.GetRootAsModel(content, 0)
    graph = model.Subgraphs(0)
    constants = {}
    for number in range(graph.TensorsLength()):
        tensor = graph.Tensors(number)
        buffer = model.Buffers(tensor.Buffer())
        if buffer.DataLength() and tensor.Type() in _TYPES:
            shape = [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]
            constants[number] = buffer.DataAsNumpy().view(_TYPES[tensor.Type()]).reshape(shape)
    stored = (graph.Operators(number) for number in range(graph.OperatorsLength()))
    operators = [_read_operator(model, operator) for operator in stored]
    return TfliteFile(operators, constants, graph.Inputs(0))


def _read_operator(model: Any, operator: Any) -> Operator:
    options = None
    if table := operator.BuiltinOptions():
        options = getattr(tflite, _OPTIONS[operator.BuiltinOptionsType()])()
        options.Init(table.Bytes, table.Pos)
    kind = tflite.opcode2name(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
    return Operator(kind, operator.InputsAsNumpy().tolist(), operator.Outputs(0), options)
