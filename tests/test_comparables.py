"""Comparable sales, against a brute-force search and the rules of an appraiser."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import haversine_distances

import glr_model
from glr_model.errors import InvalidOption
from glr_model.pricing.boxes import cheapest, deal
from tests.support import as_rows, made_up_sales


def town(count, seed):
    sales, random = made_up_sales(count, seed), np.random.default_rng(seed)
    north, east = random.uniform(0, 0.1, (2, count))
    prices = (sales["price"] * np.exp(3 * north)).round(-2)
    ids = [f"{seed}{each:05}" for each in range(count)]
    return as_rows(
        sales | {"lat": (47 + north).tolist(), "long": (east - 122).tolist(), "price": prices.tolist(), "parcel": ids}
    )


SALES = town(3000, seed=0)
SALES += [SALES[5] | {"date": "2025-11-30", "price": SALES[5]["price"] * 1.03}]
HOUSES = [house | {"date": "2025-06-01"} for house in town(60, seed=1)]


@pytest.fixture(scope="module")
def model():
    fitted = glr_model.fit(
        SALES, target="price", group="parcel", comparables=True, feature_map="quadratic", target_transform="log"
    )
    return glr_model.Model.from_bytes(fitted.to_bytes())


def comparables(model, house, count=5, **options):
    return model.predict([house], comparables=count, **options)[0]["comparables"]


def metres(house, sales):
    places = np.radians([[each["lat"], each["long"]] for each in (house, *sales)])
    return 6_371_009 * haversine_distances(places[:1], places[1:])[0]


def test_they_are_near_alike_and_sold_before_the_valuation_date(model):
    for house, answer in zip(HOUSES, model.predict(HOUSES, comparables=5), strict=True):
        found = answer["comparables"]
        sales = [SALES[each["row"]] for each in found]
        assert [(each["id"], each["date"], each["price"]) for each in found] == [
            (sale["parcel"], sale["date"], sale["price"]) for sale in sales
        ]
        assert [each["metres"] for each in found] == pytest.approx(metres(house, sales))
        assert len(found) == 5
        assert max(each["metres"] for each in found) <= 1610
        assert max(abs(sale["sqft"] / house["sqft"] - 1) for sale in sales) <= 0.25
        assert max(sale["date"] for sale in sales) <= house["date"]


def test_adjustments_take_the_price_to_the_house_feature_by_feature(model):
    house = HOUSES[0]
    for each in comparables(model, house, 20):
        ours, theirs = model.predict([house, each["features"]]).value
        assert each["adjusted_price"] == pytest.approx(each["price"] * ours / theirs)
        assert sum(each["adjustments"].values()) == pytest.approx(each["adjusted_price"] - each["price"])
        assert np.sign(each["adjustments"]["sqft"]) == np.sign(house["sqft"] - each["features"]["sqft"])
        assert (each["adjustments"]["zip"] == 0) == (each["features"]["zip"] == house["zip"])


def test_radius_and_months_leave_exactly_the_sales_within_them(model):
    house = HOUSES[1]
    recent = np.array(["2024-12-01" <= sale["date"] <= house["date"] for sale in SALES])
    expected = np.flatnonzero(recent & (metres(house, SALES) <= 1500))
    assert 5 < len(expected) < 100
    assert sorted(each["row"] for each in comparables(model, house, 100, radius=1500, months=6)) == expected.tolist()
    assert comparables(model, house | {"date": "2020-01-01"}) == []


def test_a_house_is_not_its_own_comparable(model):
    house = SALES[7] | {"date": "2025-12-01"}
    rebuilt, nameless = house | {"beds": house["beds"] + 1}, house | {"parcel": None}
    for asked in (house, rebuilt, rebuilt | {"parcel": 7}, nameless):
        assert 7 not in [each["row"] for each in comparables(model, asked, 30)]
    assert 7 in [each["row"] for each in comparables(model, house | {"parcel": "next door"})]


def test_a_property_is_offered_once_by_its_latest_sale(model):
    for date, row in (("2025-11-29", 5), ("2025-11-30", 3000)):
        found = comparables(model, SALES[5] | {"parcel": "next door", "date": date}, 30)
        assert [each["row"] for each in found if each["id"] == SALES[5]["parcel"]] == [row]


def test_what_is_unknown_neither_chooses_nor_adjusts(model):
    found = comparables(model, HOUSES[2] | {"sqft": None, "zip": None}, 20)
    assert np.ptp([each["features"]["sqft"] for each in found]) > 1000
    assert {each["adjustments"].get(name, 0) for each in found for name in ("sqft", "zip")} == {0}
    assert {each["metres"] for each in comparables(model, HOUSES[2] | {"lat": None})} == {None}


def test_bad_rows_and_options_are_refused_alone(model):
    bad, good = model.predict([HOUSES[0] | {"sqft": "big"}, HOUSES[1]], comparables=2, partial=True)
    assert ("comparables" in bad, good["comparables"]) == (False, comparables(model, HOUSES[1], 2))
    with pytest.raises(InvalidOption, match="'comparables'"):
        model.predict(HOUSES, radius=500)
    placeless = glr_model.fit(made_up_sales(50), target="price", feature_map="linear", comparables=True)
    with pytest.raises(InvalidOption, match="no coordinates"):
        placeless.predict(made_up_sales(1), comparables=1, radius=500)


@pytest.mark.parametrize("count", [1, 7, 33, 5001])
def test_the_search_of_boxes_finds_what_brute_force_does(count):
    random = np.random.default_rng(count)
    points = random.integers(0, 12, (3, count)).astype(float)
    boxes = deal(points)
    for point in random.uniform(-2, 14, (20, 3, 1)).round():
        costs = np.where(points[0] % 3 == 0, np.inf, np.square(points - point).sum(axis=0))
        closest = np.clip(point, points[:, boxes].min(axis=2), points[:, boxes].max(axis=2))
        found, _ = cheapest(boxes, np.square(closest - point).sum(axis=0), costs[boxes].__getitem__, 9)
        assert found.tolist() == [at for at in np.argsort(costs, kind="stable")[:9] if np.isfinite(costs[at])]


def test_under_auto_suspects_are_never_offered_and_adjustments_follow_what_is_known():
    sales = [sale | {"beds": None} if row % 40 == 0 else sale for row, sale in enumerate(SALES[:500])]
    sales[9] = sales[9] | {"price": sales[9]["price"] / 3}
    model = glr_model.fit(sales, target="price", comparables=True)
    assert 9 in model.card["suspects"]["rows"]
    house = SALES[9] | {"parcel": "next door", "date": "2025-11-01"}
    resold = house | {"last_sale_price": 9e5, "last_sale_date": "2024-02-01"}
    for asked in (house, resold, {name: house[name] for name in ("sqft", "zip", "date")}):
        (answer,) = model.predict([asked], comparables=60)
        assert 9 not in [each["row"] for each in answer["comparables"]]
        alike = [
            {name: value for name, value in each["features"].items() if name in asked} for each in answer["comparables"]
        ]
        for each, value in zip(answer["comparables"], model.predict(alike).value, strict=True):
            assert each["adjusted_price"] == pytest.approx(each["price"] * answer["value"] / value)
            assert set(each["adjustments"]) <= {*asked, "location", "last_sale"}
