"""A model file gives back the very same model, or is refused whole."""

import dataclasses
import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

import glr_model
from glr_model import Model
from glr_model.errors import InvalidModelFile
from glr_model.model import file as model_file
from tests.support import made_up_sales


@pytest.fixture(scope="module")
def data():
    return glr_model.fit(made_up_sales(60), target="price", feature_map="quadratic", comparables=True).to_bytes()


def rewritten(data, change):
    """The file with its header or arrays changed, and a checksum that matches."""
    arrays = dict(np.load(io.BytesIO(data)))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    buffer = io.BytesIO()
    np.savez(buffer, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.comment = bytes(64)
    return model_file.sealed(buffer.getvalue())


@pytest.mark.parametrize("feature_map", ["auto", "quadratic", "spline", {"kind": "projections", "count": 9}])
def test_a_loaded_model_is_the_same_to_the_bit(feature_map, tmp_path):
    model = glr_model.fit(made_up_sales(), target="price", feature_map=feature_map, comparables=True)
    model.save(tmp_path / "model.glr")
    houses, options = made_up_sales(30, seed=1), {"explain": True, "comparables": 2}
    for loaded in (glr_model.load(tmp_path / "model.glr"), pickle.loads(pickle.dumps(model))):
        assert loaded.predict(houses, **options).reply() == model.predict(houses, **options).reply()
        assert (loaded.card, loaded.weights()) == (model.card, model.weights())
    assert [path.name for path in tmp_path.iterdir()] == ["model.glr"]


def test_a_model_cannot_be_changed(data):
    model = Model.from_bytes(data)
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.intercept = False
    model.card["features"].clear()
    assert len(model.card["features"]) == 4


def test_a_pickle_is_never_run(data, tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    within = rewritten(data, lambda header, arrays: arrays.update(array_0=np.array([Payload()])))
    for file in (pickle.dumps(Payload()), within):
        with pytest.raises(InvalidModelFile):
            Model.from_bytes(file)
    assert not (tmp_path / "ran").exists()


def test_any_cut_or_flipped_bit_is_refused(data):
    for position in range(0, len(data), 17):
        flipped = data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]
        for damaged in (data[:position], flipped):
            with pytest.raises(InvalidModelFile):
                Model.from_bytes(damaged)


def test_a_later_format_asks_for_an_upgrade(data):
    with pytest.raises(InvalidModelFile, match=r"format 99.*Upgrade"):
        Model.from_bytes(rewritten(data, lambda header, arrays: header.update(format=99)))


def test_rewriting_alone_does_no_harm(data):
    assert Model.from_bytes(rewritten(data, lambda header, arrays: None)).card == Model.from_bytes(data).card


@pytest.mark.parametrize(
    "change",
    [
        lambda header, arrays: header["model"].pop("schema"),
        lambda header, arrays: header["model"]["estimator"]["predictor"].update(intercept=float("nan")),
        lambda header, arrays: header["model"]["estimator"]["predictor"]["terms"][0].update(degree=10**9),
        lambda header, arrays: header["model"]["schema"]["features"].pop(),
        lambda header, arrays: header["model"]["schema"].update(sale_date="nowhere"),
        lambda header, arrays: arrays.update(array_0=arrays["array_0"] * np.nan),
        lambda header, arrays: arrays.update(array_1=np.zeros(77)),
        lambda header, arrays: arrays.pop("array_2"),
        lambda header, arrays: arrays.update({header["model"]["kept"]["yardstick"]["mismatch"]: -np.ones(1)}),
    ],
)
def test_a_file_whose_parts_disagree_is_refused_despite_its_checksum(data, change):
    with pytest.raises(InvalidModelFile):
        Model.from_bytes(rewritten(data, change))


@pytest.mark.parametrize("name", ["members", "pulls"])
def test_a_stored_array_that_is_one_short_is_refused(name):
    def shorten(header, arrays):
        key = header["model"]["estimator"]["predictor"]["terms"][-1][name]
        arrays[key] = arrays[key][:-1]

    with pytest.raises(InvalidModelFile):
        Model.from_bytes(rewritten((Path(__file__).parent / "stored/format-1/auto.glr").read_bytes(), shorten))


@pytest.mark.parametrize(
    ("part", "name", "change"),
    [
        ("precedents", "marks", lambda marks: marks.astype(int) + 9999),
        ("precedents", "trust", np.negative),
        ("precedents", "relevances", lambda relevances: relevances[:, :-1]),
        ("precedents", "shrinkages", np.zeros_like),
        ("hints", "lengths", lambda lengths: lengths + 1),
        ("hints", "origins", lambda origins: origins + 9999),
        ("hints", "number_rows", lambda rows: rows[:-1]),
    ],
)
def test_what_works_out_unknown_features_is_checked_too(part, name, change):
    def spoil(header, arrays):
        key = header["model"]["estimator"]["completion"][part][name]
        arrays[key] = change(arrays[key])

    with pytest.raises(InvalidModelFile):
        Model.from_bytes(rewritten(glr_model.fit(made_up_sales(), target="price").to_bytes(), spoil))


def test_kept_prices_that_are_one_short_are_refused(data):
    def shorten(header, arrays):
        arrays[header["model"]["kept"]["prices"]] = arrays[header["model"]["kept"]["prices"]][:-1]

    with pytest.raises(InvalidModelFile):
        Model.from_bytes(rewritten(data, shorten))


def test_a_file_is_loaded_whatever_its_size_unless_limits_are_given(data, tmp_path):
    (tmp_path / "model.glr").write_bytes(data)
    assert glr_model.load(tmp_path / "model.glr").options.feature_map.kind == "quadratic"
    with pytest.raises(glr_model.TooLarge, match="max_bytes"):
        glr_model.load(tmp_path / "model.glr", limits=glr_model.Limits(max_bytes=100))
