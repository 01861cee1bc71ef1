import csv
import io

import numpy as np
import pytest

from glr_model.data.files.reading import read_table
from glr_model.data.files.writing import appended_csv
from tests.tables.helpers import text


def scored(source, **texts):
    table = read_table(source)
    data = appended_csv(table, {"estimate": np.full(len(table), 1.5), "high": np.full(len(table), np.nan), **texts})
    return list(csv.reader(io.StringIO(data.decode(), newline="")))


def test_rows_come_back_as_they_were_written():
    assert scored(text('zip;price\n02139;"1.033,50 €"\n07030;\n'), error={1: "Bad."}) == [
        ["zip", "price", "estimate", "high", "error"],
        ["02139", "1.033,50 €", "1.5", "", ""],
        ["07030", "", "1.5", "", "Bad."],
    ]


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1", "-1\n=2"])
def test_a_formula_stays_text(cell):
    header, row = scored({cell: [cell]})
    assert header[0].startswith("'") and row[0] == f"'{cell}"


@pytest.mark.parametrize("cell", ["-122.257", "+5", "-1,5", "-1e-3", "-", "a=b", -3])
def test_a_negative_number_stays_a_number(cell):
    assert scored({"a": [cell]})[1][0] == str(cell)


def test_a_file_scored_twice_keeps_both_results():
    assert scored({"Estimate": [7]})[0][:2] == ["input_Estimate", "estimate"]
