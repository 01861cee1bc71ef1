import gzip
import io
import subprocess
import sys
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from glr_model.data.files.reading import read_table
from glr_model.data.files.source import Upload
from glr_model.errors import GLRError, InvalidOption, InvalidTable
from glr_model.options import FileOptions
from tests.tables.helpers import TYPED, cells_of, numbers_of, prepared, text, workbook, zipped

EXPECTED = {"town": ["Ayr", "Elgin"], "sqft": ["900", "1500"], "price": ["100", "250"]}
FILES = {
    "pipes": "town|sqft|price\nAyr|900|100\nElgin|1500|250",
    "titles with commas": "Sales, by price, 2024\nAs of:;today\n\ntown;sqft;price\nAyr;900;100\nElgin;1500;250\n",
    "comments": "# exported today\ntown,sqft,price\nAyr,900,100\nElgin,1500,250\n# two rows\n",
    "groups over the header": "House,,Money\ntown,sqft,price\nAyr,900,100\nElgin,1500,250\n",
    "units under the header": "town,sqft,price\n,sq ft,$\nAyr,900,100\nElgin,1500,250\n",
    "empty rows and columns": ",town,,sqft,price\n,,,,\n,Ayr,,900,100\n \n\n,Elgin,,1500,250\n,,,,\n",
    "separator ending rows": "town,sqft,price\nAyr,900,100,\nElgin,1500,250,\n",
    "separator ending the header": "town,sqft,price,\nAyr,900,100\nElgin,1500,250\n",
    "spaces before quotes": 'town, sqft, price\n"Ayr", "900", "100"\n"Elgin", "1500", "250"\n',
    "doubled carriage returns": "town,sqft,price\r\r\nAyr,900,100\r\r\nElgin,1500,250\r\r\n\x1a",
    "padded with a NUL": "town,sqft,price\nAyr\0,900,100\nElgin,1500,250\n" + "\n" * 99,
    "header on each page": "town,sqft,price\nAyr,900,100\ntown,sqft,price\nElgin,1500,250\n",
    "a fence around it": "```csv\ntown,sqft,price\nAyr,900,100\nElgin,1500,250\n```\n",
    "a column twice": "town,sqft,price,Price\nAyr,900,100,100\nElgin,1500,250,250\n",
    "totals": "town,sqft,price\nAyr,900,100\nElgin,1500,250\n\nTOTAL:,2400,350\nAverage,,175\nFrom the roll\n",
    "subtotals": "town,sqft,price\nAyr,900,100\nAyr Total,,100\nElgin,1500,250\nElgin Total,,250\nGrand Total,,350\n",
    "text kept by formulas": 'town,sqft,price\nAyr,="900",100\nElgin,="1500",250\n',
}


@pytest.mark.parametrize("wanted", [["price"], []])
@pytest.mark.parametrize("form", FILES)
def test_the_table_is_found_in_the_file(form, wanted):
    assert cells_of(read_table(text(FILES[form]), wanted=wanted)) == EXPECTED


def test_a_totals_row_needs_no_label():
    rows = [f"{900 + 70 * n},{100 + 11 * n}" for n in range(10)]
    assert len(read_table(text("\n".join(["sqft,price", *rows, "12150,1495"])), wanted=["price"])) == 10
    assert len(read_table(text("\n".join(["sqft,price", *rows, "12150,1496"])), wanted=["price"])) == 11


@pytest.mark.parametrize(
    "content",
    [
        "condition,sqft,price\nAverage,900,100\nGood,950,130\nAverage,,250\n",
        "renovation,sqft,price\nTotal,900,100\nPartial,950,130\nTotal,990,250\n",
        "address,sqft,price\n1 Elm Street North,,\n2 Oak Road South,950,130\n3 Ash Lane West,,\n",
        "sqft\n900\n\n1500\n\n",
    ],
)
def test_real_rows_are_not_taken_for_totals_or_notices(content):
    assert len(read_table(text(content))) == 3


def test_quotes_and_line_breaks_in_cells():
    table = read_table(text('"SALE\nPRICE",note\n1,"two\nlines, and ""more"""\n2,a 5" pipe\n'), wanted=["sale price"])
    assert cells_of(table) == {"SALE PRICE": ["1", "2"], "note": ['two\nlines, and "more"', 'a 5" pipe']}


def test_two_different_columns_of_one_name():
    content = text("area,Area,price\n1,2,3\n")
    assert read_table(content, wanted=["price"]).names == ["area", "Area (2)", "price"]
    with pytest.raises(InvalidTable, match="Two columns are named 'Area'"):
        read_table(content, wanted=["area"])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"Title\nsqft,price\n900,100\n1,500,250\n", "Line 4 has 3 cells, but the header has 2"),
        (b'sqft,price\n900,100\n1500,"250,0', "Line 3 opens a quote"),
        (b'town,sqft,price\nAyr,900,100\n",950,120\n",990,130\n', "Line 3 opens a quote"),
        (b"%PDF-1.7\n", "not a table"),
        (b"<html><table>", "not a table"),
        (b'[{"price": 1},\n {"price": }]', "line 2, column 12"),
        (b'// exported\n{"price": 1}', "not valid JSON at line 1"),
        (b'[{"price": 1, "price": 2}]', "'price' twice"),
        (b'{"price": [1, 2], "sqft": [3]}', "'sqft' has 1 values"),
        (gzip.compress(b"sqft,price\n" * 999)[:-9], "cut short"),
        (b"PAR1\x15 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook cannot be read"),
        (zipped({"a.csv": "", "b.csv": ""}), "archive of 2 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(data, message):
    with pytest.raises(InvalidTable, match=message):
        read_table(Upload(data), wanted=["price"])


@pytest.mark.parametrize("source", [3, np.ones((2, 2)), [[1, 2]], {"price": 3}, pd.Series([1]), "no/such/file.csv"])
def test_what_is_not_a_table_is_refused(source):
    with pytest.raises(InvalidTable):
        read_table(source)


def test_damaged_binary_files_raise_only_our_errors(tmp_path):
    pl.read_csv(TYPED / "clean.csv").write_parquet(parquet := io.BytesIO())
    random = np.random.default_rng(0)
    for data in (parquet.getvalue(), workbook(Sales=[["price"], [1]]).data, gzip.compress(b"price\n1\n")):
        with pytest.raises(InvalidTable):
            read_table(Upload(data[:-12]))
        for position in random.integers(5, len(data), 25):
            (tmp_path / "damaged").write_bytes(data[:position] + b"\xff" + data[position + 1 :])
            with suppress(GLRError):
                read_table(tmp_path / "damaged")


@pytest.mark.parametrize("name", ["aborts_its_reader.xls", "aborts_its_reader.parquet"])
def test_a_file_that_would_end_the_process_is_refused(name):
    """Found by changing a few bytes of sound files."""
    with pytest.raises(InvalidTable, match="damaged"):
        read_table(Upload((TYPED.with_name("damaged") / name).read_bytes()))


YEAR = [["sqft", "price"], [900, 100], [1500, 250]]


def test_the_sheet_is_the_one_that_holds_the_target():
    book = workbook(Codes=[["code", "meaning", "since"], *[["a", "b", 1]] * 9], Sales=YEAR, Empty=[])
    assert read_table(book, wanted=["price"]).names == ["sqft", "price"]
    assert read_table(book, options=FileOptions(sheet="codes")).names == ["code", "meaning", "since"]
    with pytest.raises(InvalidOption, match="The sheets are 'Codes', 'Sales', 'Empty'"):
        read_table(book, options=FileOptions(sheet="Sold"))


def test_two_sheets_of_sales_need_a_choice():
    book = workbook(First=YEAR, Second=[*YEAR, [2000, 300]])
    with pytest.raises(InvalidTable, match=r"'First', 'Second'.*option 'sheet'"):
        read_table(book, wanted=["price"])
    assert len(read_table(book, options=FileOptions(sheet="Second"))) == 3


def test_a_workbook_keeps_every_digit_and_mixed_cells():
    rows = [[1 / 3, 1.25e-12, 1.234, date(2024, 5, 21), "1.033,50"], [-2 / 7, 3e-12, 2.345, "n/a", "2.000,00"]]
    rows.append([0.5, "n/a", 3.456, "22/05/2024", 7.5])
    training = prepared(workbook(Sales=[["a", "b", "c", "sold", "price"], *rows]))
    assert numbers_of(training, "a") == pytest.approx([1 / 3, -2 / 7, 0.5], rel=1e-15)
    assert numbers_of(training, "b")[:2] == [1.25e-12, 3e-12]
    assert numbers_of(training, "c") == [1.234, 2.345, 3.456]
    assert numbers_of(training, "sold")[::2] == [19864, 19865]
    assert training.sales.target.tolist() == [1033.5, 2000, 7.5]


def test_pandas_blanks_zones_and_periods():
    frame = pd.DataFrame(
        {
            "sold": pd.to_datetime(["2024-05-21 23:30", None, "2024-05-23 00:10"]).tz_localize("America/Los_Angeles"),
            "month": pd.PeriodIndex(["2024-01", "2024-02", None], freq="M"),
            "beds": pd.array([1, None, 3], dtype="Int64"),
            "mixed": pd.Series([1.5, pd.NA, "2.5"], dtype=object),
            "price": [1, 2, 4],
        }
    )
    expected = [[19864, np.nan, 19866], [19723, 19754, np.nan], [1, np.nan, 3], [1.5, np.nan, 2.5]]
    np.testing.assert_equal(prepared(frame).sales.inputs.numbers, expected)


def test_tables_in_memory_do_not_load_polars():
    program = (
        "import sys; from glr_model.options import TableOptions; from glr_model.data.register.prepare import prepare;"
        "prepare({'zip': ['a', 'b'], 'sqft': ['1,200', 900], 'price': [1, 2]}, TableOptions(target='price'));"
        "assert 'polars' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
