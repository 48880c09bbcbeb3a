from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._forest import Forest

def validate(forest: Forest, /) -> None:
    """Raises XGBoostError unless the arrays describe real trees. See `cpp/model/validation.h`."""

def dump_trees(
    forest: Forest,
    dump_format: str,
    with_stats: bool,
    columns: dict[int, tuple[str, str, list[str]]],
    dot_styles: tuple[str, ...],
    /,
) -> list[str]:
    """Each tree as "text", "json" or "dot". The rest is `DumpOptions`, in `cpp/model/dump.h`."""

def crc32(data: bytes | memoryview, previous: int, /) -> int:
    """The same as `zlib.crc32`, and faster."""

def encode_base64(data: bytes, /) -> bytes: ...
def decode_base64(text: bytes | memoryview, /) -> bytes:
    """Raises ValueError if the text is anything but padded Base64."""

def decode_ubjson(data: bytes, /) -> Any:
    """A UBJSON document, with typed arrays as NumPy's. Raises ValueError if it is malformed."""

def lift_json_arrays(data: bytes, /) -> tuple[bytes, list[NDArray[Any]]]:
    """The text with "-Infinity" in place of each array of numbers, and those arrays."""

def json_float_arrays(values: NDArray[np.float32], offsets: NDArray[np.int64], /) -> list[bytes]:
    """A JSON array for each run `values[offsets[i]:offsets[i + 1]]` of finite numbers."""

def json_integer_arrays(values: NDArray[Any], offsets: NDArray[np.int64], /) -> list[bytes]: ...
