"""The container of the native format: an uncompressed zip with one checksum over all of it.

Reading copies nothing. Every array is a view of the file's own bytes, so no size that a file
claims can cause an allocation.
"""

import io
import math
import re
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core

MAGIC = b"PK\x03\x04"

_ALIGNMENT = 64
CHECKSUM_SIZE = 8
_MEMBER_HEADER = struct.Struct("<26xHH")  # ends in the lengths of the name and the extra fields
_PADDING_FIELD = 0xD935  # the id that zipalign uses
_ZIP64_FIELD_SIZE = 20
_NPY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '([<|][biufUSMm]\d+(?:\[\w+\])?)', 'fortran_order': False, "
    rb"'shape': \(([\d, ]*)\), \} *\n",
    re.DOTALL,
)


def checksum(*parts: bytes | memoryview) -> bytes:
    """The CRC-32 of the parts laid end to end, as hexadecimal digits."""
    crc = 0
    for part in parts:
        crc = _core.model.crc32(part, crc)
    return b"%08x" % crc


def pack(members: Mapping[str, bytes | NDArray[Any]]) -> bytes:
    """A zip of the members, with arrays in the .npy format. Equal members give equal bytes."""
    import zipfile  # takes longer to import than a large model takes to load

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = bytes(CHECKSUM_SIZE)
        for name, content in members.items():
            info = zipfile.ZipInfo(name)
            info.create_system = 3  # Unix, wherever it is written
            unpadded = buffer.tell() + _MEMBER_HEADER.size + len(name) + 4 + _ZIP64_FIELD_SIZE
            padding = -unpadded % _ALIGNMENT
            info.extra = struct.pack("<HH", _PADDING_FIELD, padding) + bytes(padding)
            with archive.open(info, "w", force_zip64=True) as member:
                if isinstance(content, bytes):
                    member.write(content)
                else:
                    array = np.asarray(content, content.dtype.newbyteorder("<"), order="C")
                    np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)
    with buffer.getbuffer() as view:
        view[-CHECKSUM_SIZE:] = checksum(view[:-CHECKSUM_SIZE])
    return buffer.getvalue()


def unpack(data: bytes) -> dict[str, memoryview]:
    """The members of an archive that `pack` made."""
    view = memoryview(data)
    if checksum(view[:-CHECKSUM_SIZE]) != data[-CHECKSUM_SIZE:]:
        raise ValueError("its checksum is wrong, so it was cut short or altered")
    members = {}
    position = 0
    while data.startswith(MAGIC, position):
        name_size, extra_size = _MEMBER_HEADER.unpack_from(data, position)
        name_start = position + _MEMBER_HEADER.size
        start = name_start + name_size + extra_size
        # The zip64 field comes last, and ends in the member's size.
        position = start + int.from_bytes(data[start - 8 : start], "little")
        members[data[name_start : name_start + name_size].decode()] = view[start:position]
    return members


def read_array(member: memoryview) -> NDArray[Any]:
    """A read-only view of a .npy member that holds numbers, text or times."""
    header = _NPY_HEADER.match(member)
    if header is None:
        raise ValueError("an array has a header that hornbeam does not write")
    dtype = np.dtype(header[1].decode())
    shape = [int(size) for size in header[2].replace(b",", b" ").split()]
    array = np.frombuffer(member[header.end() :], dtype)
    if array.size != math.prod(shape) or not array.flags.aligned:
        raise ValueError("an array has the wrong size or position")
    return array.reshape(shape)
