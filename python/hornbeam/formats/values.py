"""Parameters and fitted attributes as strict JSON, with no code in them.

What JSON lacks becomes an object with one key, which names its kind. Arrays are kept apart, in a
list, and referred to by position.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The only classes that a file can name: AdaBoost's weak learners.
_TREES = ("DecisionTreeClassifier", "DecisionTreeRegressor")
_PLAIN_KINDS = "biufUSMm"


class UnsavableError(TypeError):
    """The value is code, or an object that only pickle could store."""


def encode(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """The JSON form of `value`. Its arrays are appended to `arrays`."""
    if isinstance(value, np.bool_ | np.integer | np.floating | np.str_):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": encode(list(value), arrays)}
    if isinstance(value, Mapping):
        return {"dict": [encode(list(pair), arrays) for pair in value.items()]}
    if isinstance(value, np.random.RandomState):
        return {"random_state": encode(value.get_state(legacy=False), arrays)}
    if type(value).__name__ in _TREES and type(value).__module__.startswith("sklearn."):
        return {type(value).__name__: encode(value.get_params(deep=False), arrays)}
    is_array = hasattr(value, "__array__") and not isinstance(value, type | np.generic)
    if is_array or isinstance(value, range):
        return _encode_array(np.asarray(value), arrays)
    raise UnsavableError(f"A model file cannot hold a {type(value).__name__}.")


def _encode_array(array: NDArray[Any], arrays: list[NDArray[Any]]) -> Any:
    if array.dtype.kind not in _PLAIN_KINDS:
        return {"objects": encode(array.ravel().tolist(), arrays), "shape": list(array.shape)}
    arrays.append(array)
    return {"array": len(arrays) - 1}


def decode(encoded: Any, arrays: list[NDArray[Any]]) -> Any:
    """Undoes `encode`."""
    match encoded:
        case list():
            return [decode(item, arrays) for item in encoded]
        case {"float": str(text)}:
            return float(text)
        case {"tuple": list(items)}:
            return tuple(decode(items, arrays))
        case {"dict": list(pairs)}:
            return dict(decode(pairs, arrays))
        case {"array": int(index)}:
            return arrays[index]
        case {"objects": list(items), "shape": list(shape)}:
            return np.fromiter(decode(items, arrays), object, len(items)).reshape(shape)
        case {"random_state": state}:
            return _random_state(decode(state, arrays))
        case dict():
            return _decode_tree(encoded, arrays)
    return encoded


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    # NumPy trusts the position, and would read past the key.
    if not 0 <= state["state"]["pos"] <= len(state["state"]["key"]) == 624:
        raise ValueError("a random state is out of range")
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


def _decode_tree(encoded: dict[str, Any], arrays: list[NDArray[Any]]) -> Any:
    ((name, params),) = encoded.items()
    if name not in _TREES:
        raise ValueError(f"it holds a value of the unknown kind {name!r}")
    import sklearn.tree

    tree = getattr(sklearn.tree, name)()
    # Another release of scikit-learn may have had other parameters.
    known = tree.get_params()
    return tree.set_params(**{k: v for k, v in decode(params, arrays).items() if k in known})
