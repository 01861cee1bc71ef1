import math
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glr_model.data.features import Feature
from glr_model.data.files.reading import read_table
from glr_model.data.values.cells import day_number, level_key, number
from glr_model.data.values.columns import parse_numbers
from glr_model.data.values.spelling import Spelling


def feature(kind, **spelling):
    return Feature(name="column", type=kind, spelling=Spelling(**spelling))


POINT, COMMA, DATE = feature("number"), feature("number", decimal_mark=","), feature("date")
ZIP, CATEGORY = feature("zip"), feature("category")


def days(day):
    return (day - date(1970, 1, 1)).days


NUMBERS = {
    "$520,000": 520_000, " 1,033,500.25 ": 1_033_500.25, "-122.257": -122.257, "$450K": 450_000, "4.35M": 4_350_000,
    "£1.2m": 1_200_000, "12.5%": 0.125, "(1,200)": -1200, "($1,200)": -1200, "$ (5)": -5, "-$5": -5, "$-5": -5,
    "5-": -5, "−3": -3, ".11019": 0.11019, "-6.860120914": -6.860120914, "1E+3": 1000, "5.": 5, "+7": 7,
    "1 033 500": 1_033_500, "1\u202f033": 1033, "CHF 1'250'000.-": 1_250_000, "₹ 12,50,000": 1_250_000,
    "USD 300": 300, "S$1,000": 1000, "２.５": 2.5, "007": 7,
    "0e2345345": 0, "8." + "9" * 500: 9,
}  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), NUMBERS.items())
def test_numbers_with_a_decimal_point(text, expected):
    assert number(text, POINT) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [("1.033.500,00 €", 1_033_500), ("520.000", 520_000), ("2,5", 2.5), ("2.5", 2.5), (1.234, 1.234), ("9,- €", 9)],
)
def test_a_decimal_comma_column_also_takes_plain_numbers(value, expected):
    assert number(value, COMMA) == expected


@pytest.mark.parametrize(
    "value", ["18,50", "1,2,3", "1.2.3", "12 m", "12B", "4-3", "--5", "1 2", "abc", "1_000", "0x10", "²", True, [1]]
)
def test_what_is_not_a_number_is_refused(value):
    with pytest.raises(ValueError, match="is not a number"):
        number(value, POINT)


@pytest.mark.parametrize("value", ["inf", "-Infinity", "1e101", "1e999", math.inf, -1e300, 10**400, Decimal("1e999")])
def test_absurd_sizes_are_refused(value):
    with pytest.raises(ValueError, match="beyond"):
        number(value, POINT)


@pytest.mark.parametrize("value", [None, math.nan, "", "  ", "NA", "n/a", " -   ", "#N/A", "null"])
def test_blanks(value):
    assert math.isnan(number(value, POINT)) and math.isnan(day_number(value, DATE))
    assert level_key(value, CATEGORY) is None and level_key(value, ZIP) is None


def test_only_a_unit_of_the_columns_own_kind_is_taken():
    area = feature("number", unit="sqft")
    assert [number(text, area) for text in ("1,850 sq. ft.", "1850sqft", "1850")] == [1850] * 3
    with pytest.raises(ValueError, match="not a number"):
        number("3 miles", area)


@pytest.mark.parametrize(
    "value",
    [
        "2024-05-21", "2024/5/21", "20240521", "20240521T000000", "2024-05-21T23:30:00-07:00", "2024-05-21 08:00",
        "5/21/2024", "21.05.2024", "21/05/24", "5/21/2024 11:59 PM", "May-21-2024", "May 21st, 2024", "21 mai 2024",
        "21-MAY-24", "21MAY2024", "Tuesday, 21 May 2024", "Tue May 21 00:00:00 EDT 2024", "2024年5月21日",
        "Tue, 21 May 2024 10:00:00 GMT", "21 de mayo de 2024", 45433, "45433.75", 20240521, 1716292800, 1716292800000,
        date(2024, 5, 21), datetime(2024, 5, 21, 23, tzinfo=timezone(timedelta(hours=-8))),
        np.datetime64("2024-05-21T10"),
    ],
)  # fmt: skip
def test_a_date_is_the_calendar_day_as_written(value):
    assert day_number(value, DATE) == days(date(2024, 5, 21))


@pytest.mark.parametrize("value", ["2024-04", "04/2024", "Apr 2024", "Apr-24", 202404, "2024Q2", "Q2 2024"])
def test_a_month_or_quarter_is_its_first_day(value):
    assert day_number(value, DATE) == days(date(2024, 4, 1))


def test_1986_is_a_year():
    assert day_number(1986, DATE) == day_number("1986", DATE) == days(date(1986, 1, 1))


@pytest.mark.parametrize("value", ["3", 3, "2024-02-30", "2024-13-01", "May", "21 May", "soon", True, math.inf])
def test_what_is_not_a_date_is_refused(value):
    with pytest.raises(ValueError, match="is not a date"):
        day_number(value, DATE)


def test_the_stored_order_settles_a_date_that_reads_both_ways():
    assert day_number("01/02/2024", feature("date", date_order="dmy")) == days(date(2024, 2, 1))
    assert day_number("01/02/2024", feature("date", date_order="mdy")) == days(date(2024, 1, 2))
    with pytest.raises(ValueError, match="day or the month first"):
        day_number("01/02/2024", DATE)
    with pytest.raises(ValueError, match="with the month first"):
        day_number("21/05/2024", feature("date", date_order="mdy"))


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        (ZIP, ["02139", 2139, 2139.0, "2139.0", "02139-4307", "021394307", 21394307, " 02139 ", "'02139", "０2139"]),
        (ZIP, ["SW1A 1AA", "sw1a1aa"]),
        (ZIP, ["114 55", 11455]),
        (CATEGORY, ["Côte Neuve", " CÔTE  NEUVE ", "Co\u0302te Neuve", "Côte Neuve.", "Ｃôte\u00a0Neuve"]),
        (CATEGORY, [20, 20.0, "20", "020", "20.0"]),
        (feature("category", yes_no=True), ["Y", "yes", True, 1, "TRUE"]),
    ],
)
def test_spellings_of_one_level(kind, spellings):
    assert len({level_key(value, kind) for value in spellings}) == 1


def test_different_levels_stay_apart():
    assert level_key("100-0001", ZIP) != level_key("100-0002", ZIP)
    assert level_key("N", CATEGORY) != level_key("NO", CATEGORY)
    assert level_key("None", CATEGORY) is not None
    assert level_key(2**60, CATEGORY) != level_key(2**60 + 1, CATEGORY)


@given(st.floats(-1e100, 1e100))
def test_every_double_survives_its_own_text(value):
    assert number(repr(value), POINT) == value


@given(st.integers(-(10**13), 10**13))
def test_formatted_money_reads_back(cents):
    amount = Decimal(cents) / 100
    assert number(f"${amount:,.2f}", POINT) == float(amount)
    assert number(f"{amount:,.2f} €".translate(str.maketrans(",.", ".,")), COMMA) == float(amount)


@given(st.dates(date(1950, 1, 1), date(2049, 12, 31)))
def test_formatted_dates_read_back(day):
    for layout in ("%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%b %d, %Y", "%d-%b-%y", "%Y%m%dT120000", "%A %d %B %Y"):
        assert day_number(day.strftime(layout), feature("date", date_order="dmy")) == days(day)


@given(st.text() | st.text("0123456789.,-+ $€eEkM%()/:T'", max_size=14) | st.floats() | st.integers())
def test_any_value_is_read_or_refused_with_a_reason(value):
    for read, kind in ((number, POINT), (number, COMMA), (day_number, DATE)):
        try:
            assert not math.isinf(read(value, kind))
        except ValueError as error:
            assert type(error) is ValueError and str(error).endswith(".") and len(str(error)) < 800


def test_a_column_of_timestamps_gives_their_days():
    cells = ["2024-05-21 23:59:59", "2024-05-21T00:00:00.5+09:00", "5/21/2024 1:05 PM", "May 21, 2024, 10:00", "10:00"]
    values, problems = parse_numbers(read_table(pl.DataFrame({"column": cells})), "column", DATE)
    assert values[:4].tolist() == [days(date(2024, 5, 21))] * 4 and list(problems) == [4]


@pytest.mark.parametrize("kind", [POINT, COMMA])
def test_a_column_read_in_bulk_equals_its_cells_read_alone(kind):
    random = np.random.default_rng(0)
    pieces = ["1", "12", "345", "000", "0", ",", ".", ",500", ".250", "$", " €", "-", " ", "e2", "K", "nan", "inf"]
    cells = ["".join(random.choice(pieces, size)) for size in random.integers(1, 5, 6000)]
    values, problems = parse_numbers(read_table(pl.DataFrame({"column": cells})), "column", kind)
    for row, cell in enumerate(cells):
        try:
            np.testing.assert_equal(values[row] + 0, number(cell, kind) + 0, cell)
        except ValueError as error:
            assert problems.pop(row) == str(error)
    assert not problems
