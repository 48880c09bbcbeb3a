"""The native format, pickles, and what every format keeps."""

import enum
import io
import json
import os
import pickle
import zipfile
import zlib

import numpy as np
import pytest
from format_cases import assert_same_model, model_of, random_forest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam import XGBoostError, _core, formats
from hornbeam._inputs import Schema
from hornbeam.formats import archive

FORMATS = ["native", "json", "ubj"]

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(st.integers() | st.text(), inner)
    ),
    max_leaves=6,
)


class Colour(enum.IntEnum):
    red = 1
    blue = 2


@pytest.fixture
def model(rng):
    return model_of(random_forest(rng))


def with_header(model, **changes):
    members = {k: bytes(v) for k, v in archive.unpack(formats.to_bytes(model)).items()}
    members["header.json"] = json.dumps(json.loads(members["header.json"]) | changes).encode()
    return archive.pack(members)


@pytest.mark.parametrize("file_format", FORMATS)
@given(st.integers(0, 1000), values, st.lists(st.text(), min_size=4, max_size=4, unique=True))
def test_saving_and_loading_change_nothing(file_format, seed, value, names):
    rng = np.random.default_rng(seed)
    model = model_of(
        random_forest(rng, 2, 3, leaf_size=rng.choice([1, 3])),
        schema=Schema.from_xgboost(4, names, None, {3: names}),
        classes=np.array(["a", "b", "ç"]),
        objective="multi:softprob",
        objective_params={"num_class": 3},
        margin_scale=0.1,
        estimator="XGBClassifier",
        params={"value": value},
        best_iteration=0,
        best_score=1 / 3,
        attributes={names[0]: names[1]},
        extras={"scores": rng.random((2, 3)).T, "nested": {"array": np.arange(2, dtype=">i4")}},
    )
    data = formats.to_bytes(model, file_format)
    loaded = formats.load(data)
    assert_same_model(loaded, model)
    assert repr(loaded.params) == repr(model.params)  # tuples stay tuples
    assert formats.to_bytes(loaded, file_format) == data


def test_a_pickle_holds_the_native_file(model):
    pickled = pickle.dumps(model)
    assert formats.to_bytes(model) in pickled
    assert_same_model(pickle.loads(pickled), model)


def test_a_pickle_keeps_labels_of_any_class(model):
    model = model.replace(classes=np.array(list(Colour), object))
    assert pickle.loads(pickle.dumps(model)).classes[1] is Colour.blue


def test_trees_and_random_states_are_kept_and_code_is_not(model):
    from sklearn.tree import DecisionTreeClassifier

    state = np.random.RandomState(3)
    params = {"estimator": DecisionTreeClassifier(max_depth=2), "seed": state, "loss": [print]}
    params |= {"dtype": np.float32, "class_weight": {np.datetime64("2020"): 2}}
    loaded = formats.load(formats.to_bytes(model.replace(params=params))).params
    assert loaded.keys() == {"estimator", "seed"}
    assert loaded["estimator"].get_params() == params["estimator"].get_params()
    assert loaded["seed"].rand() == state.rand()


def test_ordinary_tools_read_the_file(model):
    file = io.BytesIO(formats.to_bytes(model))
    with zipfile.ZipFile(file) as opened:
        assert opened.testzip() is None
        assert json.loads(opened.read("header.json"))["version"] == 1
    file.seek(0)
    np.testing.assert_array_equal(np.load(file)["forest/value"], model.forest.value)


@pytest.mark.parametrize("size", [0, 1, 2400, 2401, 2407, 2408, 4801, 18784, 18793, 100_003])
def test_the_checksum_is_zlibs(rng, size):
    data = memoryview(rng.bytes(size + 1))[1:]
    for previous in (0, 0xDEADBEEF):
        assert _core.model.crc32(data, previous) == zlib.crc32(data, previous)


def test_a_change_to_any_byte_or_a_cut_anywhere_is_refused(rng):
    data = formats.to_bytes(model_of(random_forest(rng, 1, depth=1)))
    for position in range(len(data)):
        flipped = bytearray(data)
        flipped[position] ^= 1 << position % 8
        for damaged in (flipped, data[:position]):
            with pytest.raises(XGBoostError):
                formats.load(damaged)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"version": 2}, "version 2.*Upgrade"),
        ({"best_iteration": 3}, "best_iteration is out of range"),
        ({"margin_scale": "1"}, "margin_scale"),
        ({"params": {"estimator": {"Pipeline": {"dict": []}}}}, "unknown kind"),
        ({"schema": Schema(5).to_json()}, "disagree"),
    ],
)
def test_a_faulty_header_is_refused_with_its_cause(model, changes, fault):
    with pytest.raises(XGBoostError, match=fault):
        formats.load(with_header(model, **changes))


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b"", "empty"),
        (pickle.dumps({}), "pickle"),
        (b"a,b\n1,2\n", "not a model file"),
        (b'{"a":' * 10**5, "damaged"),
        (b"{i\x01a" * 10**5, "nested too deeply"),
        (b"{i\x01a[$D#L\x7f" + b"\xff" * 7, "cut short"),
    ],
    ids=["empty", "pickle", "csv", "deep json", "deep ubj", "huge array"],
)
def test_what_is_no_model_is_refused_with_its_cause(data, fault):
    with pytest.raises(XGBoostError, match=fault):
        formats.load(data)


@pytest.mark.parametrize(
    ("name", "start"), [("m.hb", b"PK"), ("json", b"PK"), ("m.JSON", b'{"'), ("m.ubj", b"{L")]
)
def test_the_name_picks_the_format_and_the_content_identifies_it(model, tmp_path, name, start):
    formats.save(model, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert_same_model(formats.load((tmp_path / name).rename(tmp_path / "other.bin")), model)


@pytest.mark.parametrize("error", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_and_no_other(model, tmp_path, monkeypatch, error):
    def fail(*_):
        raise error

    (path := tmp_path / "model.hb").write_bytes(b"old")
    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(type(error)):
        formats.save(model, path)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_a_link_and_the_permissions(model, tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    formats.save(model, link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert_same_model(formats.load(target), model)


def test_an_error_names_the_path_that_was_asked_for(model, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"model\.hb"):
        formats.save(model, tmp_path / "absent" / "model.hb")
    for error in (FileNotFoundError, XGBoostError):
        with pytest.raises(error, match=r"No such file.*model\.hb"):
            formats.load(tmp_path / "model.hb")
