"""Token transfers are set aside by `auto`; cheap sales and real zeros are not."""

import numpy as np
import pandas as pd
import pytest

import glr_model
from tests.support import made_up_sales


def excluded_rows(card):
    return sum(rows["count"] for rows in card["excluded"])


def inspected(target, values):
    return glr_model.inspect({"sqft": np.arange(len(values)) % 50, target: values}, target=target)


def test_token_transfers_change_nothing_and_are_counted():
    real = pd.DataFrame(made_up_sales(100))
    tokens = pd.DataFrame(made_up_sales(150, seed=1)).assign(price=[0, 10, 1] * 50, zip="99999")
    both = pd.concat([real, tokens])
    clean, model = (glr_model.fit(table, target="price") for table in (real, both))
    assert model.predict(real).value == pytest.approx(clean.predict(real).value, rel=1e-9)
    assert (model.card["target_transform"], model.card["n_rows"]) == ("log", 100)
    assert model.card["price_floor"] == pytest.approx(real.price.median() / 100, rel=0.05)
    for fitted in (model, clean):
        evaluation = fitted.evaluate(both)
        assert (evaluation["metrics"]["n"], evaluation["excluded"][0]["rows"][:2]) == (100, [100, 101])
        assert excluded_rows(evaluation) == 150
    named = glr_model.fit(both, target="price", feature_map="linear").card
    assert (named["n_rows"], named["price_floor"]) == (250, None)


MARKET = np.random.default_rng(0).lognormal(12, 0.6, 600)
DOWN_TO_ZERO = np.maximum(np.random.default_rng(0).normal(1, 1, 600), 0)


@pytest.mark.parametrize(
    ("target", "values", "count"),
    [
        ("SALE PRICE", [*MARKET, *[0] * 300], 300),
        ("price", [*MARKET / 1000, *[0, 0.01] * 100], 200),
        ("y", [*MARKET, *[1, 10, 100] * 100], 300),
        ("price", [*MARKET, np.median(MARKET) / 30, -1], 1),
        ("price", DOWN_TO_ZERO * 100, 0),
        ("rainfall", DOWN_TO_ZERO * 1e5, 0),
        ("bedrooms", [0, 1, 2, 3] * 50, 0),
        ("price change", MARKET - 150_000, 0),
        ("price", np.geomspace(10, 1e7, 600), 0),
    ],
)
def test_only_plain_tokens_are_excluded(target, values, count):
    assert excluded_rows(inspected(target, values)) == count


@pytest.mark.parametrize(
    ("market", "target"),
    {
        "king_county": "price",
        "ames": "SalePrice",
        "california": "median_house_value",
        "lucas_county": "price",
        "singapore": "resale_price",
        "saratoga": "price",
    }.items(),
)
def test_real_markets_have_a_floor_and_no_sale_under_it(data_dir, market, target):
    prices = pd.read_csv(data_dir / "markets" / f"{market}.csv", usecols=[target])[target]
    assert 0 < inspected(target, prices)["price_floor"] < prices.min()


@pytest.mark.parametrize("count", [4, 8, 11])
def test_one_price_in_the_wrong_unit_does_not_put_the_others_under_the_floor(count):
    assert excluded_rows(inspected("price", [*np.linspace(200, 400, count - 1), 2_500_000])) == 0
