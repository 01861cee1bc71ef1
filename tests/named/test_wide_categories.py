"""Several wide categories are eliminated together. The oracles spell out every level as a column."""

import numpy as np
import pandas as pd
import pytest

import glr_model
from glr_model.solve import design
from tests.support import codes

OPTIONS = {"target": "price", "feature_map": "linear", "types": {"street": "category", "town": "category"}}


def register(n, streets, towns, nested):
    random = np.random.default_rng(0)
    street = random.integers(0, streets, n)
    town = np.where(random.random(n) < nested, street % towns, random.integers(0, towns, n))
    sqft = random.uniform(500, 4000, n)
    price = 300 + 0.1 * sqft + random.normal(0, 30, streets)[street] + random.normal(0, 50, towns)[town]
    columns = {"sqft": sqft, "street": street.astype(str), "town": town.astype(str), "roof": random.choice([*"abc"], n)}
    return pd.DataFrame(columns | {"price": price + random.normal(0, 10, n)})


def test_estimates_equal_the_pseudoinverse_even_for_new_combinations():
    frame = register(1000, 600, 580, nested=0.5)
    asked = frame.assign(town=frame.town[::-1].to_numpy())
    training, others = (pd.get_dummies(each.drop(columns="price"), dtype=float) for each in (frame, asked))
    assert min(frame.town.nunique(), frame.street.nunique()) > design._MOST_INDICATORS
    h = (training - training.mean()) / training.std()
    weights = np.linalg.lstsq(h, frame.price - frame.price.mean(), rcond=1e-10)[0]
    model = glr_model.fit(frame, **OPTIONS)
    assert model.predict(frame).value == pytest.approx(h @ weights + frame.price.mean(), rel=1e-11)
    expected = (others - training.mean()) / training.std() @ weights + frame.price.mean()
    assert model.predict(asked).value == pytest.approx(expected, rel=1e-6)
    assert "dependent_columns" in codes(model.card["warnings"])


@pytest.mark.parametrize("options", [{}, {"ridge": 2.0}, {"intercept": False}, {"weight": "count"}])
@pytest.mark.parametrize("case", ["crossed", "nested", "blanks"])
def test_every_figure_equals_that_of_dense_columns(case, options, monkeypatch):
    frame = register(150, 30, 12, nested=case == "nested").assign(count=np.arange(150) % 3 + 1)
    if case == "blanks":
        frame.loc[[1, 2], "street"], frame.loc[[2, 3], "town"] = None, None
    if case == "nested":
        frame["slope"] = np.sqrt(frame.street.astype(int))
    dense = glr_model.fit(frame, **OPTIONS, **options)
    monkeypatch.setattr(design, "_MOST_INDICATORS", 0)
    crossed = glr_model.fit(frame, **OPTIONS, **options)
    assert crossed.card["warnings"] == dense.card["warnings"]
    assert crossed.card["held_out"]["mse"] == pytest.approx(dense.card["held_out"]["mse"], rel=1e-5)
    for found, expected in zip(crossed.weights(), dense.weights(), strict=True):
        assert found["weight"] == pytest.approx(expected["weight"], rel=1e-5, abs=1e-4)
        assert found["std_error"] == (expected["std_error"] and pytest.approx(expected["std_error"], rel=1e-5))


def test_a_comparison_equals_that_of_dense_columns(monkeypatch):
    frame, options = register(200, 60, 25, nested=0.7), {"target": "price", "types": OPTIONS["types"]}
    candidates = ["linear", "quadratic", "spline"]
    dense = glr_model.compare(frame, candidates=candidates, **options)
    monkeypatch.setattr(design, "_MOST_INDICATORS", 0)
    crossed = glr_model.compare(frame, candidates=candidates, **options)
    for found, expected in zip(crossed["candidates"], dense["candidates"], strict=True):
        for figure in ("train_mse", "held_out_mse", "variance"):
            assert found[figure] == pytest.approx(expected[figure], rel=1e-5)
