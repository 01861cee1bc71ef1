"""What must not change the model."""

import numpy as np
import pytest

import glr_model
from tests.support import made_up_sales


@pytest.fixture(scope="module")
def sales():
    return {name: np.array(values) for name, values in made_up_sales(160).items()}


@pytest.fixture(scope="module")
def model(sales):
    return glr_model.fit(sales, target="price")


def assert_same(first, second):
    np.testing.assert_allclose([first.value, first.high], [second.value, second.high], rtol=1e-9)


def test_units_change_nothing(sales, model):
    metric = sales | {"sqft": sales["sqft"] * 0.09290304, "beds": sales["beds"] + 1000}
    assert_same(glr_model.fit(metric, target="price").predict(metric), model.predict(sales))


def test_the_currency_changes_nothing(sales, model):
    thousands = glr_model.fit(sales | {"price": sales["price"] / 1000}, target="price")
    np.testing.assert_allclose(1000 * thousands.predict(sales).value, model.predict(sales).value, rtol=1e-9)


def test_the_order_of_columns_and_the_number_of_threads_change_nothing(sales, model, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    reordered = glr_model.fit(dict(reversed(sales.items())), target="price")
    assert_same(reordered.predict(sales), model.predict(sales))


def test_nor_does_the_order_of_columns_where_sales_differ_only_in_their_levels():
    random = np.random.default_rng(0)
    size, town, floor = random.integers(3, size=600), random.integers(8, size=600), random.integers(5, size=600)
    price = (3 + size + 0.3 * town + 0.1 * floor + random.normal(0, 0.3, 600)).round() * 1e5
    table = {"size": size * 30 + 60, "town": np.array([*"abcdefgh"])[town], "floor": np.array([*"vwxyz"])[floor]}
    table |= {"price": price}
    first, second = (glr_model.fit(each, target="price") for each in (table, dict(reversed(table.items()))))
    assert_same(second.predict(table), first.predict(table))


def test_every_row_twice_is_no_more_evidence_than_once(sales, model):
    twice = glr_model.fit({name: np.tile(values, 2) for name, values in sales.items()}, target="price")
    assert_same(twice.predict(sales), model.predict(sales))
    assert twice.card["held_out"]["rmsle"] == pytest.approx(model.card["held_out"]["rmsle"])


def test_a_weight_is_that_many_copies(sales, model):
    copies = np.arange(160) % 3 + 1
    weighted = glr_model.fit(sales | {"copies": copies}, target="price", weight="copies").predict(sales)
    rows = {name: np.repeat(values, copies) for name, values in sales.items()}
    repeated = glr_model.fit(rows, target="price", keep_all=True)
    assert_same(weighted, repeated.predict(sales))
    assert not np.allclose(weighted.value, model.predict(sales).value, rtol=1e-4)


def test_repeat_sales_of_a_property_are_held_out_together():
    random = np.random.default_rng(0)
    home = np.repeat(np.arange(45), 3)
    columns = dict(zip("abcd", random.normal(size=(4, 45))[:, home], strict=True))
    price = np.exp(random.normal(5, 0.3, 45)[home] + random.normal(0, 0.01, len(home)))
    model = glr_model.fit(columns | {"home": home, "price": price}, target="price", group="home")
    # The features say nothing of a new property, however well they identify an old one.
    assert model.card["held_out"]["rmsle"] > 0.9 * np.std(np.log(price))


def test_rounding_has_no_say_where_weights_outnumber_sales():
    random = np.random.default_rng(8)
    table = {name: np.array(values) for name, values in made_up_sales(28, seed=8).items()}
    table |= {"lat": 47 + random.random(28), "long": -122 + random.random(28)}
    table |= {"style": random.choice([*"abcd"], 28), "age": random.integers(0, 90, 28)}
    few = {name: values[:8] for name, values in table.items()}
    first, second = (glr_model.fit(each, target="price") for each in (few, dict(reversed(few.items()))))
    np.testing.assert_allclose(second.predict(table).value, first.predict(table).value, rtol=1e-9)
