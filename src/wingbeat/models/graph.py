"""Writing an ONNX graph layer by layer, and checking it against its trainer."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from wingbeat.core.errors import Cause, TrainingError
from wingbeat.core.runtime import Network
from wingbeat.core.signals import Floats

FLOAT = TensorProto.FLOAT
DOUBLE = TensorProto.DOUBLE

_TOLERANCE = 1e-3
_OPERATOR_SETS = {"": 17, "ai.onnx.ml": 3}
_IR_VERSION = 8


class Graph:
    """Grows from ``features``. Each call adds an operator and gives the name of its result."""

    features = "features"

    def __init__(self, shape: tuple[int | None, ...] | None = None) -> None:
        """Start a graph. Knowing the features' ``shape`` lets the runtime choose faster layouts."""
        self._shape = shape
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Add an operator. An input that is text names an earlier result; others are constants."""
        names = [self._name_of(value) for value in inputs]
        result = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def dense(self, values: str, weights: ArrayLike, offsets: ArrayLike) -> str:
        """Add a fully connected layer. ``weights`` are ``[output, input]``."""
        weights = np.asarray(weights, np.float32)
        offsets = np.asarray(offsets, np.float32)
        return self.add("Gemm", values, weights, offsets, transB=1)

    def serialize_to(self, result: str) -> bytes:
        """Give the ONNX model whose output is ``result``."""
        start = helper.make_tensor_value_info(self.features, FLOAT, self._shape)
        end = helper.make_tensor_value_info(result, FLOAT, None)
        graph = helper.make_graph(self._nodes, "wingbeat", [start], [end], self._constants)
        imports = [helper.make_opsetid(*entry) for entry in _OPERATOR_SETS.items()]
        model = helper.make_model(graph, opset_imports=imports, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _name_of(self, value: str | ArrayLike) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        if array.dtype.kind == "i":
            array = array.astype(np.int64)
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def check_graph(graph: bytes, features: Floats, expected: ArrayLike) -> None:
    """Raise TrainingError unless the graph gives the scores that its trainer did."""
    difference = np.abs(Network(graph)(features) - np.asarray(expected)).max()
    if not difference <= _TOLERANCE:
        raise TrainingError(
            f"The exported classifier's scores differ from the trainer's by {difference:.2g}, so "
            "no model was made. Upgrade Wingbeat's packages, and train again.",
            Cause.INTERNAL,
        )
