"""No one bad cell spoils a model, and columns are known by their values."""

import numpy as np
import pandas as pd
import pytest

import glr_model
from glr_model.data.inference.extremes import extent
from tests.support import codes
from tests.tables.helpers import numbers_of, prepared
from tests.tables.registers import CASES, HOUSE, features, inspected, register, warned

SALES = register()
RANDOM = np.random.default_rng(2)
PLACED = SALES.assign(lat=RANDOM.uniform(48.8, 48.9, 300).round(5), lon=RANDOM.uniform(2.25, 2.42, 300).round(5))


def planted(table, rows, **cells):
    table = table.astype(dict.fromkeys(cells, object))
    for name, value in cells.items():
        table.loc[rows, name] = value
    return table


def linear(table, **options):
    return glr_model.fit(table, target="price", feature_map="linear", **options)


@pytest.mark.parametrize("feature_map", ["auto", "linear"])
def test_a_mistyped_year_is_unknown(feature_map):
    typo, clean = (
        glr_model.fit(CASES / name, target="price", feature_map=feature_map)
        for name in ("date_typo.csv", "date_typo.clean.csv")
    )
    answer = typo.predict([HOUSE])
    assert answer.as_of == "2024-12-29"
    assert answer.value[0] == pytest.approx(clean.predict([HOUSE]).value[0], rel=0.02)
    assert "row 9" in typo.card["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("rows", "day"),
    [
        ([4], "2104-05-01"),
        ([4, 9], "2042-05-01"),
        ([4], "2004-05-01"),
        ([4], "0224-05-01"),
        (range(90), "1900-01-01"),
        (range(90), "1970-01-01"),
        (range(30), "9999-12-31"),
    ],
)
def test_impossible_dates(rows, day):
    table = planted(SALES.astype({"date": str}), list(rows), date=day)
    model = linear(table)
    assert list(warned(model.card).values()) == [list(rows)]
    assert model.predict([HOUSE | {"lot": 5000}]).as_of < "2025"
    assert not model.predict(table).errors


def test_old_sales_and_old_houses_are_possible():
    table = planted(SALES.astype({"date": str}), [0, 1], date=["2019-03-01", "2016-01-01"])
    built = ["1750-01-01", *(f"{1900 + row % 120}-01-01" for row in range(299))]
    card = inspected(table.rename(columns={"date": "売買"}).assign(建築=built))
    assert (card["sale_date"], card["warnings"]) == ("売買", [])


def test_a_longitude_without_its_point():
    card = inspected(CASES / "longitude_no_point.csv")
    assert (features(card)["latitude"], features(card)["longitude"]) == ("latitude", "longitude")
    assert warned(card) == {("impossible_values", "longitude"): [5]}


@pytest.mark.parametrize(
    "cells",
    [{"lat": 2.3, "lon": 48.85}, {"lat": -48.85}, {"lat": 4.885}, {"lat": 0, "lon": 0}, {"lon": 2301}, {"lon": -95.5}],
)
def test_impossible_places(cells):
    table = planted(PLACED, [7], **cells)
    model = linear(table)
    assert warned(model.card) == {("impossible_values", name): [7] for name in cells}
    assert (features(model.card)["lat"], features(model.card)["lon"]) == ("latitude", "longitude")
    assert set(codes(model.predict(table).warnings[7])) == {"missing_value"}
    assert not inspected(table, keep_all=True)["warnings"]


def test_a_remote_town_is_a_place():
    assert not inspected(planted(PLACED, [1, 2, 3, 4], lat=[-20.9, -20.8, -21.0, -21.1], lon=55.5))["warnings"]


@pytest.mark.parametrize(
    ("name", "value", "count"),
    [("sqft", -999, 1), ("sqft", 9999, 1), ("sqft", 0, 1), ("sqft", 0, 30), ("lot", -1, 20), ("lot", 99999, 40)],
)
def test_placeholders_are_unknown_under_auto_alone(name, value, count):
    table = planted(SALES, list(range(count)), **{name: value})
    assert warned(inspected(table)) == {("placeholder_values", name): list(range(count))}
    assert not inspected(table, keep_all=True)["warnings"]
    assert numbers_of(prepared(table), name)[0] == value


def test_zeros_and_nines_that_are_true_stay():
    garage = np.where(SALES.sqft < 1200, 0, (SALES.sqft / 5 + RANDOM.integers(0, 60, 300)).round())
    table = SALES.assign(
        garage=garage,
        basement=RANDOM.integers(300, 900, 300) * (RANDOM.random(300) < 0.5),
        pool=RANDOM.integers(300, 900, 300) * (RANDOM.random(300) < 0.8),
        renovated=RANDOM.integers(1980, 2020, 300) * (RANDOM.random(300) < 0.1),
        floor=RANDOM.integers(-1, 9, 300),
        age=RANDOM.integers(0, 100, 300),
        metres=RANDOM.integers(500, 1000, 300),
    )
    assert not inspected(table)["warnings"]


def test_the_training_file_can_be_scored_but_new_nonsense_cannot():
    table = planted(planted(SALES[:60], [3], sqft=-999, date="someday"), [5], lot="ask agent")
    model = glr_model.Model.from_bytes(glr_model.fit(table, target="price").to_bytes())
    for rows in (table, table.astype({"date": str}).to_dict("records")):
        answer = model.predict(rows)
        assert np.isfinite(answer.value).all() and {3, 5} <= answer.warnings.keys()
    with pytest.raises(glr_model.InvalidRows, match="not a number"):
        model.predict([HOUSE | {"lot": "large"}])


@pytest.mark.parametrize(("stray", "sent"), [(0, 185), (1, 185), (99_999, 21_500)])
def test_one_stray_value_does_not_switch_off_the_warning_for_another_unit(stray, sent):
    model = linear(planted(SALES, [0], sqft=stray))
    answer = model.predict([HOUSE | {"lot": 5000, "sqft": sqft} for sqft in (sent, 900, 2990)])
    assert {row: codes(notices) for row, notices in answer.warnings.items()} == {0: ["out_of_range"]}


@pytest.mark.parametrize("count", [30, 500, 20_001, 30_000])
def test_the_extent_of_a_column(count):
    values = np.random.default_rng(count).uniform(1000, 3000, count)
    assert extent(values) == (values.min(), values.max(), np.median(values), (values.min(), values.max()))
    assert extent(np.r_[1e6, values, 0]).body == (values.min(), values.max())
    assert extent(np.arange(float(count))).body == (0, count - 1)


@pytest.mark.parametrize(("case", "target"), [("unit_price", "總價元"), ("list_equals_sold", "price")])
def test_a_leak_in_most_rows(case, target):
    assert codes(glr_model.inspect(CASES / f"{case}.csv", target=target)["warnings"]) == ["possible_leak"]


def test_east_asian_dates():
    assert glr_model.inspect(CASES / "korea_utf8.csv", target="거래금액(만원)")["sale_date"] == "계약년월"
    training = prepared(CASES / "japan_utf8.csv", "取引価格（総額）")
    assert training.schema.sale_date == "取引時期" and numbers_of(training, "建築年")[:2] == [2007, 2011]
    assert training.schema.numeric[-1].plain(numbers_of(training, "取引時期")[1]) == "2024-04-01"


@pytest.mark.parametrize(
    "spelling",
    ["2024年第{}季度", "2024년 {}분기", "T{} 2024", "{}. Quartal 2024", "{}º trimestre 2024", "{}nd quarter 2024"],
)
def test_quarters(spelling):
    training = prepared({"v": [spelling.format(2), spelling.format(3)], "price": [1, 2]})
    assert numbers_of(training, "v") == [19814, 19905]


def test_the_sale_date_is_among_the_fullest():
    sparse = SALES.date.where(SALES.index < 30) - pd.Timedelta(days=900)
    assert inspected(SALES.assign(sold_before=sparse))["sale_date"] == "date"


def test_a_range_is_its_middle():
    training = prepared(CASES / "area_ranges.csv")
    assert numbers_of(training, "sqft")[0] == 1790 and not training.warnings
    rows = [HOUSE | {"sqft": "1950 - 2050"}, HOUSE]
    assert np.ptp(linear(CASES / "area_ranges.csv").predict(rows).value) == 0
