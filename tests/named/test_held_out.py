"""Held-out error against brute-force refits."""

import numpy as np
import pandas as pd
import pytest

import glr_model
from tests.support import codes, made_up_sales


def small_market(n=40):
    return pd.DataFrame(made_up_sales(n)).drop(columns="date").assign(count=np.arange(n) % 3 + 1)


def refitted_mse(frame, units, **options):
    errors = pd.Series(0.0, frame.index)
    for unit in set(units):
        model = glr_model.fit(frame[units != unit], **options)
        errors[units == unit] = model.predict(frame[units == unit]).value - frame.price[units == unit]
    return np.square(errors).mean()


LINEAR = {"target": "price", "feature_map": "linear", "features": ["sqft", "beds", "zip"]}


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("ridge", [0, 7.0])
def test_leave_one_out_equals_refits_with_the_map_and_penalty_fixed(ridge, intercept):
    frame = small_market()
    weight, y = frame["count"].to_numpy(float), frame.price.to_numpy()
    columns = pd.get_dummies(frame[["sqft", "beds", "zip"]], dtype=float).to_numpy()
    means = np.average(columns, axis=0, weights=weight)
    scales = np.sqrt(np.average(np.square(columns - means), axis=0, weights=weight))
    means[:2] *= intercept
    h = np.column_stack([np.full(len(y), float(intercept)), (columns - means) / scales])
    penalty = np.diag([0, *[ridge] * columns.shape[1]])
    errors = []
    for row in range(len(y)):
        kept = weight * (np.arange(len(y)) != row)
        errors.append(y[row] - h[row] @ np.linalg.pinv(h.T * kept @ h + penalty, rcond=1e-12) @ (h.T * kept @ y))
    card = glr_model.fit(frame, **LINEAR, weight="count", ridge=ridge, intercept=intercept).card
    assert card["held_out"]["mse"] == pytest.approx(np.average(np.square(errors), weights=weight), rel=1e-8)


def test_a_zip_with_one_sale_is_held_out_as_unseen():
    frame = small_market()
    frame.loc[[3, 9], "zip"] = ["10001", "60601"]
    expected = refitted_mse(frame, frame.index.to_numpy(), **LINEAR)
    assert glr_model.fit(frame, **LINEAR).card["held_out"]["mse"] == pytest.approx(expected, rel=1e-9)


def test_duplicates_do_not_leak():
    frame = small_market()
    once, twice = (glr_model.fit(table, **LINEAR).card["held_out"] for table in (frame, pd.concat([frame, frame])))
    assert twice == pytest.approx(once | {"n": 80})


def test_repeat_sales_are_held_out_together():
    frame = small_market().assign(
        parcel=np.arange(40) // 2 * (np.arange(40) < 20) + np.arange(40) * (np.arange(40) >= 20)
    )
    expected = refitted_mse(frame, frame.parcel, **LINEAR)
    assert glr_model.fit(frame, **LINEAR, group="parcel").card["held_out"]["mse"] == pytest.approx(expected, rel=1e-9)


def test_an_interpolating_fit_owns_up_to_its_error():
    table = {"sqft": range(1000, 4001, 500), "price": [200, 260, 250, 330, 420, 400, 520]}
    card = glr_model.fit(pd.DataFrame(table), target="price", feature_map={"kind": "polynomial", "degree": 6}).card
    assert card["train"]["rmse"] < 1e-9
    assert card["held_out"]["rmse"] > 50


def test_features_that_say_nothing_are_reported():
    random = np.random.default_rng(0)
    table = {"a": random.normal(size=200), "b": random.normal(size=200), "price": random.normal(500, 50, 200)}
    assert codes(glr_model.fit(table, target="price", feature_map="linear").card["warnings"]) == [
        "no_better_than_average"
    ]


@pytest.mark.parametrize(("intercept", "tolerance"), [(True, 1e-9), (False, 0.25)])
def test_held_out_error_with_rare_and_nested_levels_is_that_of_separate_fits(intercept, tolerance):
    """With no intercept it matters a little that a separate fit's levels average zero over other rows."""
    random = np.random.default_rng(0)
    table = {
        "sqft": random.uniform(1000, 3000, 14),
        "town": np.array([*"aaaaabbbbccccd"]),
        "street": np.array([*"ppqqrsssstuuvw"]),
        "price": random.normal(300, 30, 14),
    }
    options = {"target": "price", "feature_map": "linear", "intercept": intercept}

    def miss(row):
        model = glr_model.fit({name: np.delete(values, row) for name, values in table.items()}, **options)
        return model.predict(table).value[row] - table["price"][row]

    expected = np.mean([miss(row) ** 2 for row in range(14)])
    assert glr_model.fit(table, **options).card["held_out"]["mse"] == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("sizes", [[1, 2, 3] * 110, [40] * 8])
def test_every_property_is_held_out_whole_and_alone_however_many_there_are(sizes):
    """A property's sales are near copies, so any that stayed in would flatter the fit."""
    random, parcel = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    x = random.normal(size=(len(sizes), 3))[parcel] + random.normal(0, 0.01, (len(parcel), 3))
    y, weight = 50 + x[:, 0] + random.normal(size=len(sizes))[parcel], random.integers(1, 4, len(parcel))
    h, errors = np.column_stack([np.ones(len(y)), x]), np.empty(len(y))
    for each in range(len(sizes)):
        root = np.sqrt(weight * (parcel != each))
        errors[parcel == each] = (y - h @ np.linalg.lstsq(h * root[:, None], y * root)[0])[parcel == each]
    table = dict(zip("abc", x.T, strict=True)) | {"price": y, "parcel": parcel, "count": weight}
    card = glr_model.fit(table, target="price", feature_map="linear", group="parcel", weight="count").card
    assert card["held_out"]["mse"] == pytest.approx(np.average(np.square(errors), weights=weight), rel=1e-9)


def test_the_card_counts_levels_whose_only_sale_an_estimate_gives_away():
    frame = small_market()
    assert glr_model.fit(frame, **LINEAR).card["warnings"] == []
    frame.loc[[3, 9], "zip"] = ["10001", "60601"]
    model = glr_model.fit(pd.concat([frame, frame.loc[[3]]]), **LINEAR)
    (warning,) = model.card["warnings"]
    assert (warning["code"], warning["field"], warning["count"]) == ("single_sale_levels", "zip", 2)
    assert model.predict(frame).value[[3, 9]] == pytest.approx(frame.price[[3, 9]])


def test_the_cards_coverage_is_measured_on_errors_that_did_not_set_the_range():
    cards = [glr_model.fit(made_up_sales(100, seed), target="price", feature_map="linear").card for seed in range(20)]
    coverages = [card["held_out"]["coverage"] for card in cards]
    assert len(set(coverages)) > 2
    assert np.mean(coverages) == pytest.approx(0.9, abs=0.02)
