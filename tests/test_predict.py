"""Requests: what is taken, what is refused, and what is flagged."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glr_model
from glr_model.errors import InvalidOption, InvalidRows, TooLarge
from tests.support import as_rows, codes, made_up_sales

HOUSE = {"sqft": 1850, "beds": 3, "zip": "02139", "date": "2024-06-01"}


def without(name):
    return {key: value for key, value in HOUSE.items() if key != name}


@pytest.fixture(scope="module", params=["quadratic", "auto"])
def model(request):
    return glr_model.fit(made_up_sales(), target="price", feature_map=request.param, comparables=True)


def test_every_form_of_table_gets_the_same_answer(model, tmp_path):
    columns = made_up_sales(50, seed=1)
    pd.DataFrame(columns).to_csv(tmp_path / "houses.csv", index=False)
    arrays = {name: np.array(values) for name, values in columns.items()}
    expected = model.predict(as_rows(columns)).reply()
    for table in (columns, arrays, pd.DataFrame(columns), pl.DataFrame(columns), tmp_path / "houses.csv"):
        assert model.predict(table).reply() == expected


def test_an_estimate_is_the_same_alone_or_in_a_batch(model):
    rows = as_rows(made_up_sales(5000, seed=1))
    together = model.predict(rows).numbers
    for index in (0, 2047, 2048, 4999):
        assert model.predict([rows[index]]).numbers[:, 0] == pytest.approx(together[:, index], rel=1e-12)


def test_fields_match_by_name_whatever_their_order_case_or_company(model):
    shuffled = {" ZIP": "02139", "colour": [1], "Date ": "2024-06-01", "beds": 3, "SqFt": 1850}
    first, second = model.predict([HOUSE, shuffled])
    assert first == pytest.approx(second, rel=1e-12)
    assert set(first) == {"value", "low", "high"}


def test_all_spellings_of_a_zip_are_one(model):
    answers = model.predict([HOUSE | {"zip": code} for code in ("02139", 2139, 2139.0, "2139.0", "02139-4307")])
    assert np.ptp(answers.value) < 1e-6
    assert answers.warnings == {}


def test_a_misspelt_field_is_named_beside_the_right_one(model):
    for table in (
        [without("beds") | {"bedz": 3}],
        {name: [value] for name, value in (without("beds") | {"bedz": 3}).items()},
    ):
        with pytest.raises(InvalidRows, match=r"'beds' is missing, but 'bedz' was sent"):
            model.predict(table)


def test_the_sale_date_may_be_left_out(model):
    newest = max(made_up_sales()["date"])
    mixed = model.predict([without("date"), HOUSE | {"date": newest}, HOUSE])
    assert mixed.as_of == newest
    assert mixed[0] == pytest.approx(mixed[1], rel=1e-12) != mixed[2]
    assert model.predict([HOUSE]).as_of is None


@pytest.mark.parametrize("name", ["dat", "sale_date", "saledate", "Date Sold"])
def test_a_misnamed_sale_date_is_not_silently_replaced(model, name):
    with pytest.raises(InvalidRows, match=name):
        model.predict([without("date") | {name: "2024-01-05"}])


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"sqft": None}, "missing_value"),
        ({"zip": None}, "missing_value"),
        ({"zip": "99999"}, "unseen_category"),
        ({"beds": 50}, "out_of_range"),
        ({"date": "2029-01-01"}, "out_of_range"),
    ],
)
def test_an_unusual_row_keeps_its_place_with_a_warning_and_a_wider_range(model, change, code):
    before, unusual, after = model.predict([HOUSE, HOUSE | change, HOUSE])
    assert before == pytest.approx(after, rel=1e-12)
    assert (unusual["warnings"][0]["code"], unusual["warnings"][0]["field"]) == (code, *change)

    def width(answer):
        log_target = model.card["target_transform"] == "log"
        return answer["high"] / answer["low"] if log_target else answer["high"] - answer["value"]

    assert width(unusual) > width(before)


@pytest.mark.parametrize("names", [("10001", "20002"), ("20002", "10001")])
def test_an_unseen_zip_gets_the_average_effect(names):
    table = {"zip": [*names] * 2, "price": [900, 300] * 2}
    (answer,) = glr_model.fit(table, target="price", feature_map="linear").predict([{"zip": "30003"}], level=0.5)
    assert (answer["value"], codes(answer["warnings"])) == (pytest.approx(600), ["unseen_category"])


def test_a_common_blank_is_an_ordinary_level():
    table = {"pool": ["NA", "heated", "", "plain"] * 10, "price": [100, 150, 100, 130] * 10}
    (answer,) = glr_model.fit(table, target="price", feature_map="linear").predict([{"pool": None}], level=0.5)
    assert answer["value"] == pytest.approx(100)
    assert "warnings" not in answer


def test_a_negative_price_is_flagged_even_from_values_within_range():
    table = {"sqft": [1, 2, 3, 9, 10, 8], "age": [1, 3, 2, 10, 8, 9], "price": [10, 5, 15, 5, 20, 5]}
    (answer,) = glr_model.fit(table, target="price", feature_map="linear").predict([{"sqft": 1, "age": 10}], level=0.5)
    assert (answer["value"], codes(answer["warnings"])) == (pytest.approx(-35), ["negative_estimate"])


BAD_CELLS = [
    *({"sqft": value} for value in (float("nan"), float("inf"), True, "big", [1], {}, 5e6, 10**400, "NaN")),
    *({"date": value} for value in ("soon", "2024-13-01", False)),
    *({"zip": value} for value in (float("nan"), ["02139"], True)),
]


@pytest.mark.parametrize("change", BAD_CELLS, ids=lambda change: str(change)[:20])
def test_a_bad_cell_names_its_row_and_field(model, change):
    rows = [HOUSE, HOUSE | change, HOUSE]
    with pytest.raises(InvalidRows, match="Row 1") as refusal:
        model.predict(rows)
    assert [(error["row"], error["field"]) for error in refusal.value.errors] == [(1, *change)]
    good, bad, also_good = model.predict(rows, partial=True, explain=True, comparables=1)
    assert [good["value"], also_good["value"]] == pytest.approx([model.predict([HOUSE]).value[0]] * 2, rel=1e-12)
    assert bad == {"value": None, "low": None, "high": None, "error": bad["error"] | {"field": next(iter(change))}}


def test_auto_alone_refuses_a_negative_where_there_never_was_one(model):
    (answer,) = model.predict([HOUSE | {"sqft": -5}], partial=True)
    assert ("error" in answer) == (model.card["feature_map"]["kind"] == "auto")


@pytest.mark.parametrize("row", [without("beds") | {"bedz": 3}, HOUSE | {"sqft": float("nan")}, HOUSE])
def test_a_tuple_is_read_as_a_list_is(model, row):
    assert model.predict((HOUSE, row), partial=True).rows() == model.predict([HOUSE, row], partial=True).rows()


def test_the_csv_shows_the_rows_as_they_were_when_priced(model):
    alike, unlike = [dict(HOUSE)], [dict(HOUSE), without("date")]
    lists = {name: [value] for name, value in HOUSE.items()}
    arrays = {name: np.array(values) for name, values in (lists | {"lot": [5000.0]}).items()}
    answers = [model.predict(table) for table in (alike, unlike, lists, arrays)]
    alike[0]["sqft"] = unlike[0]["sqft"] = lists["sqft"][0] = arrays["sqft"][0] = arrays["lot"][0] = 7
    assert [answer.to_csv().splitlines()[1][:12] for answer in answers] == [b"1850,3,02139"] * 4
    assert b",5000," in answers[-1].to_csv()


@pytest.mark.parametrize("rows", [[HOUSE, 7], [None, 7]])
def test_the_csv_has_a_line_for_a_row_that_is_no_object(model, rows):
    _, _, last = model.predict(rows, partial=True).to_csv().decode().splitlines()
    assert last.lstrip(",") == "A row must be an object of names and values."


def test_a_file_is_always_answered_in_part(model, tmp_path):
    (tmp_path / "houses.csv").write_text("sqft,beds,zip\n1850,3,02139\nbig,3,02139\n9e9,3,02139\n")
    answers = model.predict(tmp_path / "houses.csv")
    assert np.isnan(answers.value).tolist() == [False, True, True]
    assert answers.to_csv().decode().splitlines()[0] == "sqft,beds,zip,estimate,low,high,warnings,error"


@pytest.mark.parametrize("transform", ["none", "log"])
def test_an_estimate_that_overflows_is_an_error(transform):
    x = np.linspace(0, 1, 30)
    feature_map = {"kind": "projections", "activation": "exp", "vectors": [[1.0]]}
    model = glr_model.fit({"x": x, "y": np.exp(x)}, target="y", feature_map=feature_map, target_transform=transform)
    with pytest.raises(InvalidRows, match="overflows") as refusal:
        model.predict([{"x": -900}])
    assert refusal.value.errors[0]["field"] == "x"


def test_values_within_the_data_that_overflow_together_are_an_error():
    x, gap = np.linspace(0, 3000, 30), np.arange(30) % 3
    feature_map = {"kind": "projections", "activation": "exp", "vectors": [[1.0, -1.0]]}
    model = glr_model.fit({"a": x + gap, "b": x, "y": np.exp(-gap)}, target="y", feature_map=feature_map)
    assert model.card["importance"] == pytest.approx({"a": 0.5, "b": 0.5})
    with pytest.raises(InvalidRows, match="overflows"):
        model.predict([{"a": 10, "b": 2000}])


def test_one_wild_miss_leaves_the_ranges_even():
    random = np.random.default_rng(0)
    sqft, noise = random.uniform(1000, 3000, 900), random.normal(0, 10, 900)
    table = {"sqft": sqft, "lot": np.append(1e6, random.normal(size=899)), "price": 0.15 * sqft + noise}
    answer = glr_model.fit(table, target="price", feature_map="linear").predict(table)
    assert answer.high - answer.value == pytest.approx(1.645 * 10, rel=0.25)


@pytest.mark.parametrize(
    ("table", "options", "error", "message"),
    [
        ([HOUSE], {"levl": 0.5}, InvalidOption, "Did you mean 'level'"),
        ([HOUSE], {"level": 90}, InvalidOption, "less than 1"),
        ([HOUSE, 7], {}, InvalidRows, "Row 1: A row must be an object"),
        ([HOUSE | {"SQFT": 1}], {}, InvalidRows, "given twice"),
        ({"sqft": [1, 2], "beds": [3], "zip": ["02139"]}, {}, InvalidRows, "equally long"),
        ([HOUSE] * 3, {"limits": glr_model.Limits(max_rows=2)}, TooLarge, "max_rows"),
        ([HOUSE | {"zip": "9" * 99}], {"limits": glr_model.Limits(max_cell_length=50)}, TooLarge, "max_cell_length"),
        ([HOUSE | {"k" * 999: 1}], {}, TooLarge, "max_name_length"),
    ],
)
def test_a_bad_request_says_what_to_change(model, table, options, error, message):
    with pytest.raises(error, match=message):
        model.predict(table, **options)


def test_no_rows_get_no_predictions(model):
    assert model.predict([], explain=True, comparables=2).reply()["predictions"] == []


VALUES = st.one_of(
    st.none(), st.booleans(), st.floats(), st.integers(), st.text(max_size=12), st.lists(st.none(), max_size=1)
)


@given(
    st.lists(st.dictionaries(st.sampled_from([*HOUSE, "SQFT", "x"]), VALUES).map(HOUSE.__or__), max_size=4),
    st.booleans(),
)
def test_any_rows_get_an_answer_each_in_strict_json(model, rows, as_columns):
    answers = model.predict(rows, partial=True, explain=True, comparables=2, estimate="mean")
    json.dumps(answers.reply(as_columns), allow_nan=False)
    assert [("error" in answer) for answer in answers] == np.isnan(answers.value).tolist()
    assert [answers[row] for row in range(len(rows))] == list(answers)


def test_the_schema_describes_a_row_and_its_example_is_answered(model):
    schema = model.row_schema()
    assert schema["required"] == ([] if model.card["feature_map"]["kind"] == "auto" else ["sqft", "beds", "zip"])
    assert schema["examples"][0]["sqft"] == pytest.approx(np.median(made_up_sales()["sqft"]), abs=5)
    assert model.predict(schema["examples"][-1:]).warnings == {}


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_ranges_hold_new_prices_as_often_as_promised_at_every_price(level):
    model = glr_model.fit(made_up_sales(5000), target="price", feature_map="quadratic")
    fresh = made_up_sales(5000, seed=1)
    answers = model.predict(fresh, level=level)
    held = ((answers.low <= fresh["price"]) & (fresh["price"] <= answers.high))[np.argsort(answers.value)]
    assert held.mean() == pytest.approx(level, abs=3 * np.sqrt(2 * level * (1 - level) / 5000))
    assert held.reshape(2, -1).mean(axis=1) == pytest.approx([level] * 2, abs=0.04)


def test_a_range_that_cannot_keep_its_promise_is_withheld():
    def answer(n):
        table = {"sqft": np.arange(n) * 100 + 1000, "price": np.arange(n) * 20 + np.arange(n) % 3 * 9 + 200}
        return glr_model.fit(table, target="price", feature_map="linear").predict([{"sqft": 1500}], level=0.95)[0]

    (warning,) = answer(10)["warnings"]
    assert (warning["code"], warning["rows_needed"]) == ("too_few_rows", 19)
    assert (answer(18)["low"], answer(18)["high"]) == (None, None)
    assert answer(19)["low"] < answer(19)["high"]


def test_a_coordinate_of_zero_is_unknown_in_a_request_if_it_was_in_training():
    random = np.random.default_rng(0)
    table = {
        "lat": random.uniform(47, 48, 99),
        "long": random.uniform(-123, -122, 99),
        "price": random.uniform(1, 9, 99),
    }
    table["lat"][:5] = table["long"][:5] = 0
    model = glr_model.fit(table, target="price", feature_map="linear")
    zero, null = model.predict([{"lat": 0.0, "long": 0}, {"lat": None, "long": None}])
    assert (zero["value"], zero["warnings"]) == (pytest.approx(null["value"]), null["warnings"])
