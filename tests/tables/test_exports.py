"""Tables shaped as real sources export them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import glr_model
from glr_model.data.files.reading import read_table
from glr_model.data.files.source import Upload
from glr_model.errors import InvalidTable
from tests.tables.helpers import cells_of, numbers_of, prepared, reasons_of, text, types_of

N = 40
RANDOM = np.random.default_rng(0)
HOUSES = {"sqft": RANDOM.integers(700, 3000, N).tolist(), "price": RANDOM.integers(200, 900, N).tolist()}


@pytest.mark.parametrize(
    ("cell", "encoding"),
    [(cell, "utf-8") for cell in ("€5", "₹52.8 Lac", "₩5", "₪")] + [("€5", "cp1252"), ("Große Höhe", "cp1252")],
)
@pytest.mark.parametrize("rows", [1, 10, 400])
@pytest.mark.parametrize("line", ["{cell},{row}", "{row},{cell}{row} sqft", "{cell},"])
def test_text_that_is_mostly_symbols_is_decoded_as_written(cell, encoding, rows, line):
    lines = ["a,b", *(line.format(cell=cell, row=37 * row) for row in range(rows))]
    table = read_table(Upload("\n".join(lines).encode(encoding)))
    assert [",".join(cell or "" for cell in row) for row in table.frame.rows()] == lines[1:]


@pytest.mark.parametrize("last", ["Troon,61", '"Troon",61', "Tro"])
def test_a_file_that_stops_mid_row_is_refused(last):
    with pytest.raises(InvalidTable, match=r"cut short.*line 5"):
        read_table(text(f"Sales\ntown,price,sqft\nAyr,100,900\nElgin,250,1500\n{last}"), wanted=["price"])


@pytest.mark.parametrize(
    ("ending", "prices"),
    [
        ("Troon,610\n", ["610"]),
        ("Troon,610,", ["610"]),
        ("Oban,90\nTroon,610", ["90", "610"]),
        ('Troon,610,"two\nlines"', ["610"]),
        ("Total,350", []),
        ("From the county's roll", []),
    ],
)
def test_a_whole_file_may_end_in_a_short_line(ending, prices):
    table = read_table(text(f"town,price,note\nAyr,100,a\nElgin,250,b\n{ending}"), wanted=["price"])
    assert cells_of(table)["price"] == ["100", "250", *prices]


@pytest.mark.parametrize(
    ("names", "centre", "kinds"),
    [
        (("lng", "lat"), (-75.1, 39.9), ["longitude", "latitude"]),
        (("latLong/longitude", "latLong/latitude"), (0, 51.5), ["longitude", "latitude"]),
        (("X", "Y"), (-75.1, 39.9), ["longitude", "latitude"]),
        (("x", "y"), (484_000, 195_000), ["x", "y"]),
    ],
)
def test_a_house_at_the_origin_has_no_known_place(names, centre, kinds):
    places = RANDOM.normal(centre, 0.1, (N, 2))
    places[[3, 17]] = 0
    table = HOUSES | dict(zip(names, places.T.tolist(), strict=True))
    training = prepared(table)
    assert [types_of(training)[name] for name in names] == kinds
    places[[3, 17]] = np.nan
    np.testing.assert_equal([numbers_of(training, name) for name in names], places.T)
    scored = glr_model.fit(table, target="price", feature_map="linear").predict(pd.DataFrame(table))
    assert {warning["code"] for warning in scored.warnings[3]} == {"missing_value"}


def test_the_origin_of_a_grid_is_a_place():
    grid = {"easting": [row % 8 for row in range(N)], "northing": [row // 8 for row in range(N)]}
    assert numbers_of(prepared(HOUSES | grid), "easting") == grid["easting"]


@pytest.mark.parametrize("name", ["Objekt-Nr.", "MLSNUM", "ExciseTaxNbr", "book_and_page", "Sr. No.", "...1"])
def test_numbered_rows_get_no_slope(name):
    assert list(reasons_of(prepared(HOUSES | {name: list(range(N))}))) == [name]


def test_the_index_that_pandas_saves_in_parquet_is_no_feature(tmp_path):
    # pandas itself would need pyarrow to write this.
    frame = pl.DataFrame(HOUSES | {"__index_level_0__": range(N)})
    frame.sample(30, shuffle=True, seed=0).write_parquet(tmp_path / "train.parquet")
    assert list(types_of(prepared(tmp_path / "train.parquet"))) == ["sqft"]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("TAX CLASS AT TIME OF SALE", "category"),
        ("Type of dwelling", "category"),
        ("brokerPhone", "category"),
        ("NPA", "zip"),
        ("SITUSZIP", "zip"),
        ("census_block", "category"),
        ("miles to city", "number"),
        ("median_income_tract", "number"),
        ("Floor No", "number"),
    ],
)
def test_repeated_whole_numbers_by_their_name(name, kind):
    assert types_of(prepared(HOUSES | {name: [1204, 3000, 8001, 3000] * (N // 4)}))[name] == kind


def test_the_labels_of_a_small_table_are_no_feature():
    table = {"house": list("ABCDE"), "town": ["Ayr", "Elgin", "Oban", "Troon", "Wick"]}
    training = prepared(table | {name: values[:5] for name, values in HOUSES.items()})
    assert types_of(training) == {"town": "category", "sqft": "number"}


def test_the_date_of_sale_outranks_that_of_its_paperwork():
    days = ["2024-01-05", "2024-03-09"] * (N // 2)
    assert prepared(HOUSES | {"recording_date": days, "sale_date": days}).schema.sale_date == "sale_date"


@pytest.mark.parametrize(("name", "day"), [("Date of Sale (dd/mm/yyyy)", "2024-02-01"), ("MM-DD-YY", "2024-01-02")])
def test_a_name_may_state_the_order_of_its_dates(name, day):
    feature = prepared({name: ["01/02/2024", "03/04/2024"], "price": [1, 2]}).schema.features[0]
    assert feature.plain(feature.low) == day


def test_prices_in_lakhs_crores_and_myriads():
    prices = {"₹52.8 Lac": 5_280_000, "Rs. 1.25 Cr": 12_500_000, "₹ 85 L": 8_500_000, "3,480万円": 34_800_000}
    training = prepared({"sqft": [1, 2, 4, 3], "price": list(prices)})
    assert training.sales.target.tolist() == list(prices.values())


def test_areas_in_mixed_units_are_converted_to_the_commonest():
    lots = ["4,356 sqft", "0.5 acres", "6,000 SF", "7,200 square feet", "1 Acre"]
    training = prepared({"lot": lots, "price": HOUSES["price"][:5]})
    assert numbers_of(training, "lot") == [4356, 21_780, 6000, 7200, 43_560]


@pytest.mark.parametrize(
    "form", ["{}㎡", "{} м²", "{} Sq. Yards", "{} meters", "${}/month", "{} € per m²", "${} monthly"]
)
def test_a_unit_does_not_make_numbers_text(form):
    assert numbers_of(prepared(HOUSES | {"sqft": list(map(form.format, HOUSES["sqft"]))}), "sqft") == HOUSES["sqft"]


def test_a_price_per_foot_with_its_unit_gives_the_target_away():
    rates = [f"${1000 * price / sqft:,.0f}/sqft" for price, sqft in zip(HOUSES["price"], HOUSES["sqft"], strict=True)]
    assert "gives the target away" in reasons_of(prepared(HOUSES | {"pricePerSqFt": rates}))["pricePerSqFt"]


def test_census_tracts_with_decimals_are_codes():
    assert types_of(prepared(HOUSES | {"tract": [4031.01, 4031.02] * (N // 2)}))["tract"] == "category"


@pytest.mark.parametrize("pushed", ["2 Oak, Apt 3,1000,130,", "2 Oak,1,000,130,"])
def test_a_row_pushed_along_by_a_comma_is_refused_although_it_ends_in_a_blank(pushed):
    with pytest.raises(InvalidTable, match="Line 3 has 5 cells"):
        read_table(text(f"address,sqft,price,notes\n1 Elm,900,100,\n{pushed}\n3 Ash,1200,133,sunny\n"))


def test_a_stray_separator_after_a_full_row_is_harmless():
    assert cells_of(read_table(text("sqft,price\n900,100\n1000,130,\n1200,133\n")))["price"] == ["100", "130", "133"]


def test_files_joined_with_their_columns_in_different_orders_are_refused():
    with pytest.raises(InvalidTable, match="another order"):
        read_table(text("sqft,price\n900,100\n1000,130\nprice,sqft\n140,1300\n"), wanted=["price"])


def test_small_counts_that_add_up_by_chance_lose_no_row():
    rows = [f"{900 + 70 * row},{garage}" for row, garage in enumerate([0, 1, 0, 1, 1, 0, 3])]
    assert len(read_table(text("\n".join(["sqft,garage", *rows])), wanted=["sqft", "garage"])) == 7


def test_a_first_row_of_measures_is_no_row_of_units():
    assert len(read_table(text("area,rooms\n1 acre,3 beds\n2 acres,4 beds\n"))) == 2


@pytest.mark.parametrize(
    ("cells", "first", "last"),
    [
        (["2020.01", "2020.10", "2020.12"], "2020-01-01", "2020-12-01"),
        ([2020.02, 2020.1, 2020.07], "2020-02-01", "2020-10-01"),
        ([2013.08, 2013.25, 2013.5], "2013-01-30", "2013-07-02"),
    ],
)
def test_a_year_with_decimals_has_months_or_a_fraction(cells, first, last):
    feature = prepared({"date": cells, "price": [1, 3, 2]}).schema.features[0]
    assert (feature.plain(feature.low), feature.plain(feature.high)) == (first, last)
