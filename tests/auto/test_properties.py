"""What must hold of `auto`, beyond its accuracy."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import cross_val_predict

import glr_model
from tests.auto.towns import county, log_error, only, some
from tests.support import codes, made_up_sales
from tests.tables.registers import CASES


def moves(model, houses, name, step):
    return np.log(model.predict(houses | {name: houses[name] + step}).value / model.predict(houses).value)


@pytest.mark.parametrize("left_out", [(), ("above", "grade", "garage"), ("lat", "long", "above", "garage")])
def test_no_combination_of_probes_gives_a_sale_away(county_model, county_sales, left_out):
    sold = some(only(county_sales, *county_sales.keys() - left_out), slice(700))
    errors = np.log(sold["price"] / county_model.predict(sold).value)
    sizes = {"lat": 0.01, "long": 0.01, "sqft": 400, "above": 400, "grade": 2}
    probes = np.array(
        [
            moves(county_model, sold, name, size * share) + moves(county_model, sold, name, -size * share)
            for name, size in sizes.items()
            if name in sold
            for share in (1e-4, 0.03, 0.3, 1)
        ]
    ).T
    probes /= probes.std(axis=0) + 1e-15
    left = errors - cross_val_predict(RidgeCV(), np.hstack([probes, np.tanh(3 * probes)]), errors)
    assert left.std() > 0.7 * errors.std()
    # The estimate itself does not hand the price back either.
    assert errors.std() > 0.07


def test_nor_does_leaving_features_out_in_many_ways(county_model, county_sales):
    sold, names = some(county_sales, slice(700)), ["sqft", "above", "grade", "garage", "zip", "side"]
    whole = county_model.predict(sold).value
    subsets = [[*known, *place] for known in combinations(names, 4) for place in ([], ["lat", "long"])]
    probes = np.log([county_model.predict(only(sold, "date", *known)).value / whole for known in subsets]).T
    errors = np.log(sold["price"] / whole)
    assert (errors - cross_val_predict(RidgeCV(), probes / probes.std(axis=0), errors)).std() > 0.85 * errors.std()


@pytest.mark.parametrize("count", [300, 4500])
def test_a_direction_that_is_asked_for_holds_exactly_even_against_the_data(count, new_sales):
    model = glr_model.fit(county(count, seed=3)[0], target="price", increasing=["sqft", "Grade"], decreasing=["garage"])
    houses = some(new_sales, slice(500))
    resold = houses | {"last_sale_price": houses["price"] * 1.2, "last_sale_date": np.full(500, "2019-06-01")}
    for rows in (houses, resold):
        for name, step in (("sqft", 1), ("sqft", 300), ("sqft", 30_000), ("grade", 1)):
            assert moves(model, rows, name, step).min() > -1e-12
        assert moves(model, rows, "garage", 150).max() < 1e-12
    assert moves(model, houses, "sqft", 300).mean() > 0.03


def test_a_direction_holds_for_the_mean_where_cheap_houses_scatter_more():
    random = np.random.default_rng(0)
    sqft = random.uniform(1000, 2000, 600)
    price = np.exp(12 + 4e-4 * sqft + random.normal(0, np.where(sqft < 1400, 0.6, 0.05)))
    model = glr_model.fit({"sqft": sqft, "price": price}, target="price", increasing=["sqft"], target_transform="log")
    means = model.predict({"sqft": np.sort(sqft)}, estimate="mean").value
    assert np.diff(np.log(means)).min() > -1e-12
    assert means.sum() == pytest.approx(price.sum(), rel=0.03)


def test_a_number_that_plainly_adds_value_seldom_takes_it_away(county_model, new_sales):
    assert np.mean(moves(county_model, new_sales, "garage", 100) < -0.005) < 0.02


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"increasing": ["sqtf"]}, "Did you mean 'sqft'"),
        ({"increasing": ["zip"]}, "takes features that are numbers"),
        ({"increasing": ["sqft"], "decreasing": ["sqft"]}, "both"),
        ({"increasing": ["sqft"], "feature_map": "linear"}, "for the map 'auto'"),
    ],
)
def test_a_direction_that_cannot_be_kept_is_refused(options, message):
    with pytest.raises(glr_model.InvalidOption, match=message):
        glr_model.fit(made_up_sales(30), target="price", **options)


def test_the_order_of_the_rows_changes_nothing(county_model, county_sales, new_sales):
    shuffled = glr_model.fit(some(county_sales, np.random.default_rng(0).permutation(7000)), target="price")
    for rows in (new_sales, {"sqft": new_sales["sqft"], "zip": new_sales["zip"]}):
        np.testing.assert_allclose(shuffled.predict(rows).numbers, county_model.predict(rows).numbers, rtol=1e-9)


def test_halved_prices_are_suspects_and_do_not_drag_the_house_next_door():
    sales, values = county(4200, seed=4)
    halved = np.arange(0, 4200, 50)
    sales["price"][halved] /= 2
    model = glr_model.fit(sales, target="price")
    assert (
        len(set(model.card["suspects"]["rows"]) & set(halved))
        > 0.9 * len(halved)
        > 0.8 * model.card["suspects"]["count"]
    )
    next_door = some(sales, halved) | {"lat": sales["lat"][halved] + 1e-4}
    assert np.median(model.predict(next_door).value / values[halved]) > 0.98


def test_a_town_with_one_sale_is_priced_by_it_however_many_sales_there_are():
    random = np.random.default_rng(0)
    town = np.r_[random.integers(60, size=8000), 60:160]
    worth, sqft = random.normal(0, 0.4, 160), random.uniform(800, 3000, 8100)
    columns = {"town": np.char.add("t", town.astype(str)), "sqft": sqft}
    model = glr_model.fit(
        columns | {"price": 200 * sqft * np.exp(worth[town] + random.normal(0, 0.1, 8100))}, target="price"
    )
    lonely = model.predict(some(columns, slice(8000, None))).value
    assert log_error(lonely, 200 * sqft[8000:] * np.exp(worth[60:])) < 0.2


def test_two_distant_markets_each_keep_their_own_curves():
    random = np.random.default_rng(0)
    far, built = np.arange(1600) % 2, random.uniform(1900, 2020, 1600)
    value = np.exp(12 + far + np.where(far, 0.3 * np.sin(built / 8), 0.004 * (built - 1960)))
    columns = {
        "built": built,
        "lat": 40 + 7 * far + random.uniform(0, 0.2, 1600),
        "long": random.uniform(-84, -83.7, 1600),
    }
    model = glr_model.fit(columns | {"price": value * random.lognormal(0, 0.1, 1600)}, target="price")
    assert log_error(model.predict(columns).value, value) < 0.035


def test_an_unseen_postcode_goes_by_its_district():
    model = glr_model.fit(CASES / "uk_postcodes.csv", target="price")
    answer = model.predict([{"floor_m2": 100, "postcode": "ZZ1 1ZZ"}, {"floor_m2": 100, "postcode": "zz3 1zz"}])
    assert answer.value == pytest.approx([150_000, 600_000], rel=0.1)


def test_a_parcel_number_gives_a_place_but_is_no_feature():
    model = glr_model.fit(CASES / "parcel_prefix.csv", target="PRICE")
    assert model.card["held_out"]["mdape"] < 0.06
    assert "SSL" not in [feature["name"] for feature in model.card["features"]]
    assert codes(model.predict([{"GBA": 1500}])[0].get("warnings", [])) == []
    assert "leading characters" in {each["name"]: each["reason"] for each in model.card["ignored"]}["SSL"]
    explained = model.predict(CASES / "parcel_prefix.csv", explain=True)[0]
    assert {reason["name"]: reason["features"] for reason in explained["reasons"]}["Location"] == ["SSL"]


@pytest.mark.parametrize("options", [{"ignore": ["ssl"]}, {"features": ["GBA"]}])
def test_a_group_that_the_options_leave_out_gives_no_place(options):
    model = glr_model.fit(CASES / "parcel_prefix.csv", target="PRICE", group="SSL", **options)
    assert list(model.card["importance"]) == ["GBA"]


def test_a_comparison_judges_auto_with_the_places_that_a_fit_would_find():
    def error(**options):
        found = glr_model.compare(CASES / "parcel_prefix.csv", target="PRICE", candidates=["auto"], **options)
        return found["candidates"][0]["held_out_mse"]

    assert error() < 0.5 * error(ignore=["SSL"])


def test_a_row_counter_is_no_place_even_in_a_file_sorted_by_price():
    sales = {name: np.array(values) for name, values in made_up_sales(1500).items()}
    ordered = some(sales, np.argsort(sales["price"])) | {"id": np.arange(100_000, 101_500)}
    assert glr_model.fit(ordered, target="price").card["held_out"]["rmsle"] > 0.07


def test_prices_a_hundred_times_too_high_are_named():
    assert set(glr_model.fit(CASES / "two_zeros.csv", target="price").card["suspects"]["rows"][:2]) == {7, 33}
