"""The whole recipe, on a made-up city with districts, street-level detail and noise that grows downmarket."""

import numpy as np
import pytest

import glr_model
from glr_model.data.sales import Inputs


def city(count, seed):
    """The columns, and the median price of each house."""
    random = np.random.default_rng(seed)
    east, north = random.uniform(-1, 1, (2, count))
    sqft = np.exp(random.normal(7.4, 0.35, count)).round()
    kind = random.choice(["house", "flat", "terrace"], count)
    district, street = 0.4 * np.sin(3 * east) * np.cos(2 * north), 0.2 * np.sin(30 * east) * np.sin(30 * north)
    log_price = 12.5 + (0.7 + 0.3 * east) * (np.log(sqft) - 7.4) - 0.2 * (kind == "flat") + district + street
    noise = random.normal(0, np.interp(log_price, [12, 13], [0.14, 0.06]))
    columns = {"sqft": sqft, "kind": kind, "lat": 47.5 + 0.1 * north, "long": -122.3 + 0.15 * east}
    return columns | {"price": np.exp(log_price + noise)}, np.exp(log_price)


@pytest.fixture(scope="module")
def model():
    return glr_model.fit(city(8000, seed=0)[0], target="price")


@pytest.fixture(scope="module")
def fresh():
    return city(6000, seed=1)


def test_detail_finer_than_the_bumps_is_recovered(model, fresh):
    columns, truth = fresh
    # The streets alone vary by 0.1.
    assert np.std(np.log(model.predict(columns).value / truth)) < 0.065


def test_the_card_forecasts_the_error_on_new_sales(model, fresh):
    assert model.card["held_out"]["rmsle"] == pytest.approx(model.evaluate(fresh[0])["metrics"]["rmsle"], rel=0.07)


def test_ranges_hold_nine_prices_in_ten_at_every_price(model, fresh):
    answer, price = model.predict(fresh[0]), fresh[0]["price"]
    held = ((answer.low <= price) & (price <= answer.high))[np.argsort(answer.value)]
    assert 0.88 <= held.mean() <= 0.92
    assert all(0.85 <= fifth.mean() <= 0.95 for fifth in np.split(held, 5))


def test_means_add_up_to_the_total(model, fresh):
    means, medians = (model.predict(fresh[0], estimate=estimate).value for estimate in ("mean", "median"))
    assert means.sum() == pytest.approx(fresh[0]["price"].sum(), rel=0.01)
    assert (means > medians).all()


def test_a_range_is_wider_for_a_place_that_is_far_away_or_unknown(model):
    answer = model.predict([{"sqft": 1600, "kind": "house", "lat": lat, "long": -122.3} for lat in (47.5, 47.9, None)])
    usual, far, unknown = np.log(answer.high / answer.low)
    assert min(far, unknown) > 1.5 * usual


def test_a_range_is_wider_in_a_gap_between_towns():
    random = np.random.default_rng(0)
    lat, long = 47 + np.arange(120) % 2 + random.normal(0, 0.02, 120), random.normal(-122, 0.02, 120)
    price = np.exp(12 + random.normal(0, 0.1, 120))
    model = glr_model.fit({"lat": lat, "long": long, "price": price}, target="price")
    answer = model.predict({"lat": [47, 47.5], "long": [-122, -122]})
    in_town, between = np.log(answer.high / answer.low)
    assert between > 1.3 * in_town


def test_an_estimate_is_the_same_alone_in_a_batch_and_after_loading(model, fresh):
    columns = fresh[0]
    batch = model.predict(columns).value
    alone = [model.predict({name: values[[row]] for name, values in columns.items()}).value[0] for row in range(100)]
    np.testing.assert_allclose(alone, batch[:100], rtol=5e-6)
    assert (glr_model.Model.from_bytes(model.to_bytes()).predict(columns).value == batch).all()


def test_the_estimate_is_the_columns_times_the_weights(model):
    random = np.random.default_rng(0)
    numbers = random.normal([[1600], [47.5], [-122.3]], [[2000], [0.1], [0.1]], (3, 200))
    numbers[random.random(numbers.shape) < 0.1] = np.nan
    inputs, predictor = Inputs(numbers, random.integers(-2, 3, (1, 200))), model.estimator.predictor
    columns = np.vstack([term.columns(inputs) for term in predictor.terms])
    np.testing.assert_allclose(predictor.intercept + np.concatenate(predictor.weights) @ columns, predictor(inputs))


def test_units_change_nothing(model, fresh):
    def in_metres(columns):
        return columns | {"sqft": columns["sqft"] * 0.09290304}

    metric = glr_model.fit(in_metres(city(8000, seed=0)[0]), target="price")
    np.testing.assert_allclose(metric.predict(in_metres(fresh[0])).value, model.predict(fresh[0]).value, rtol=1e-9)
