"""Against published answers, and against exact rational arithmetic."""

import operator
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import glr_model
from tests.support import NIST_SETS, correct_digits, read_nist, weights_of


@pytest.mark.parametrize("name", NIST_SETS)
def test_nist_weights_and_standard_errors(data_dir, name):
    columns, options, certified = read_nist(data_dir / "reference" / "nist" / f"{name}.dat")
    weights = glr_model.fit(columns, **options).weights()
    for weight, (value, std_error) in zip(weights, certified, strict=True):
        assert correct_digits(weight["weight"], value) >= 12
        assert correct_digits(weight["std_error"], std_error) >= 8


def test_prostate_figures(data_dir):
    data = pd.read_csv(data_dir / "reference" / "prostate.data", sep="\t", index_col=0)
    predictors = list(data.columns[:8])
    data[predictors] = (data[predictors] - data[predictors].mean()) / data[predictors].std()
    model = glr_model.fit(data[data.train == 1], target="lpsa", features=predictors, feature_map="linear")
    weights = weights_of(model)
    assert [round(weights[term], 3) for term in ("intercept", "lcavol", "lweight")] == [2.465, 0.680, 0.263]
    assert round(model.evaluate(data[data.train == 0])["metrics"]["mse"], 4) == 0.5213


def rational_least_squares(matrix, target):
    """Gauss–Jordan elimination on the normal equations, with no rounding."""
    rows = [[*map(Fraction, row), Fraction(y)] for row, y in zip(matrix, target, strict=True)]
    size = len(matrix[0])
    system = [[sum(row[i] * row[j] for row in rows) for j in range(size + 1)] for i in range(size)]
    for pivot in range(size):
        system[pivot] = [entry / system[pivot][pivot] for entry in system[pivot]]
        for other in set(range(size)) - {pivot}:
            system[other] = [a - system[other][pivot] * b for a, b in zip(system[other], system[pivot], strict=True)]
    return [row[-1] for row in system]


@pytest.mark.parametrize("noise", [0, 10**7])
@pytest.mark.parametrize("start", [0, 1990])
def test_weights_keep_their_digits_where_large_terms_cancel(start, noise):
    x = list(range(start, start + 25))
    shocks = np.random.default_rng(0).integers(-noise, noise + 1, len(x)).tolist()
    y = [sum((value - start) ** power for power in range(6)) + shock for value, shock in zip(x, shocks, strict=True)]
    exact = rational_least_squares([[value**power for power in range(6)] for value in x], y)
    model = glr_model.fit({"size": x, "y": y}, target="y", feature_map={"kind": "polynomial", "degree": 5})
    assert list(weights_of(model).values()) == pytest.approx(list(map(float, exact)), rel=1e-13, abs=0)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("degree", [6, 15, 22])
def test_high_degrees_of_a_long_tailed_feature_are_exact(degree, intercept):
    random = np.random.default_rng(degree)
    x, y = np.append(random.integers(10, 200, 38), [900, 12_000]), random.integers(100, 400, 40)
    powers = [[value**power for power in range(not intercept, degree + 1)] for value in x.tolist()]
    exact = rational_least_squares(powers, y.tolist())
    fitted = [float(sum(map(operator.mul, exact, row))) for row in powers]
    feature_map = {"kind": "polynomial", "degree": degree}
    model = glr_model.fit({"lot": x, "y": y}, target="y", feature_map=feature_map, intercept=intercept)
    assert glr_model.Model.from_bytes(model.to_bytes()).predict({"lot": x}).value == pytest.approx(fitted, rel=1e-10)
    assert list(weights_of(model).values()) == pytest.approx(list(map(float, exact)), rel=1e-9, abs=0)


def test_interactions_of_a_long_tailed_feature_are_shown_in_the_users_units():
    random = np.random.default_rng(0)
    lot = np.append(random.integers(10, 200, 58), [9000, 120_000]).tolist()
    age, y = random.integers(1, 90, (2, 60)).tolist()
    powers = [[a**i * b**j for i in range(5) for j in range(5 - i)] for a, b in zip(lot, age, strict=True)]
    exact = rational_least_squares(powers, y)
    feature_map = {"kind": "polynomial", "degree": 4, "interactions": True}
    model = glr_model.fit({"lot": lot, "age": age, "y": y}, target="y", feature_map=feature_map)
    assert sorted(weights_of(model).values()) == pytest.approx(sorted(map(float, exact)), rel=1e-5, abs=0)
