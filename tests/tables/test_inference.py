import numpy as np
import polars as pl
import pytest

import glr_model
from glr_model.data.files.reading import read_table
from glr_model.errors import InvalidOption, InvalidTable
from tests.support import made_up_sales
from tests.tables.helpers import numbers_of, prepared, reasons_of, text, types_of

N = 200
SALES = made_up_sales(N)
RANDOM = np.random.default_rng(0)


def cycle(*values):
    return [values[row % len(values)] for row in range(N)]


def with_column(name, values, **options):
    return prepared({"sqft": SALES["sqft"], name: values, "price": SALES["price"]}, **options)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("ZIP OR POSTAL CODE", cycle(2139, 98103), "zip"),
        ("Postcode", cycle("SW1A 1AA", "EH1 1YZ"), "zip"),
        ("income_by_zip", cycle(52000, 61000), "number"),
        ("id_commune", cycle(4, 7, 19), "category"),
        ("district", cycle(1, 2, 3), "category"),
        ("dwelling", cycle("020", "060", "120"), "category"),
        ("number of rooms", list(range(N)), "number"),
        ("parcel_area", list(range(N)), "number"),
        ("price_index", RANDOM.random(N), "number"),
        ("beds", cycle("Studio", "1", "2", "3"), "category"),
        ("rooms", cycle(*"1234" * 4, "5+"), "category"),
        ("rooms", cycle(*"1234" * 4, "unknown"), "number"),
        ("block", [f"{row % 60}{'A' * (row % 3 == 0)}" for row in range(N)], "category"),
        ("block", cycle(101, 102, 315), "category"),
        ("flat", [f"{row % 60}{'AB'[row % 2] * (row % 15 == 0)}" for row in range(N)], "category"),
        ("lot", [row if row % 3 else "unknown" for row in range(N)], "number"),
        ("area", [f"{900 + row:,} sq ft" for row in range(N)], "number"),
        ("pool", cycle(True, False), "category"),
        ("waterfront", cycle(1, None, None), "category"),
        ("SaleDate", cycle(45433, 45500), "date"),
        ("sold", cycle(1716292800, 1726292800), "date"),
        ("when", cycle("May 21, 2024", "June 1, 2024"), "date"),
        ("deal", cycle(20240521, 20240601), "date"),
        ("lease_commence_date", cycle(1986, 1990), "date"),
        ("Yr Sold", cycle(2008, 2010), "number"),
        ("month", cycle(1, 6, 12), "number"),
        ("sold_price_2019", cycle(45433, 45500), "number"),
        ("days since sale date", cycle(3000, 4000), "number"),
    ],
)
def test_types(name, values, kind):
    assert types_of(with_column(name, values))[name] == kind


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("id", list(range(N)), "identifier"),
        ("Parcel No.", [f"12-{row:04}" for row in range(N)], "identifier"),
        ("MLS#", [70_000_000 + row for row in range(N)], "identifier"),
        ("", list(range(N)), "no name"),
        ("link", cycle("https://example.com/a", "https://example.com/b"), "web addresses"),
        ("address", [f"{row} Elm St" for row in range(N)], "free text"),
        ("notes", cycle(None, "NA"), "empty"),
        ("state", cycle("MA", "ma "), "same value"),
        ("floors", cycle(2), "same value"),
        ("photos", cycle([1], [2, 3]), "lists or objects"),
    ],
)
def test_useless_columns_are_left_out_with_a_reason(name, values, reason):
    training = with_column(name, values)
    assert list(types_of(training)) == ["sqft"]
    assert reason in training.ignored[0]["reason"]


def test_what_the_user_names_or_types_stays():
    columns = SALES | {"id": list(range(N)), "floors": cycle(2)}
    assert types_of(prepared(columns, features=["floors", " ID "])) == {"floors": "number", "id": "number"}
    assert types_of(prepared(columns, types={"id": "category", "zip": "number"})) == {
        "sqft": "number", "beds": "number", "zip": "number", "date": "date", "id": "category",
    }  # fmt: skip


def test_a_category_may_have_very_many_levels():
    streets = [f"Street {code}" for code in RANDOM.integers(0, 30_000, 60_000)]
    training = prepared({"street": streets, "price": RANDOM.random(60_000)})
    assert len(training.schema.features[0].levels) == len(set(streets))


@pytest.mark.parametrize(
    ("columns", "kinds"),
    [
        ({"lat": (47.1, 47.8), "long": (-122.5, -121.3)}, ["latitude", "longitude"]),
        ({"lat": (100, 900), "long": (10, 50)}, ["number", "number"]),
        ({"wide": (10, 20), "long": (10, 50)}, ["number", "number"]),
        ({"x": (484_000, 538_000), "y": (195_000, 229_000)}, ["x", "y"]),
        ({"Easting": (100, 900), "Northing": (100, 900)}, ["x", "y"]),
        ({"X": (-122.5, -121.3), "Y": (47.1, 47.8)}, ["longitude", "latitude"]),
        ({"x": (3.7, 10.7), "y": (3.6, 10.5)}, ["number", "number"]),
        ({"x": (484_000, 538_000)}, ["number"]),
    ],
)
def test_coordinates_by_name_and_range(columns, kinds):
    table = {name: RANDOM.uniform(*span, N) for name, span in columns.items()} | {"price": SALES["price"]}
    assert list(types_of(prepared(table)).values()) == kinds


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["list_date", "sold"], "sold"),
        (["lease_commence_date", "month"], "month"),
        (["whenever"], "whenever"),
        (["date_built"], None),
        (["photo_date", "survey_date"], None),
    ],
)
def test_the_sale_date(names, expected):
    assert prepared(dict.fromkeys(names, SALES["date"]) | {"price": SALES["price"]}).schema.sale_date == expected


@pytest.mark.parametrize(
    ("target", "sale", "other"),
    [
        ("price", "date", "last_sold_date"),
        ("price", "date", "original_purchase_date"),
        ("price", "Datum", "letzter Verkauf"),
        ("price", "sale_date", "sale_listing_date"),
        ("last_sold_price", "last_sold_date", "date"),
    ],
)
def test_the_date_of_another_sale_is_not_that_of_this_one(target, sale, other):
    days = np.datetime64("2023-01-01") + np.arange(40) * 7
    table = {target: np.arange(40) * 37 % 41 + 200, other: days - 900, sale: days}
    assert prepared(table, target).schema.sale_date == sale


@pytest.mark.parametrize(
    "cells",
    [
        [f"2023-05-{1 + row % 28:02}" if row % 5 < 3 else f"see note {row % 7}" for row in range(1000)],
        [str(row) if row % 10 < 3 else "ask" for row in range(1000)],
        [202301 + row % 12 if row % 20 else 7 for row in range(1000)],
    ],
)
@pytest.mark.parametrize("frame", [dict, pl.DataFrame])
def test_a_borderline_column_has_one_type_in_any_order(cells, frame):
    def type_after_shuffling(seed):
        order = np.random.default_rng(seed).permutation(1000).tolist()
        return types_of(prepared(frame({"price": order, "x": [cells[row] for row in order]})))["x"]

    assert len(set(map(type_after_shuffling, range(8)))) == 1


@pytest.mark.parametrize(("name", "cell"), [("town", ["Ayr", "Oban"]), ("town", float("inf")), ("zip", True)])
def test_a_category_cell_that_was_unknown_in_training_is_so_when_scored(name, cell):
    table = {"price": [200 + 7 * row for row in range(30)], "sqft": [900 + row**2 for row in range(30)]}
    table[name] = [cell, *["10001", "10002"] * 14, "10001"]
    model = glr_model.fit(table, target="price", feature_map="linear", types={name: name.replace("town", "category")})
    assert [(w["code"], w["rows"]) for w in model.card["warnings"]] == [("unreadable_values", [0])]
    scored = model.predict(read_table(table))
    assert scored.value[0] == model.predict([{"sqft": 900, name: None}]).value[0]


def test_stray_words_are_unknown_and_counted():
    training = with_column("lot", ["call us" if row in (7, 9) else f"{1000 + row:,}" for row in range(N)])
    assert np.flatnonzero(np.isnan(numbers_of(training, "lot"))).tolist() == [7, 9]
    assert [(w["code"], w["field"], w["count"]) for w in training.warnings] == [("unreadable_values", "lot", 2)]
    assert training.n_rows == N


def test_levels_are_commonest_first_whatever_their_labels():
    training = with_column("town", cycle("Zed", "ayr", "Mull", "AYR ", "ayr", "Zed"))
    assert training.schema.categorical[0].levels == ("ayr", "Zed", "Mull")
    assert training.sales.inputs.codes[0, :4].tolist() == [1, 0, 2, 0]


def test_common_blanks_are_a_level_and_rare_ones_unknown():
    common = with_column("pool", cycle("NA", None, "Good"))
    assert common.schema.categorical[0].blank_level == 0
    rare = with_column("pool", [None, *cycle("Fair", "Good")[1:]])
    assert rare.schema.categorical[0].blank_level is None and rare.sales.inputs.codes[0, 0] < 0


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('a,price\n"1,850",1\n"2,125",2', [1850, 2125]),
        ("a,price\n1.850,1\n2.125,2", [1.85, 2.125]),
        ("a;price\n1.850;1\n1.002.125;2", [1850, 1_002_125]),
        ("a;price\n1.850;1,5\n2.125;2", [1850, 2125]),
        ("a;price\n1,850;1,5\n2,125;2", [1.85, 2.125]),
        ("a;price\n1,850;1.5\n2,125;2", [1850, 2125]),
        ("a,price\n1.850 €,1\n2.125 €,2", [1850, 2125]),
        ('a,price\n"1,850",1\n"2,120",2\n"18,50",4', [1850, 2120, np.nan]),
    ],
)
def test_the_decimal_mark_comes_from_the_column_then_its_neighbours(content, expected):
    np.testing.assert_equal(numbers_of(prepared(text(content)), "a"), expected)


def test_one_telling_cell_decides_a_long_column():
    cells = [f"{100 + row % 800}.{row % 1000:03}" for row in range(5000)]
    cells[3211] = "1.250.000"
    training = prepared(text("\n".join(["a;price", *(f"{row % 7};{cell}" for row, cell in enumerate(cells))])))
    assert training.sales.target[:2].tolist() == [100_000, 101_001]


@pytest.mark.parametrize("separator", ";\t")
def test_numbers_that_read_both_ways_need_the_option(separator):
    content = text("sqft;price\n90;520.000\n120;610.500\n".replace(";", separator))
    with pytest.raises(InvalidTable, match=r"'price'.*'decimal_mark'"):
        prepared(content)
    assert prepared(content, decimal_mark=",").sales.target.tolist() == [520_000, 610_500]


def test_dates_that_read_both_ways_need_the_option():
    columns = {"sold": ["01/02/2024", "03/04/2024"], "price": [1, 2]}
    with pytest.raises(InvalidTable, match=r"'sold'.*'date_order'"):
        prepared(columns)
    assert numbers_of(prepared(columns, date_order="dmy"), "sold") == [19754, 19816]
    assert numbers_of(prepared(columns, date_order="mdy"), "sold") == [19724, 19786]
    assert numbers_of(prepared(columns | {"listed": ["25/12/2023", "01/01/2024"]}), "sold") == [19754, 19816]
    with pytest.raises(InvalidTable, match="mixes"):
        prepared({"sold": ["01/02/2024", "13/04/2024", "04/13/2024"], "price": [1, 2, 3]})


def test_a_type_that_the_values_cannot_have_is_refused():
    with pytest.raises(InvalidOption, match="'town' cannot have the type 'number'"):
        with_column("town", cycle("Ayr", "Mull"), types={"town": "number"})
    with pytest.raises(InvalidOption, match="not a latitude"):
        with_column("north", cycle(195_000, 229_000), types={"north": "latitude"})


MARKETS = {
    "king_county": ("price", ["id"], "date", {"zipcode": "zip", "lat": "latitude", "long": "longitude"}),
    "ames": ("SalePrice", ["Order", "PID"], None, {"MS SubClass": "category", "Lot Frontage": "number"}),
    "california": ("median_house_value", [], None, {"latitude": "latitude", "ocean_proximity": "category"}),
    "lucas_county": ("price", [], "sdate", {"x": "x", "y": "y", "stories": "category"}),
    "singapore": ("resale_price", [], "month", {"block": "category", "lease_commence_date": "date"}),
    "saratoga": ("price", [], None, {"landValue": "number", "waterfront": "category"}),
    "france": ("valeur_fonciere", ["id_bien_immo"], None, {"id_commune": "category", "surf_carrez": "number"}),
}


@pytest.mark.parametrize("market", MARKETS)
def test_real_markets_need_only_their_target(market, data_dir):
    target, ignored, sale_date, kinds = MARKETS[market]
    training = prepared(data_dir / "markets" / f"{market}.csv", target)
    assert list(reasons_of(training)) == ignored
    assert training.schema.sale_date == sale_date
    assert kinds.items() <= types_of(training).items()
    assert not training.excluded and not training.warnings
