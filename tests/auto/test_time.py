"""The price index, a house's history, and its earlier sale."""

import numpy as np
import pytest

import glr_model
from tests.auto.towns import FIRST_DAY, county, log_error, market, only
from tests.support import made_up_sales

FEATURES = ("sqft", "above", "grade", "garage", "zip", "side", "lat", "long")
HOUSE = {"zip": "98013", "sqft": 1500}


def true_index(periods, west):
    middles = (np.array(periods, dtype="datetime64[D]") - FIRST_DAY).astype(float) + 14.5
    return 100 * np.exp(market(middles, west) - market(middles[-1], west))


def test_the_index_follows_the_market_and_each_side_of_it(county_model):
    index = county_model.index(by="side")
    assert (len(index["periods"]), index["periods"][0], index["index"][-1]) == (48, "2020-01-01", 100)
    for series, west in ((index, 0.4), (index["groups"]["west"], 1), (index["groups"]["east"], 0)):
        truth = true_index(index["periods"], west)
        assert log_error(series["index"], truth) < 0.012
        assert np.mean((series["low"] <= truth + 1e-9) & (truth - 1e-9 <= series["high"])) > 0.75


def test_few_sales_are_indexed_by_quarter():
    assert glr_model.fit(made_up_sales(80), target="price").index()["periods"][:2] == ["2024-01-01", "2024-04-01"]


def test_an_index_needs_dates_and_a_category_that_is_there(county_model):
    with pytest.raises(glr_model.InvalidOption, match="Did you mean 'side'"):
        county_model.index(by="sides")
    with pytest.raises(glr_model.InvalidOption, match="Refit"):
        glr_model.fit(made_up_sales(80), target="price", feature_map="linear").predict(made_up_sales(1), history=True)


def test_a_history_is_the_value_as_of_each_period(county_model):
    history = county_model.predict([HOUSE], history=True)[0]["history"]
    assert [past["date"] for past in history] == county_model.index()["periods"]
    for past in history[1::15]:
        then = county_model.predict([HOUSE], as_of=past["date"])[0]
        assert [past[key] for key in ("value", "low", "high")] == pytest.approx(
            [then["value"], then["low"], then["high"]]
        )


def resold(count, seed, lasting):
    """Houses with a quality that no column shows, each sold in 2020 and in 2023."""
    random = np.random.default_rng(seed)
    sqft, hidden = random.uniform(800, 3000, count).round(), random.normal(0, 0.12 * lasting**0.5, count)
    sales = []
    for first_day in (0, 1100):
        day, luck = first_day + random.integers(0, 300, count), random.normal(0, 0.12 * (1 - lasting) ** 0.5, count)
        price = (200 * sqft * np.exp(hidden + luck + 1.5e-4 * day)).round()
        sales.append({"sqft": sqft, "date": (FIRST_DAY + day).astype(str), "price": price})
    return sales[0], sales[1], {"last_sale_price": sales[0]["price"], "last_sale_date": sales[0]["date"]}


@pytest.mark.parametrize("lasting", [0.0, 0.8])
@pytest.mark.parametrize("told_by", ["rows", "columns"])
def test_how_much_of_an_earlier_sale_lasts_is_learned(told_by, lasting):
    first, second, earlier = resold(500, 0, lasting)
    table, options = second | earlier, {}
    if told_by == "rows":
        table = {name: np.r_[first[name], second[name]] for name in first} | {"home": np.tile(np.arange(500), 2)}
        options = {"group": "home"}
    model, (_, new, earlier) = glr_model.fit(table, target="price", **options), resold(3000, 1, lasting)
    answer = model.predict(new | earlier)
    # Of two normal variables with this correlation, the best guess of one from the other.
    assert log_error(answer.value, new["price"]) == pytest.approx(0.12 * np.sqrt(1 - lasting**2), rel=0.1)
    assert 0.86 < np.mean((answer.low <= new["price"]) & (new["price"] <= answer.high)) < 0.95


def test_with_no_resales_to_learn_from_about_half_lasts_and_none_of_a_token_price(county_model):
    house = {name: values[0].item() for name, values in only(county(1, 5)[0], *FEATURES).items()}
    then, now = (county_model.predict([house], as_of=date).value[0] for date in ("2020-06-01", "2023-12-31"))
    rows = [house | {"last_sale_price": price, "last_sale_date": "2020-06-01"} for price in (1.15 * then, 100)]
    dear, token = county_model.predict(rows, explain=True)
    assert dear["value"] / now == pytest.approx(1.075, abs=0.02)
    assert dear["contributions"]["last_sale"] > 0
    assert dear["baseline"] + sum(dear["contributions"].values()) == pytest.approx(dear["value"])
    assert token["value"] == pytest.approx(now, rel=1e-3)


def test_flips_teach_nothing_of_a_house_that_was_kept_for_years():
    random = np.random.default_rng(0)
    sqft, day = random.uniform(800, 3000, 400).round(), random.integers(200, 365, 400)
    luck = random.normal(0, 0.1, 400)
    # The cheaper it was bought, the more was spent on it.
    flips = {"last_sale_price": 200 * sqft * np.exp(-2 * luck), "last_sale_date": (FIRST_DAY + day - 150).astype(str)}
    sales = {"sqft": sqft, "date": (FIRST_DAY + day).astype(str), "price": 200 * sqft * np.exp(luck)}
    model = glr_model.fit(sales | flips, target="price")
    for date in ("2017-01-01", None):
        rows = [{"sqft": 2000, "last_sale_price": price, "last_sale_date": date} for price in (300_000, 450_000)]
        cheap, dear = model.predict(rows).value
        assert dear > 1.02 * cheap


@pytest.mark.parametrize("options", [{}, {"as_of": "2022-01-01"}])
def test_an_evaluation_passes_over_a_sale_that_is_given_as_its_own_last_one(county_model, options):
    sales = county(200, 6)[0]
    register = sales | {"last_sale_price": sales["price"], "last_sale_date": sales["date"]}
    assert county_model.evaluate(register, **options)["metrics"] == county_model.evaluate(sales, **options)["metrics"]
