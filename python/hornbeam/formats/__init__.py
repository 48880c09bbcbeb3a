"""Model files: hornbeam's own format, and XGBoost's JSON and UBJSON.

The modules `dump`, `onnx` and `treelite` hold the formats that are only written.
"""

import os
import struct

import numpy as np

from hornbeam._errors import XGBoostError
from hornbeam._model import Model
from hornbeam.formats import archive, checks, native
from hornbeam.formats.atomic import write_atomically

FilePath = str | os.PathLike[str]
Source = FilePath | bytes | bytearray | memoryview

# What a reader meets when a file's content isn't what its format promises.
_SIGNS_OF_DAMAGE = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    RecursionError,
    struct.error,
)


class NoModelFileError(FileNotFoundError, XGBoostError):
    """The file doesn't exist. Programs written for XGBoost expect an XGBoostError."""


def to_bytes(model: Model, file_format: str = "native") -> bytes:
    """The content of the model's file in the format "native", "json" or "ubj"."""
    if file_format == "native":
        return native.write(model)
    if file_format not in ("json", "ubj"):
        raise XGBoostError(f"The format must be 'native', 'json' or 'ubj', not {file_format!r}.")
    from hornbeam.formats import xgboost

    return xgboost.write(model, file_format)


def save(model: Model, path: FilePath) -> None:
    """Writes the model, in XGBoost's format if the name ends in .json or .ubj.

    If it fails or is killed, a file that was already there is left as it was.
    """
    name = _expand(path)
    extension = name.rpartition(".")[2].lower() if "." in name else ""
    write_atomically(name, to_bytes(model, extension if extension in ("json", "ubj") else "native"))


def load(source: Source) -> Model:
    """Reads a model from a path or from bytes. The content tells the format, not the name."""
    if isinstance(source, bytes | bytearray | memoryview):
        data, subject = bytes(source), "the model's bytes"
    else:
        path = _expand(source)
        data, subject = _read_file(path), repr(path)
    try:
        with np.errstate(all="ignore"):  # validation refuses what isn't finite
            model = _read(data)
        checks.validate(model)
    except XGBoostError as error:
        raise XGBoostError(f"Cannot load {subject}. {error}") from None
    except _SIGNS_OF_DAMAGE as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200].rstrip(".")
        raise XGBoostError(f"Cannot load {subject}. The model is damaged: {fault}.") from error
    return model


def _expand(path: FilePath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"A model file's name must be a str or a path, not {type(path).__name__}.")
    return os.path.expanduser(os.fsdecode(path))


def _read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError as error:
        raise NoModelFileError(error.errno, error.strerror, path) from None


def _read(data: bytes) -> Model:
    if data.startswith(archive.MAGIC):
        return native.read(data)
    if not data:
        raise XGBoostError("It is empty.")
    if data.startswith(b"\x80"):
        raise XGBoostError("It is a pickle, which load_model never runs. Use pickle.load.")
    from hornbeam.formats import xgboost

    return xgboost.read(data)
