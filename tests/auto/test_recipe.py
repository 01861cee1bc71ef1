"""`auto` recovers what the data were made from: each test knows the noise, which no model can beat."""

import numpy as np
import pytest

import glr_model
from glr_model.errors import TooLarge
from glr_model.limits import Limits
from tests.support import made_up_sales


def log_error(model, columns, truth):
    return np.sqrt(np.mean(np.log(model.predict(columns).value / truth) ** 2))


def test_three_rows_on_a_line_give_that_line():
    model = glr_model.fit({"sqft": [1000, 2000, 3000], "price": [200, 300, 400]}, target="price")
    assert model.predict({"sqft": [1500, 4000]}).value == pytest.approx([250, 500], rel=1e-6)


@pytest.mark.parametrize("count", range(3, 8))
def test_a_few_noisy_rows_give_nearly_the_least_squares_line(count):
    sqft, price = np.arange(1000, 4001, 500)[:count], np.array([200, 260, 280, 330, 420, 400, 520])[:count]
    model = glr_model.fit({"sqft": sqft, "price": price}, target="price")
    assert model.predict({"sqft": sqft}).value == pytest.approx(np.polyval(np.polyfit(sqft, price, 1), sqft), rel=0.1)


@pytest.mark.parametrize("count", [6, 300, 8000])
def test_a_noiseless_plane_is_recovered_even_far_outside_the_data(count):
    sqft, age = np.random.default_rng(0).uniform([500, 0], [3000, 90], (count, 2)).T
    model = glr_model.fit({"sqft": sqft, "age": age, "price": 150 + 0.1 * sqft - age}, target="price")
    assert model.card["target_transform"] == "none"
    assert model.predict({"sqft": [1000, 9000], "age": [10, 10]}).value == pytest.approx([240, 1040], rel=1e-6)


def test_a_target_with_zeros_and_negatives_is_fitted_as_it_is():
    random = np.random.default_rng(0)
    size = random.uniform(-2, 2, 140)
    model = glr_model.fit({"size": size, "gain": np.round(10 * size**2 - 5 + random.normal(size=140))}, target="gain")
    assert model.card["target_transform"] == "none"
    assert model.predict({"size": [0, 1.5]}).value == pytest.approx([-5, 17.5], abs=1)


def test_a_constant_target_is_that_constant():
    model = glr_model.fit({"sqft": np.arange(50.0) ** 2, "price": np.full(50, 7.0)}, target="price")
    assert model.predict({"sqft": [3]}).value == pytest.approx(7)


def test_an_interaction_with_no_effect_of_either_feature_alone_is_found():
    random = np.random.default_rng(0)
    (a, b), (new_a, new_b) = random.uniform(-1, 1, (2, 2, 250))
    price = np.exp(5 + a * b + random.normal(0, 0.05, 250))
    model = glr_model.fit({"a": a, "b": b, "price": price}, target="price")
    assert log_error(model, {"a": new_a, "b": new_b}, np.exp(5 + new_a * new_b)) < 0.05


def test_sales_for_a_dollar_barely_move_the_estimates():
    sales, fresh = made_up_sales(140), made_up_sales(500, seed=1)
    sales["price"][:4] = [1.0] * 4
    assert log_error(glr_model.fit(sales, target="price"), fresh, fresh["price"]) < 0.1


def test_a_trend_in_time_carries_on_for_months_but_not_for_years():
    random = np.random.default_rng(0)
    day = random.integers(0, 731, 140)
    price = 100 * np.exp(0.2 * day / 365 + random.normal(0, 0.02, 140))
    model = glr_model.fit({"date": (np.datetime64("2022-01-01") + day).astype(str), "price": price}, target="price")
    last, soon, distant = np.log(model.predict({"date": ["2024-01-01", "2024-03-01", "2054-01-01"]}).value)
    assert soon - last == pytest.approx(0.2 / 6, rel=0.3)
    assert distant - last < 0.22


def test_a_category_of_thousands_of_levels_gets_a_weight_each():
    random = np.random.default_rng(0)
    effects, level, size = random.normal(0, 0.5, 2000), np.arange(8000) % 2000, random.normal(size=8000)
    price = 3 + effects[level] + size
    columns = {"street": [f"s{code}" for code in level], "size": size}
    model = glr_model.fit(columns | {"price": price + random.normal(0, 0.1, 8000)}, target="price")
    # The mean of four sales is off by 0.05.
    assert np.std(model.predict(columns).value - price) < 0.065


def test_options_override_what_auto_would_choose():
    sales = made_up_sales(60)
    assert glr_model.fit(sales, target="price").card["target_transform"] == "log"
    assert glr_model.fit(sales, target="price", target_transform="none").card["target_transform"] == "none"
    stiff = glr_model.fit(sales, target="price", ridge=1e12)
    assert stiff.card["ridge"] == 1e12
    assert np.ptp(np.log(stiff.predict(sales).value)) < 1e-6
    loose = glr_model.fit(sales, target="price", ridge=0)
    assert log_error(loose, sales, sales["price"]) < 0.01


def test_the_limit_on_weights_is_kept():
    with pytest.raises(TooLarge, match="max_weights"):
        glr_model.fit(made_up_sales(100), target="price", limits=Limits(max_weights=50))


def test_with_no_intercept_the_line_passes_through_the_origin():
    model = glr_model.fit({"sqft": [10, 11, 12, 13], "price": [130, 133, 136, 139]}, target="price", intercept=False)
    assert model.predict({"sqft": [0]}).value == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("count", [8, 15, 60])
@pytest.mark.parametrize("discount", [0, 300])
def test_one_price_a_thousand_times_too_high_barely_moves_the_estimates(count, discount):
    sqft = np.linspace(1000, 3000, count)
    price = 50 + 0.15 * sqft + np.random.default_rng(0).normal(0, 5, count) - discount
    price[count // 2] = 350_000
    model = glr_model.fit({"sqft": sqft, "y": price}, target="y")
    assert model.predict({"sqft": [1200, 2800]}).value + discount == pytest.approx([230, 470], abs=15)


def test_a_huge_price_that_a_huge_house_accounts_for_is_trusted():
    sqft, age = np.random.default_rng(0).lognormal([7, 3], 1, (30, 2)).T
    sqft[0] = 5e6
    model = glr_model.fit({"sqft": sqft, "age": age, "y": 150 + 0.1 * sqft + age}, target="y")
    assert model.predict({"sqft": [1000], "age": [10]}).value == pytest.approx(260, rel=1e-6)
