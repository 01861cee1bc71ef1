"""How sure an estimate says it is, and how that changes as a model ages."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from scipy import stats

import glr_model
from tests.support import codes, made_up_sales

HOUSE = {"sqft": 1850, "beds": 3, "zip": "02139"}


def uneven_market(count, seed):
    """Small houses' prices are much less certain than large ones'."""
    random = np.random.default_rng(seed)
    size = random.uniform(0, 1, count)
    noise = 0.25 - 0.2 * size
    return {"size": size, "price": np.exp(12 + 2 * size + random.normal(0, noise))}, noise


def test_confidence_is_that_of_the_true_noise_and_holds_in_each_fifth():
    model = glr_model.fit(uneven_market(8000, 0)[0], target="price", feature_map="linear", target_transform="log")
    sales, noise = uneven_market(20_000, 1)
    answer = model.predict(sales, confidence=True).columns()
    fsd, chance, value = (np.array(answer[name]) for name in ("fsd", "within_10", "value"))
    assert np.median(np.abs(fsd / noise - 1)) < 0.05
    assert (
        np.median(np.abs(chance - (stats.norm.cdf(-np.log(0.9) / noise) - stats.norm.cdf(-np.log(1.1) / noise)))) < 0.02
    )
    close = np.abs(value - sales["price"]) <= 0.1 * sales["price"]
    for fifth in np.array_split(np.argsort(chance), 5):
        assert close[fifth].mean() == pytest.approx(chance[fifth].mean(), abs=0.03)


def test_confidence_on_a_plain_target_is_relative_to_the_estimate():
    random = np.random.default_rng(0)
    size = random.uniform(1, 5, 5000)
    model = glr_model.fit(
        {"size": size, "price": 100 * size + random.normal(0, 15, 5000)}, target="price", feature_map="linear"
    )
    (answer,) = model.predict([{"size": 3}], confidence=True)
    assert answer["fsd"] == pytest.approx(15 / 300, rel=0.1)
    assert answer["within_10"] == pytest.approx(np.diff(stats.norm.cdf([300 / 1.1, 300 / 0.9], 300, 15))[0], abs=0.03)


def test_a_model_of_very_few_sales_claims_no_confidence():
    model = glr_model.fit(made_up_sales(6), target="price", features=["sqft"], feature_map="linear")
    (answer,) = model.predict([HOUSE], confidence=True)
    assert (answer["fsd"], answer["within_10"]) == (None, None)


def test_three_months_past_the_sales_widen_the_range_and_only_later_dates_warn():
    sales = made_up_sales()
    model, newest = glr_model.fit(sales, target="price"), date.fromisoformat(max(sales["date"]))
    rows = [HOUSE | {"date": str(newest + timedelta(days))} for days in (0, 30, 90, 100)]
    answer = model.predict(rows, confidence=True)
    assert [codes(each.get("warnings", [])) for each in answer] == [[], [], [], ["out_of_range"]]
    assert (np.diff(answer.high / answer.low) > 0).all()
    assert (np.diff([each["fsd"] for each in answer]) > 0).all()
    assert answer.reply()["age_days"] == model.evaluate(sales)["age_days"] == (datetime.now(UTC).date() - newest).days
    assert model.card["period"] == {"first": min(sales["date"]), "last": str(newest)}
    textbook = glr_model.fit(sales, target="price", feature_map="linear")
    assert codes(textbook.predict(rows)[1]["warnings"]) == ["out_of_range"]


def test_a_few_wild_misses_do_not_lower_the_chance_of_a_close_estimate():
    """Errors average alike at both ends, but those of small houses are mostly tiny and sometimes wild."""
    random = np.random.default_rng(0)
    size = random.uniform(0, 1, 30_000)
    noise = np.where(size > 0.5, 0.13, np.where(random.uniform(size=len(size)) < 0.15, 0.5, 0.065))
    sales = {"size": size, "price": np.exp(12 + 2 * size + random.normal(0, noise))}
    model = glr_model.fit(sales, target="price", feature_map="linear", target_transform="log")
    small, large = model.predict([{"size": 0.25}, {"size": 0.75}], confidence=True)
    assert small["within_10"] > large["within_10"] + 0.1
