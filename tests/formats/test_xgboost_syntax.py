"""The decoders of JSON and UBJSON, against Python's own and against our encoders."""

import base64
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornbeam import _core
from hornbeam.formats.xgboost.syntax import SYNTAXES, decode

numbers = (
    st.integers().map(str)
    | st.floats().map(json.dumps)
    | st.floats(width=32, allow_nan=False, allow_infinity=False).map("{:.8E}".format)
    | st.from_regex(r"-?[1-9][0-9]{0,9}(\.[0-9]{1,9})?([eE][-+]?[0-9]{1,2})?", fullmatch=True)
)


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | np.ndarray) else value


@settings(max_examples=100)
@given(st.lists(numbers.filter(lambda text: "-Inf" not in text)), st.text('"\\[]1,é'))
def test_json_numbers_are_read_exactly(texts, string):
    data = f"{{{json.dumps(string)}: [[ {' , '.join(texts)}], {json.dumps(string)}, [1]]}}"
    np.testing.assert_equal(plain(decode(data.encode())), json.loads(data))


@pytest.mark.parametrize("array", ["[1,]", "[1 2]", "[-]", "[1e]", "[.5]", "[Nope]", "[1", '["1]'])
def test_a_malformed_json_array_is_refused(array):
    with pytest.raises(ValueError, match="char"):
        decode(b'{"a":%b}' % array.encode())


@pytest.mark.parametrize("spelling", SYNTAXES)
@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False)), st.text())
def test_what_we_encode_decodes_to_the_same(spelling, floats, text):
    values = np.array(floats, np.float32)
    document = {"a": {text: [text, -3, 2**40]}, "codes": np.arange(3, dtype=np.int32)}
    decoded = decode(SYNTAXES[spelling].encode(document | {"values": values}))
    np.testing.assert_array_equal(np.array(decoded.pop("values"), np.float32), values)
    assert plain(decoded) == plain(document)


@given(st.binary())
def test_base64_is_pythons(data):
    assert _core.model.encode_base64(data) == base64.b64encode(data)
    assert _core.model.decode_base64(base64.b64encode(data)) == data


@pytest.mark.parametrize("text", [b"A", b"AAAAA=", b"A===", b"====", b"AA=A", b"A\xffAAAAAA"])
def test_malformed_base64_is_refused(text):
    with pytest.raises(ValueError, match="Base64"):
        _core.model.decode_base64(text)
