import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glr_model.data.files.reading import read_table
from glr_model.data.register.prepare import prepare
from glr_model.data.register.rows import read_sales, usable_rows
from glr_model.data.sales import MISSING
from glr_model.errors import GLRError, InvalidOption, InvalidRows, InvalidTable
from glr_model.options import TableOptions
from tests.support import made_up_sales
from tests.tables.helpers import prepared, text, types_of

SALES = made_up_sales(40)


@pytest.mark.parametrize(
    "columns",
    [
        {"sqft": [1000, 2000, 3000], "price": [200, 300, 400]},
        {"x": [1, 2, 3], "y": [4, 6, 5], "price": [0, -1.5, 1]},
        {"x": [".11019", "-6.860120914", "1E+3"], "price": ["0", "1", "10"]},
        {"floor1": [5, 9, 7, 4, 8], "floor2": [1, 0, 6, 3, 2], "total": [6, 9, 13, 7, 10], "price": [6, 9, 13, 7, 10]},
    ],
)
def test_textbook_tables_lose_nothing(columns):
    training = prepared(columns)
    expected = np.array(list(columns.values()), dtype=float)
    assert set(types_of(training).values()) == {"number"}
    np.testing.assert_equal(training.sales.inputs.numbers, expected[:-1])
    np.testing.assert_equal(training.sales.target, expected[-1])


def test_rows_without_a_target_or_weight_are_counted():
    training = prepared(
        {"sqft": [1, 2, 3, 4, 5, None, 7], "n": [1, 1, 1, 0, None, 2, 3], "price": [9, None, "ask", 5, 6, 0, 1]},
        weight="n",
    )
    assert [(entry["reason"], entry["count"], entry["rows"]) for entry in training.excluded] == [
        ("The target 'price' is blank.", 1, [1]),
        ("The target 'price' is not a number.", 1, [2]),
        ("The weight 'n' is blank.", 1, [4]),
        ("The weight 'n' is zero.", 1, [3]),
    ]
    assert training.sales.row.tolist() == [0, 5, 6] and training.sales.weight.tolist() == [1, 2, 3]
    assert (training.schema.features[0].low, training.schema.features[0].high) == (1, 7)


def test_a_weight_of_two_is_the_row_twice():
    weights = np.random.default_rng(0).integers(1, 5, 40)
    repeated = {name: np.repeat(values, weights) for name, values in SALES.items()}
    assert prepared(SALES | {"n": weights}, weight="n").schema == prepared(repeated).schema


def test_group_weight_and_truth_are_not_features():
    columns = SALES | {"home": ["a", "A ", None, None, *range(36)], "n": range(1, 41), "eta": range(40)}
    training = prepare(columns, TableOptions(target="price", group="home", weight="n"), truth="eta")
    assert list(types_of(training)) == ["sqft", "beds", "zip", "date"]
    assert training.sales.unit[0] == training.sales.unit[1] and len(set(training.sales.unit)) == 39
    assert training.truth.tolist() == list(range(40))


def test_part_of_a_table_reads_as_it_did_in_the_whole():
    whole = prepared(SALES)
    part = read_table({name: values[30:] for name, values in SALES.items()})
    sales = read_sales(part, whole.schema, usable_rows(part, whole.schema.target))
    np.testing.assert_equal(sales.inputs.numbers, whole.sales.inputs.numbers[:, 30:])
    np.testing.assert_equal(sales.inputs.codes, whole.sales.inputs.codes[:, 30:])


def test_the_callers_arrays_are_not_shared():
    columns = {"sqft": np.array([1.0, 2, 3]), "price": np.array([3.0, 4, 6])}
    sales = prepared(columns).sales
    assert not np.shares_memory(sales.target, columns["price"])
    assert not np.shares_memory(sales.inputs.numbers, columns["sqft"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "prise"}, "Did you mean 'price'"),
        ({"target": "Sale Price"}, "Did you mean 'price'"),
        ({"target": "worth"}, "Its columns are 'sqft', 'beds'"),
        ({"features": ["bedz"]}, "'features' names 'bedz'.*'beds'"),
        ({"features": ["price"]}, "It is the target"),
        ({"features": []}, "is empty"),
        ({"features": ["sqft"], "ignore": ["sqft"]}, "listed in 'ignore'"),
        ({"weight": "price"}, "cannot also be the weight"),
        ({"types": {"price": "date"}}, "must be a number"),
        ({"sheet": "Sales"}, "is for workbooks"),
    ],
)
def test_options_that_do_not_fit_the_table(options, message):
    with pytest.raises(InvalidOption, match=message):
        prepared(SALES, **options)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ([], "no rows"),
        ({"sqft": [1, 2], "price": [3, None]}, "at least 2 rows with a number in 'price'"),
        ({"sqft": [1, 2], "price": ["dear", "cheap"]}, "'dear' is not a number"),
        ({"id": [1, 2], "price": [3, 4]}, "No column can be used.*identifier"),
    ],
)
def test_tables_that_cannot_be_fitted(columns, message):
    with pytest.raises(InvalidTable, match=message):
        prepared(columns)


@pytest.mark.parametrize(("name", "value"), [("sqft", np.inf), ("sqft", "1e200"), ("price", -1e101), ("n", -1)])
def test_values_that_would_break_the_arithmetic_name_their_row(name, value):
    columns = {"sqft": [1, 2, 3], "n": [1, 1, 1], "price": [3, 4, 6]}
    columns[name][1] = value
    with pytest.raises(InvalidRows) as caught:
        prepared(columns, weight="n")
    assert [(error["row"], error["field"]) for error in caught.value.errors] == [(1, name)]


@pytest.mark.parametrize(
    ("cells", "levels", "codes"),
    [(["\ud800", "a", "a"], ("a", "\ufffd"), [1, 0, 0]), ([1j, 1j, "a", "b"], ("b", "a"), [MISSING, MISSING, 1, 0])],
)
def test_cells_that_are_hardly_text(cells, levels, codes):
    training = prepared({"town": cells, "price": range(len(cells))}, types={"town": "category"})
    assert training.schema.features[0].levels == levels and training.sales.inputs.codes[0].tolist() == codes


@pytest.mark.parametrize("dtype", [np.float16, np.longdouble, np.int8, ">f8"])
def test_arrays_of_any_width(dtype):
    training = prepared({"a": np.array([-100, 0, 100], dtype), "price": [1, 2, 4]})
    assert training.sales.inputs.numbers.tolist() == [[-100, 0, 100]]


def test_inspection_with_no_usable_weight_is_refused():
    with pytest.raises(InvalidTable, match="a number in 'n'"):
        prepared({"sqft": [1, 2], "n": [None, 0]}, target=None, weight="n")


def test_inspection_needs_no_target():
    training = prepared(SALES, target=None)
    assert training.n_rows == 40 and list(types_of(training)) == list(SALES)


CELLS = st.one_of(
    st.none(),
    st.booleans(),
    st.floats(),
    st.integers(),
    st.text(max_size=6),
    st.dates(),
    st.sampled_from(["1,234", "2,5", "01/02/2024", "13/02/2024", "$5K", "NA", "02139", 45433, [1], {"a": 1}]),
)
NAMES = st.sampled_from(["id", "zip", "date", "lat", "long", "x", "y", "ppsf", "sold", "", "type"]) | st.text(
    max_size=4
)


@st.composite
def tables(draw):
    length = draw(st.integers(0, 8))
    column = st.sampled_from([CELLS, st.floats(-1e100, 1e100), st.integers(0, 3)]).flatmap(
        lambda cells: st.lists(cells, min_size=length, max_size=length)
    )
    return draw(st.dictionaries(NAMES, column, max_size=4)) | {"price": draw(column)}


@given(tables())
def test_any_table_is_ready_to_fit_or_refused_clearly(columns):
    file = io.StringIO()
    csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    for source in (columns, text(file.getvalue())):
        try:
            training = prepared(source)
        except GLRError:
            continue
        inputs = training.sales.inputs
        assert np.isfinite(training.sales.target).all() and not np.isinf(inputs.numbers).any()
        for feature, values in zip(training.schema.numeric, inputs.numbers, strict=True):
            assert np.nanmin(values) == feature.low <= feature.median <= feature.high == np.nanmax(values)
        for feature, codes in zip(training.schema.categorical, inputs.codes, strict=True):
            assert set(codes) - {MISSING} == set(range(len(feature.levels)))
        if source is columns:
            assert training.n_rows + sum(entry["count"] for entry in training.excluded) == len(columns["price"])
