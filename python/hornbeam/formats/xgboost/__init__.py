"""XGBoost's model files.

A file that hornbeam writes also carries the native file, as an attribute, since XGBoost's fields
have no room for float64, class labels or parameters. The attribute's text is `_TAG`, a checksum of
the rest of the file, and the native bytes in Base64.
"""

import numpy as np

from hornbeam import _core
from hornbeam._forest import ARRAYS
from hornbeam._model import Model
from hornbeam.formats import checks, native
from hornbeam.formats.archive import CHECKSUM_SIZE, checksum
from hornbeam.formats.xgboost import legacy
from hornbeam.formats.xgboost.reader import read_document
from hornbeam.formats.xgboost.syntax import SYNTAXES, decode
from hornbeam.formats.xgboost.writer import FOREIGN_BOOSTER, write_document

_ATTRIBUTE = "hornbeam_model"
_TAG = b"hornbeam:"
_END = b"."


def write(model: Model, file_format: str) -> bytes:
    """The model's file, in "json" or "ubj"."""
    syntax = SYNTAXES[file_format]
    document = write_document(model, syntax)
    payload = _core.model.encode_base64(native.write(model))
    opening, closing = syntax.quotes(len(_TAG) + CHECKSUM_SIZE + len(payload) + len(_END))
    learner = document["learner"]
    others = {key: value for key, value in learner["attributes"].items() if key != _ATTRIBUTE}
    learner["attributes"] = {_ATTRIBUTE: payload, **others}  # first, where `read` looks for it

    pieces = list(syntax.pieces(document))
    position = pieces.index(payload)
    before = b"".join([*pieces[:position], opening, _TAG])
    after = b"".join([_END, closing, *pieces[position + 1 :]])
    return b"".join([before, checksum(before, after), payload, after])


def read(data: bytes) -> Model:
    """The model in a file of any of XGBoost's formats, not yet validated."""
    if data.startswith(legacy.MAGIC):
        return read_document(legacy.decode(data))
    if (tag := data.find(_TAG, 0, 128)) >= 0:
        view, start = memoryview(data), tag + len(_TAG)
        payload, end = start + CHECKSUM_SIZE, data.find(_END, start)
        if checksum(view[:start], view[end:]) == data[start:payload]:
            return native.read(_core.model.decode_base64(view[payload:end]))

    document = decode(data)
    text = document["learner"].get("attributes", {}).pop(_ATTRIBUTE, None)
    if text is None:
        return read_document(document)
    digits = text[len(_TAG) + CHECKSUM_SIZE : -len(_END)].encode()
    carried = native.read(_core.model.decode_base64(digits))
    if document["learner"]["gradient_booster"]["name"] == FOREIGN_BOOSTER:
        return carried
    checks.validate(carried)
    return _reconcile(read_document(document), carried)


def _reconcile(found: Model, carried: Model) -> Model:
    """Another program rewrote the file. Its trees win, and what still fits them is kept."""
    syntax = SYNTAXES["ubj"]
    written = read_document(decode(syntax.encode(write_document(carried, syntax))))
    same_columns = _columns(found) == _columns(written)
    same_outputs = _outputs(found) == _outputs(written)
    same_trees = all(
        np.array_equal(getattr(found.forest, name), getattr(written.forest, name))
        for name in ARRAYS
    )
    if same_columns and same_outputs and same_trees:
        if (found.best_iteration, found.best_score) != (written.best_iteration, written.best_score):
            carried = carried.replace(
                best_iteration=found.best_iteration, best_score=found.best_score
            )
        return carried.replace(attributes=found.attributes)
    return found.replace(
        schema=carried.schema if same_columns else found.schema,
        classes=carried.classes if same_outputs else found.classes,
    )


def _columns(model: Model) -> tuple[object, ...]:
    return model.schema.n_features, model.schema.names


def _outputs(model: Model) -> tuple[object, ...]:
    return model.objective, model.forest.n_outputs
