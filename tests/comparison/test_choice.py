"""A degree or a ridge of "auto"."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import glr_model
from benchmarks.bias_variance import WORLDS, polynomials
from glr_model.data.register.prepare import prepare
from glr_model.fitting.folds import make_plan
from glr_model.options import TableOptions
from tests.support import made_up_sales


@pytest.mark.parametrize("seed", range(6))
def test_the_degree_is_the_one_that_compare_calls_best(seed):
    table, options = WORLDS["sine"].table(80, seed), {"target": "y", "ignore": ["eta"], "seed": seed}
    best = glr_model.compare(table, candidates=polynomials(range(1, 11)), **options)["best"]
    assert glr_model.fit(table, feature_map="polynomial", **options).card["feature_map"]["degree"] == best + 1


def test_the_ridge_has_the_least_held_out_error():
    random = np.random.default_rng(0)
    x = random.normal(size=(80, 30))
    y = x @ random.normal(0, 0.2, 30) + random.normal(size=80)
    table = {f"feature{index}": values for index, values in enumerate(x.T)} | {"y": y}
    plan = make_plan(prepare(table, TableOptions(target="y")), "random", seed=0)
    folds = [(plan.rows(fold.train), plan.rows(fold.test)) for fold in plan.folds]

    def error(ridge):
        return np.square(cross_val_predict(make_pipeline(StandardScaler(), Ridge(ridge)), x, y, cv=folds) - y).mean()

    chosen = glr_model.fit(table, target="y", feature_map="linear", ridge="auto").card["ridge"]
    assert error(chosen) < 1.01 * min(map(error, np.logspace(-1, 3, 17))) < 0.9 * error(1e-6)


@pytest.mark.parametrize("feature_map", ["polynomial", "quadratic", "spline"])
def test_the_choice_does_not_depend_on_units(feature_map):
    table = made_up_sales(120)
    other = table | {"sqft": np.array(table["sqft"]) * 0.0929 + 5e4, "price": np.array(table["price"]) / 1000}
    first, second = (
        glr_model.fit(each, target="price", feature_map=feature_map, ridge="auto") for each in (table, other)
    )
    assert (first.card["ridge"], first.card["feature_map"]) == (second.card["ridge"], second.card["feature_map"])
    assert first.predict(table).value == pytest.approx(1000 * second.predict(other).value)


def test_three_rows_are_enough():
    table = {"sqft": [1000, 2000, 3000], "price": [200, 300, 400]}
    model = glr_model.fit(table, target="price", feature_map="polynomial", ridge="auto")
    assert model.predict([{"sqft": 2500}]).value[0] == pytest.approx(350)


def test_degrees_past_the_limit_are_passed_over():
    options = {"target": "y", "ignore": ["eta"], "limits": glr_model.Limits(max_weights=3)}
    model = glr_model.fit(WORLDS["sine"].table(200, seed=0), feature_map="polynomial", **options)
    assert model.card["feature_map"]["degree"] == 3
