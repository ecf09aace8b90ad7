"""Writing an ONNX graph layer by layer, and checking it against its trainer."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from wingbeat.core.errors import TrainingError
from wingbeat.core.runtime import Network
from wingbeat.core.signals import Floats

FLOAT, DOUBLE = TensorProto.FLOAT, TensorProto.DOUBLE

_TOLERANCE = 1e-3
_OPERATOR_SETS = {"": 17, "ai.onnx.ml": 3}
_IR_VERSION = 8


class Graph:
    """Grows from ``features``. Each call adds an operator and gives the name of its result."""

    features = "features"

    def __init__(self, shape: tuple[int | None, ...] | None = None) -> None:
        """Knowing the features' ``shape`` lets the runtime choose faster layouts."""
        self._shape = shape
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Text names an earlier result. Anything else is a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(
            helper.make_node(operator, names, [f"value{len(self._nodes)}"], **attributes)
        )
        return str(self._nodes[-1].output[0])

    def dense(self, values: str, weights: ArrayLike, offsets: ArrayLike) -> str:
        """``weights`` are ``[output, input]``."""
        constants = (np.asarray(each, np.float32) for each in (weights, offsets))
        return self.add("Gemm", values, *constants, transB=1)

    def serialize_to(self, result: str) -> bytes:
        start = helper.make_tensor_value_info(self.features, FLOAT, self._shape)
        end = helper.make_tensor_value_info(result, FLOAT, None)
        graph = helper.make_graph(self._nodes, "wingbeat", [start], [end], self._constants)
        imports = [helper.make_opsetid(*entry) for entry in _OPERATOR_SETS.items()]
        model = helper.make_model(graph, opset_imports=imports, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        name = f"constant{len(self._constants)}"
        whole = array.dtype.kind == "i"
        self._constants.append(
            numpy_helper.from_array(array.astype("i8") if whole else array, name)
        )
        return name


def check_graph(graph: bytes, features: Floats, expected: ArrayLike) -> None:
    difference = np.abs(Network(graph)(features) - np.asarray(expected)).max()
    if not difference <= _TOLERANCE:
        raise TrainingError(
            f"The exported classifier's scores differ from the trainer's by {difference:.2g}, so "
            "no model was made. Upgrade Wingbeat's packages, and train again."
        )
