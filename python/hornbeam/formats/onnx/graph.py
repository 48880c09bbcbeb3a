"""A small builder for an ONNX graph."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hornbeam._extras import import_extra

ML_DOMAIN = "ai.onnx.ml"

# The first versions that have TreeEnsemble, with its category sets: those of ONNX 1.16.
_OPSETS = {"": 21, ML_DOMAIN: 5}
_IR_VERSION = 10


class Graph:
    """Values are named by strings. Any other operand is a constant."""

    def __init__(self) -> None:
        self.onnx = import_extra("onnx", "to_onnx")
        self.helper = self.onnx.helper
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._names: set[str] = set()

    def unique_name(self, wanted: str) -> str:
        while wanted in self._names:
            wanted += "_"
        self._names.add(wanted)
        return wanted

    def new_name(self) -> str:
        return self.unique_name(f"hornbeam_{len(self._names)}")

    def tensor(self, values: Any, name: str | None = None) -> Any:
        array = np.asarray(values)
        array = array.astype(object) if array.dtype.kind == "U" else array
        return self.onnx.numpy_helper.from_array(array, name)

    def constant(self, values: Any) -> str:
        name = self.new_name()
        self._constants.append(self.tensor(values, name))
        return name

    def declare(self, name: str, dtype: DTypeLike, shape: list[Any]) -> Any:
        element = self.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.helper.make_tensor_value_info(name, element, shape)

    def input(self, name: str, dtype: DTypeLike, row_shape: list[int]) -> str:
        name = self.unique_name(name)
        self._inputs.append(self.declare(name, dtype, ["rows", *row_shape]))
        return name

    def output(self, name: str, value: str, dtype: DTypeLike, row_shape: list[int]) -> None:
        name = self.unique_name(name)
        shaped = self("Reshape", value, np.array([-1, *row_shape], np.int64))
        self._nodes.append(self.helper.make_node("Identity", [shaped], [name]))
        self._outputs.append(self.declare(name, dtype, ["rows", *row_shape]))

    def results(self, count: int, operator: str, *operands: Any, **attributes: Any) -> list[str]:
        """Adds a node with `count` outputs."""
        inputs = [value if isinstance(value, str) else self.constant(value) for value in operands]
        outputs = [self.new_name() for _ in range(count)]
        self._nodes.append(self.helper.make_node(operator, inputs, outputs, **attributes))
        return outputs

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        return self.results(1, operator, *operands, **attributes)[0]

    def cast(self, value: str, dtype: DTypeLike) -> str:
        return self("Cast", value, to=self.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def model(self, metadata: dict[str, str]) -> Any:
        graph = self.helper.make_graph(
            self._nodes, "hornbeam", self._inputs, self._outputs, self._constants
        )
        opsets = [self.helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        model = self.helper.make_model(
            graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="hornbeam"
        )
        self.helper.set_model_props(model, metadata)
        return model
