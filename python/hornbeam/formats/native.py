"""hornbeam's own model file. `docs/model-files.md` describes it."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from hornbeam._derived import Derived
from hornbeam._errors import XGBoostError
from hornbeam._forest import ARRAYS, Forest
from hornbeam._inputs import Schema, classes_from_json, classes_to_json
from hornbeam._model import Model
from hornbeam.formats import archive, values

VERSION = 1

_FOREST_FIELDS = ("n_features", "combine", "float32_inputs", "absent_is_missing")
_PLAIN_FIELDS = ("estimator", "objective", "margin_scale", "best_iteration", "best_score")
_MAPPING_FIELDS = ("objective_params", "attributes", "extras")


def write(model: Model) -> bytes:
    """The model's file. The same model always gives the same bytes."""
    arrays: list[NDArray[Any]] = []
    header = {
        "format": "hornbeam",
        "version": VERSION,
        "forest": {name: values.encode(getattr(model.forest, name), []) for name in _FOREST_FIELDS},
        "schema": model.schema.to_json(),
        "classes": None if model.classes is None else classes_to_json(model.classes),
        "params": _encode_params(model.params, arrays),
        **{name: values.encode(getattr(model, name), arrays) for name in _PLAIN_FIELDS},
        **{name: _encode_each(getattr(model, name), arrays) for name in _MAPPING_FIELDS},
    }
    if model.derived is not None:
        header["derived"] = values.encode(model.derived.to_record(), arrays)
    members: dict[str, bytes | NDArray[Any]] = {"header.json": json.dumps(header).encode()}
    for name, dtype in ARRAYS.items():
        members[f"forest/{name}.npy"] = getattr(model.forest, name).astype(dtype, copy=False)
    members.update((f"arrays/{index}.npy", array) for index, array in enumerate(arrays))
    return archive.pack(members)


def _encode_each(mapping: Mapping[str, Any], arrays: list[NDArray[Any]]) -> dict[str, Any]:
    return {key: values.encode(mapping[key], arrays) for key in sorted(mapping)}


def _encode_params(params: Mapping[str, Any], arrays: list[NDArray[Any]]) -> dict[str, Any]:
    encoded = {}
    for key in sorted(params):
        # Callbacks and custom losses only matter in training, and a file holds no code.
        with contextlib.suppress(values.UnsavableError):
            encoded[key] = values.encode(params[key], arrays)
    return encoded


def read(data: bytes) -> Model:
    """The model in a file, not yet validated. Its trees are views of `data`."""
    members = archive.unpack(data)
    header = json.loads(bytes(members["header.json"]))
    if header["version"] != VERSION:
        raise XGBoostError(
            f"The model file has format version {header['version']!r}, and this release of "
            f"hornbeam reads version {VERSION}. Upgrade hornbeam."
        )
    arrays: list[NDArray[Any]] = []
    while (name := f"arrays/{len(arrays)}.npy") in members:
        arrays.append(archive.read_array(members[name]).copy())

    fields = {name: values.decode(header[name], arrays) for name in _PLAIN_FIELDS}
    for name in ("params", *_MAPPING_FIELDS):
        fields[name] = {key: values.decode(value, arrays) for key, value in header[name].items()}
    schema = Schema.from_json(header["schema"])
    if "derived" in header:
        steps = values.decode(header["derived"], arrays)
        fields["derived"] = Derived.from_record(schema.n_features, steps)
    return Model(
        forest=_read_forest(header["forest"], members),
        schema=schema,
        classes=None if header["classes"] is None else classes_from_json(header["classes"]),
        **fields,
    )


def _read_forest(settings: dict[str, Any], members: dict[str, memoryview]) -> Forest:
    fields = {name: settings[name] for name in _FOREST_FIELDS}
    for name, dtype in ARRAYS.items():
        array = fields[name] = archive.read_array(members[f"forest/{name}.npy"])
        if array.dtype != dtype or array.ndim != (2 if name == "value" else 1):
            raise ValueError(f"the array {name!r} has the wrong type or shape")
    return Forest(**fields)
