"""XGBoost's two spellings of one document: JSON, and big-endian UBJSON."""

import json
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core
from hornbeam._errors import XGBoostError


def decode(data: bytes) -> Any:
    """The document in either spelling. Its arrays may be lists or NumPy's."""
    if data.startswith((b"{L", b"{l", b"{I", b"{U", b"{i", b"{#")):
        return _core.model.decode_ubjson(data)
    if not data.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
        raise XGBoostError("It is not a model file of hornbeam or of XGBoost.")
    text, arrays = _core.model.lift_json_arrays(data)
    arrays.reverse()
    return json.loads(
        text,
        strict=False,
        parse_constant=lambda word: arrays.pop() if word == "-Infinity" else float(word),
    )


class Syntax(ABC):
    """Encodes dicts, lists, strings, integers and arrays. Bytes count as already encoded."""

    @abstractmethod
    def pieces(self, value: Any) -> Iterator[bytes]:
        """The encoding of `value`, in parts, so that large ones are copied only once."""

    @abstractmethod
    def arrays(self, values: NDArray[Any], offsets: NDArray[np.int64]) -> list[bytes]:
        """The encoding of each run `values[offsets[i]:offsets[i + 1]]`."""

    @abstractmethod
    def integer(self, value: int) -> bytes: ...

    @abstractmethod
    def float32(self, value: np.float32) -> bytes: ...

    @abstractmethod
    def quotes(self, length: int) -> tuple[bytes, bytes]:
        """What goes before and after a string of this many bytes that needs no escapes."""

    def string(self, text: bytes) -> bytes:
        return text.join(self.quotes(len(text)))

    def encode(self, value: Any) -> bytes:
        return value if isinstance(value, bytes) else b"".join(self.pieces(value))

    def array(self, values: NDArray[Any]) -> bytes:
        return self.arrays(values, np.array([0, len(values)]))[0]


class Json(Syntax):
    def pieces(self, value: Any) -> Iterator[bytes]:
        if isinstance(value, bytes):
            yield value
        elif isinstance(value, dict):
            yield b"{"
            for position, (key, item) in enumerate(value.items()):
                yield b"," * (position > 0) + self.encode(key) + b":"
                yield from self.pieces(item)
            yield b"}"
        elif isinstance(value, list):
            items = [b","] * max(2 * len(value) - 1, 0)
            items[::2] = map(self.encode, value)
            yield from (b"[", *items, b"]")
        elif isinstance(value, int):
            yield self.integer(value)
        elif isinstance(value, np.ndarray):
            yield self.array(value)
        else:
            # XGBoost doesn't decode \u escapes.
            yield json.dumps(value, ensure_ascii=False).encode(errors="replace")

    def arrays(self, values: NDArray[Any], offsets: NDArray[np.int64]) -> list[bytes]:
        if values.dtype.kind == "f":
            return _core.model.json_float_arrays(values, offsets)
        return _core.model.json_integer_arrays(values, offsets)

    def integer(self, value: int) -> bytes:
        return b"%d" % value

    def float32(self, value: np.float32) -> bytes:
        return b"%.8e" % value

    def quotes(self, length: int) -> tuple[bytes, bytes]:
        return b'"', b'"'


class Ubjson(Syntax):
    _pack_integer = struct.Struct(">cq").pack

    def pieces(self, value: Any) -> Iterator[bytes]:
        if isinstance(value, bytes):
            yield value
        elif isinstance(value, dict):
            yield b"{"
            for key, item in value.items():
                yield self.encode(key)[1:]  # a key is a string without the marker
                yield from self.pieces(item)
            yield b"}"
        elif isinstance(value, list):
            yield b"[#" + self.integer(len(value))
            yield from map(self.encode, value)
        elif isinstance(value, np.ndarray):
            yield self.array(value)
        elif isinstance(value, str):
            yield self.string(value.encode(errors="replace"))
        else:
            yield self.integer(value)

    def arrays(self, values: NDArray[Any], offsets: NDArray[np.int64]) -> list[bytes]:
        marker = {"i1": b"i", "u1": b"U", "i4": b"l", "i8": b"L", "f4": b"d"}[values.dtype.str[1:]]
        start, size = b"[$%b#L" % marker, values.itemsize
        data = values.byteswap().tobytes()
        return [
            start + (end - begin).to_bytes(8) + data[begin * size : end * size]
            for begin, end in pairwise(offsets.tolist())
        ]

    def integer(self, value: int) -> bytes:
        return self._pack_integer(b"L", value)

    def float32(self, value: np.float32) -> bytes:
        return struct.pack(">cf", b"d", value)

    def quotes(self, length: int) -> tuple[bytes, bytes]:
        return b"S" + self.integer(length), b""


SYNTAXES: dict[str, Syntax] = {"json": Json(), "ubj": Ubjson()}
