import numpy as np
import pytest

from tests.support import made_up_sales
from tests.tables.helpers import prepared, reasons_of, types_of

SALES = made_up_sales(300)
PRICE, SQFT = np.array(SALES["price"]), np.array(SALES["sqft"])
NOISE = np.random.default_rng(1).normal(size=300)
ASKING = (PRICE * np.exp(0.03 * NOISE)).round(-3)


def suspects(training):
    return [warning["columns"] for warning in training.warnings if warning["code"] == "possible_leak"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("price_per_sqft", (PRICE / SQFT).round()),
        ("PPSF", np.where(NOISE > 0, PRICE / SQFT, np.nan)),
        ("$/m2", np.where(NOISE > 1.3, 900, PRICE / SQFT * 10.764).round(-1)),
        ("sqft per dollar", SQFT / PRICE),
        ("price_k", (PRICE / 1000).round()),
        ("Price (millions)", (PRICE / 1e6).round(1)),
        ("amount_eur", np.where(NOISE > 2, 0, PRICE * 0.92)),
        ("log_price", np.log(PRICE).round(4)),
        ("price_band", np.where(PRICE > 400_000, "dear", "cheap")),
        ("sale_to_list_ratio", (PRICE / ASKING).round(3)),
        ("over_asking", PRICE - ASKING),
    ],
)
def test_a_column_made_from_the_price_is_left_out(name, values):
    training = prepared(SALES | {"list_price": ASKING, name: values})
    assert list(reasons_of(training)) == [name]
    assert "gives the target away" in reasons_of(training)[name]
    assert not suspects(training)


@pytest.mark.parametrize("name", ["assessed_value", "list_price", "price_last_year", "tax"])
def test_a_strong_predictor_stays(name):
    training = prepared(SALES | {name: 0.8 * PRICE * np.exp(0.01 * NOISE)})
    assert not training.ignored and not training.warnings


def test_where_names_do_not_tell_the_columns_stay_with_a_warning():
    training = prepared(SALES | {"v7": PRICE / SQFT})
    assert not training.ignored and suspects(training) == [["sqft", "v7"]]


def test_floor_area_stays_even_when_it_is_the_whole_story():
    training = prepared(SALES | {"price": 0.15 * SQFT})
    assert not training.ignored and suspects(training) == [["sqft"]]


def test_the_last_feature_and_named_ones_stay():
    assert list(types_of(prepared({"price_k": PRICE / 1000, "price": PRICE}))) == ["price_k"]
    training = prepared(SALES | {"ppsf": PRICE / SQFT}, features=["sqft", "ppsf"])
    assert list(types_of(training)) == ["sqft", "ppsf"] and suspects(training) == [["sqft", "ppsf"]]


def test_a_rate_whose_area_is_absent_is_still_suspect():
    assert suspects(prepared(SALES | {"price per sqft": PRICE / SQFT}, ignore=["sqft"])) == [["price per sqft"]]


def test_one_leak_among_hundreds_of_columns():
    noise = {f"v{index}": values for index, values in enumerate(np.random.default_rng(2).lognormal(size=(300, 300)))}
    training = prepared(noise | SALES | {"ppsf": (PRICE / SQFT).round()})
    assert list(reasons_of(training)) == ["ppsf"] and not training.warnings
