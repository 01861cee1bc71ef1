"""Contributions, importance and comparable sales."""

import json
import re

import numpy as np
import pytest

import glr_model
from glr_model.errors import InvalidOption
from tests.support import as_rows, made_up_sales, weights_of

HOUSE = {"sqft": 1850, "beds": 3, "zip": "02139", "date": "2024-06-01"}


@pytest.mark.parametrize("estimate", ["median", "mean"])
@pytest.mark.parametrize(
    "options",
    [{}, {"feature_map": "spline"}, {"feature_map": {"kind": "projections", "count": 20}, "target_transform": "log"}],
)
def test_contributions_add_up_to_the_estimate(options, estimate):
    model = glr_model.fit(made_up_sales(), target="price", **options)
    rows = [HOUSE, HOUSE | {"zip": "99999", "sqft": None}, HOUSE | {"sqft": 4500}]
    for answer in model.predict(rows, explain=True, estimate=estimate):
        assert set(answer["contributions"]) == set(HOUSE)
        assert answer["baseline"] + sum(answer["contributions"].values()) == pytest.approx(answer["value"], rel=1e-12)


def test_under_a_linear_map_a_contribution_is_the_weight_times_the_distance_from_average():
    sales = made_up_sales()
    model = glr_model.fit(sales, target="price", feature_map="linear")
    weights, (answer,) = weights_of(model), model.predict([HOUSE], explain=True)
    assert answer["baseline"] == pytest.approx(np.mean(sales["price"]))
    assert answer["contributions"]["sqft"] == pytest.approx(weights["sqft"] * (1850 - np.mean(sales["sqft"])))
    assert answer["contributions"]["zip"] == pytest.approx(weights["zip=02139"])


def test_an_interaction_is_split_equally():
    a, b, c = (axis.ravel() for axis in np.meshgrid(*[[-2.0, -1, 0, 1, 2]] * 3))
    feature_map = {"kind": "polynomial", "degree": 2, "interactions": True}
    model = glr_model.fit({"a": a, "b": b, "c": c, "y": 10 + a * c + b}, target="y", feature_map=feature_map)
    (answer,) = model.predict([{"a": 2, "b": 0.5, "c": 1.5}], explain=True)
    assert answer["contributions"] == pytest.approx({"a": 1.5, "b": 0.5, "c": 1.5})


def test_coordinates_count_together_as_location_and_importance_is_ranked():
    random = np.random.default_rng(0)
    lat, long, sqft = random.uniform(47, 48, 300), random.uniform(-123, -122, 300), random.uniform(0, 1, 300)
    table = {"lat": lat, "long": long, "sqft": sqft, "price": 900 + 30 * lat + 40 * long + 4000 + 100 * sqft}
    importance = glr_model.fit(table, target="price", feature_map="linear").card["importance"]
    assert list(importance) == ["sqft", "location"]
    assert importance["sqft"] == pytest.approx(2 / 3, abs=0.03)


def test_comparables_are_the_nearest_sales_with_their_prices_adjusted():
    sales = as_rows(made_up_sales())
    sales[2]["price"], sales[17]["date"] = None, "2025-11-01"
    model = glr_model.fit(sales, target="price", feature_map="linear", comparables=True)
    (answer,) = model.predict([sales[17]], comparables=4)
    itself, *others = answer["comparables"]
    features = {name: sales[17][name] for name in HOUSE}
    price = sales[17]["price"]
    assert itself == {
        "row": 17,
        "id": None,
        "date": features["date"],
        "metres": None,
        "adjustments": pytest.approx(dict.fromkeys(HOUSE, 0), abs=1e-6),
        "features": features,
        "price": price,
        "adjusted_price": pytest.approx(price),
        "distance": 0,
    }
    assert [other["distance"] for other in others] == sorted(other["distance"] for other in others)
    for other in others:
        assert (other["features"]["zip"], other["price"]) == (features["zip"], sales[other["row"]]["price"])
        change = answer["value"] - model.predict([other["features"]]).value[0]
        assert other["adjusted_price"] == pytest.approx(other["price"] + change)


def test_comparables_equal_a_brute_force_search_of_many_sales():
    random = np.random.default_rng(0)
    sqft, asked = random.uniform(500, 4000, 20_000), random.uniform(500, 4000, 40)
    table = {"sqft": sqft, "price": sqft * 100 + random.normal(0, 9000, 20_000)}
    model = glr_model.fit(table, target="price", feature_map="linear", comparables=True)
    found = [[sale["row"] for sale in each["comparables"]] for each in model.predict({"sqft": asked}, comparables=5)]
    assert found == np.abs(asked[:, None] - sqft).argsort(axis=1)[:, :5].tolist()


@pytest.mark.parametrize("feature_map", ["auto", "spline"])
def test_without_comparables_no_single_sale_is_shown(feature_map):
    sales = made_up_sales()
    sales["sqft"][0], sales["price"][0] = 7654, 4_321_987
    model = glr_model.fit(sales, target="price", feature_map=feature_map)
    answers = model.predict([HOUSE | {"sqft": 9000}, HOUSE | {"sqft": 1e9}], explain=True, partial=True)
    shown = json.dumps([model.card, model.row_schema(), model.weights(), answers.reply()])
    numbers = {token.removesuffix(".0") for token in re.findall(r"[0-9.]+", shown)}
    assert not numbers & {"7654", "7654000", "4321987"}
    with pytest.raises(InvalidOption, match="comparables"):
        model.predict([HOUSE], comparables=3)


@pytest.mark.parametrize("x", [-900, 3.0000001, 900])
def test_contributions_add_up_however_near_or_far_a_log_estimate_is_from_the_baseline(x):
    table = {"x": np.arange(1.0, 6), "y": np.exp(np.arange(1.0, 6))}
    model = glr_model.fit(table, target="y", feature_map="linear", target_transform="log")
    (found,) = model.predict([{"x": x}], explain=True)
    assert found["baseline"] == pytest.approx(np.exp(3))
    assert found["contributions"]["x"] == pytest.approx(found["value"] - found["baseline"])


def groups_of(table, **options):
    model = glr_model.fit(table, target="price", feature_map="linear", **options)
    (answer,) = model.predict({name: values[:1] for name, values in table.items()}, explain=True)
    sizes = [abs(reason["amount"]) for reason in answer["reasons"]]
    assert sizes == sorted(sizes, reverse=True)
    assert sorted(name for reason in answer["reasons"] for name in reason["features"]) == sorted(
        answer["contributions"]
    )
    for reason in answer["reasons"]:
        assert reason["amount"] == pytest.approx(sum(answer["contributions"][name] for name in reason["features"]))
    return {reason["name"]: set(reason["features"]) for reason in answer["reasons"]}


def test_reasons_gather_what_says_where_and_what_says_how_big():
    random = np.random.default_rng(0)
    north, east, pool = random.uniform(0, 1, (3, 400))
    table = made_up_sales() | {
        "lat": 47 + north,
        "long": east - 122,
        "pool": pool,
        "lot_sqft": random.uniform(1, 9, 400),
    }
    table["q7"] = [f"part {int(2 * a)}{int(2 * b)}" for a, b in zip(north, east, strict=True)]
    table["area"] = (3 * north).astype(int) + np.sqrt(2) * (east > 0.5)
    table["q8"] = table["sqft"] + random.normal(0, 300, 400)
    assert groups_of(table) == {
        "Location": {"location", "zip", "q7", "area"},
        "Size": {"sqft", "beds", "q8"},
        "Land": {"lot_sqft"},
        "Market at the date": {"date"},
        "pool": {"pool"},
    }


def test_reasons_are_learned_where_names_say_nothing():
    a, b, c, noise = np.random.default_rng(0).normal(0, [[3], [1], [1], [0.1]], (4, 500))
    table = {"a": a, "b": b, "both": a + b + noise, "c": c, "price": 100 + 5 * a + b + c + noise[::-1]}
    assert groups_of(table) == {"a and related": {"a", "b", "both"}, "c": {"c"}}


def test_many_features_give_few_reasons():
    values = np.random.default_rng(0).normal(size=(30, 200))
    groups = groups_of({f"f{at}": each for at, each in enumerate(values)} | {"price": 99 + values.sum(axis=0)})
    assert (len(groups), len(groups["Other features"])) == (8, 23)


def test_a_column_named_location_is_not_the_coordinates():
    random = np.random.default_rng(0)
    lat, long, corner = 47 + random.random(200), random.random(200) - 122, random.random(200) < 0.5
    table = {
        "lat": lat,
        "long": long,
        "location": np.where(corner, "corner", "inside"),
        "price": 9e4 * lat + 5e3 * corner,
    }
    model = glr_model.fit(table, target="price", feature_map="linear")
    parts = model.predict([{"lat": 47.9, "long": -121.5, "location": "corner"}], explain=True)[0]["contributions"]
    assert parts["location"] == pytest.approx(5e3 * (1 - corner.mean()))
    assert parts["location (coordinates)"] == pytest.approx(9e4 * (47.9 - lat.mean()))
