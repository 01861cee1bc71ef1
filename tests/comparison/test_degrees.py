"""The numbers behind the page's slider."""

import operator
from fractions import Fraction

import numpy as np
import pytest

from glr_model.comparison.degrees import degrees
from glr_model.errors import InvalidOption
from tests.named.test_certified import rational_least_squares
from tests.support import made_up_sales


def curved(n=300):
    random = np.random.default_rng(0)
    age, noise = random.uniform(0, 100, (2, n))
    return {"noise": noise, "age": age, "price": 200 + 0.1 * (age - 50) ** 2 + random.normal(0, 15, n)}


def test_the_curves_are_least_squares_polynomials_from_the_constant_up():
    found = degrees(made_up_sales(300), target="price", features=["sqft"], sales=25)
    (x, y), (test_x, test_y) = found["train"].values(), found["held_out"].values()
    assert len(x) == 25
    assert not set(zip(x, y, strict=True)) & set(zip(test_x, test_y, strict=True))
    assert [each["degree"] for each in found["fits"]] == list(range(16))
    for each in found["fits"][:7]:
        oracle = np.polynomial.Polynomial.fit(x, y, each["degree"])
        assert each["y"] == pytest.approx(oracle(np.array(found["x"])))
        assert each["held_out_rmse"] == pytest.approx(np.sqrt(np.mean(np.square(oracle(np.array(test_x)) - test_y))))


def test_a_long_tailed_feature_has_the_training_error_of_exact_arithmetic(data_dir):
    found = degrees(data_dir / "markets" / "saratoga.csv", target="price", features=["lotSize"])
    x, y = found["train"].values()
    for each in found["fits"][14:]:
        powers = [[Fraction(str(value)) ** power for power in range(each["degree"] + 1)] for value in x]
        exact = rational_least_squares(powers, y)
        fitted = [float(sum(map(operator.mul, exact, row))) for row in powers]
        assert each["train_rmse"] == pytest.approx(np.sqrt(np.mean(np.square(np.subtract(y, fitted)))), rel=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_verdicts_run_in_order_on_the_strongest_feature(seed):
    found = degrees(curved(), target="price", seed=seed)
    verdicts = [each["verdict"] for each in found["fits"]]
    assert found["feature"] == "age"
    assert verdicts[:3] == ["too_simple", "too_simple", "about_right"]
    assert verdicts[2:] == sorted(verdicts[2:]) and verdicts[-1] == "too_complex"


def test_neither_token_prices_nor_a_fitted_propertys_other_sales_are_shown():
    table = {name: np.tile(values, 2) for name, values in curved(100).items()} | {"parcel": np.arange(200) % 100}
    table["price"] = table["price"] * np.repeat([1000, 1010], 100)
    table["price"][:4] = 0
    found = degrees(table, target="price", features=["age"], group="parcel")
    assert not set(found["train"]["x"]) & set(found["held_out"]["x"])
    assert min(found["train"]["y"] + found["held_out"]["y"]) > 0
    assert sum(each["count"] for each in found["excluded"]) == 4


def test_a_category_has_no_curve():
    with pytest.raises(InvalidOption, match="'zip' is a category"):
        degrees(made_up_sales(50), target="price", features=["zip"])
