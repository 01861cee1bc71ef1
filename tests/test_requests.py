"""Which names a row needs, what is left out, the earlier sale, and `as_of`."""

import io
import json
import tracemalloc
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

import glr_model
from glr_model.errors import InvalidOption, InvalidRows
from glr_model.options import PredictOptions
from tests.support import as_rows, made_up_sales
from tests.tables.helpers import text

HOUSE = {"sqft": 1850, "beds": 3, "zip": "02139", "date": "2024-06-01"}
SHORT = {"sqft": 1850, "zip": "02139"}
SALES = made_up_sales() | {"listing_id": list(range(400))}


@pytest.fixture(scope="module")
def auto():
    return glr_model.fit(SALES, target="price")


@pytest.fixture(scope="module")
def named():
    return glr_model.fit(SALES, target="price", feature_map="linear")


def forms(row):
    """One row as rows that are alike, rows that are not, lists, a frame and a file."""
    frame = pd.DataFrame([row])
    return [row], [row, HOUSE], frame.to_dict("list"), frame, text(frame.to_csv(index=False))


def parsed(model, table, **options):
    return model.parser(glr_model.Limits()).parse(table, PredictOptions.parse(options), partial=False)


def left_out(model, table):
    mask, features = parsed(model, table).left_out, model.schema.numeric + model.schema.categorical
    return None if mask is None else [[f.name for f, out in zip(features, row, strict=True) if out] for row in mask.T]


def day(written):
    return (date.fromisoformat(written) - date(1970, 1, 1)).days


def test_what_is_left_out_is_told_from_null(auto):
    for table in forms(SHORT):
        assert left_out(auto, table)[0] == ["beds"]
    assert left_out(auto, [HOUSE, {"beds": 2, "sqft": None}, SHORT]) == [[], ["zip"], ["beds"]]
    assert left_out(auto, [HOUSE | {"beds": None}, SHORT | {"beds": 3}]) is None


def test_a_named_map_needs_every_feature(named):
    for table in forms(SHORT):
        with pytest.raises(InvalidRows, match=r"'beds' is missing.*refit"):
            named.predict(table, allow_missing=True)


@pytest.mark.parametrize(
    ("name", "message"), [("bedz", "'beds' is missing, but 'bedz' was sent"), ("rooms", "'rooms' was no column")]
)
def test_a_strange_name_beside_a_left_out_feature_may_be_its_misspelling(auto, name, message):
    for table in forms(SHORT | {name: 3}):
        with pytest.raises(InvalidRows, match=message):
            auto.predict(table)
        assert auto.predict(table, allow_missing=True).value[0] == pytest.approx(auto.predict([SHORT]).value[0])


def test_other_names_are_no_misspelling(auto):
    rows = [SHORT | {"Listing_ID": 7, "price": 1}, SHORT | {"beds": 3, "colour": "red", "updated_at": 1}]
    assert left_out(auto, rows) == [["beds"], []]


@pytest.mark.parametrize("row", [{}, {"colour": "red"}, {"last_sale_price": 300_000}])
def test_a_row_with_no_feature_is_always_an_error(auto, row):
    with pytest.raises(InvalidRows, match="Row 1: None of the model's features is given"):
        auto.predict([SHORT, row], allow_missing=True)


def test_the_schema_shows_the_short_request(auto):
    schema = auto.row_schema()
    assert (schema["required"], list(schema["examples"][0])) == ([], ["zip", "sqft"])
    assert np.isfinite(auto.predict(schema["examples"]).value).all()


def test_the_earlier_sale_is_read_in_every_form(auto):
    for table in forms(SHORT | {"last_sale_price": "$310,000", "Last_Sale_Date": "2019-03-04"}):
        rows = parsed(auto, table)
        assert rows.inputs.earlier[:, 0].tolist() == [310_000, day("2019-03-04")]
        assert np.isnan(rows.inputs.earlier[:, 1:]).all()
        assert rows.as_of == max(SALES["date"])
    assert parsed(auto, [HOUSE]).inputs.earlier is None
    assert np.isnan(parsed(auto, [HOUSE | {"last_sale_price": 0}]).inputs.earlier).all()


def test_the_earlier_date_is_no_misspelling_of_the_sale_date(named):
    assert named.predict([SHORT | {"beds": 3, "last_sale_date": "2019-03-04"}]).as_of == max(SALES["date"])


@pytest.mark.parametrize(
    ("name", "value"),
    [("last_sale_price", each) for each in (-5, "dear", 1e12, True)]
    + [("last_sale_date", each) for each in ("soon", "2024-06-02")],
)
def test_a_nonsensical_earlier_sale_is_an_error(auto, name, value):
    for table in forms(HOUSE | {name: value}):
        assert auto.predict(table, partial=True).errors[0]["field"] == name


def test_an_undated_house_may_have_sold_since_training_but_not_in_the_future(auto):
    rows = [SHORT | {"last_sale_date": str(each)} for each in (date.today(), "2199-01-01")]
    assert list(auto.predict(rows, partial=True).errors) == [1]


def test_a_target_named_like_the_earlier_price_is_not_taken_for_it():
    sales = made_up_sales(60)
    sales["last_sale_price"] = sales.pop("price")
    assert parsed(glr_model.fit(sales, target="last_sale_price"), sales).inputs.earlier is None


@pytest.mark.parametrize("kind", ["auto", "named"])
def test_as_of_is_as_if_every_date_were_rewritten(kind, request):
    model = request.getfixturevalue(kind)
    expected = model.predict([HOUSE | {"date": "2025-01-01"}]).value[0]
    for row in (HOUSE, HOUSE | {"date": "soon"}, SHORT | {"beds": 3, "sale_date": "2024-01-01"}):
        for table in forms(row):
            answer = model.predict(table, as_of="2025-01-01")
            assert (answer.as_of, *answer.value) == ("2025-01-01", *[pytest.approx(expected)] * len(answer))
    sales = made_up_sales(50, seed=1)
    rewritten = model.evaluate(sales | {"date": ["2025-01-01"] * 50})
    assert model.evaluate(sales, as_of="2025-01-01")["metrics"] == pytest.approx(rewritten["metrics"])


@pytest.mark.parametrize("as_of", [20250101, "0", "01/02/2025", "2025-02-30", True])
def test_as_of_must_be_a_date(named, as_of):
    with pytest.raises(InvalidOption, match="as_of"):
        named.predict([HOUSE], as_of=as_of)


def test_as_of_needs_a_model_with_a_sale_date():
    model = glr_model.fit(SALES, target="price", features=["sqft"], feature_map="linear")
    with pytest.raises(InvalidOption, match="no sale date"):
        model.predict([HOUSE], as_of="2025-01-01")


@pytest.mark.parametrize("rows", [[{}] * 24_000, [{f"wrong_{row}": 1} for row in range(5000)]])
def test_many_bad_rows_are_refused_in_little_memory(rows):
    wide = {f"x{column}": np.random.default_rng(column).random(200) for column in range(80)}
    model = glr_model.fit(wide, target="x0", feature_map="linear")
    tracemalloc.start()
    with pytest.raises(InvalidRows, match="Row 0: 'x1' is missing") as refusal:
        model.predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(refusal.value.errors) == 20
    assert peak < 8 * 2**20


def test_empty_rows_cannot_ask_for_a_huge_partial_answer(auto):
    with pytest.raises(glr_model.GLRError, match="hardly any"):
        auto.predict([{}] * 500_000, partial=True)


ODD = as_rows(made_up_sales(120, seed=2))
ODD[0]["zip"], ODD[7]["sqft"], ODD[8]["sqft"], ODD[-1]["sqft"] = "99999", "big", None, 9000


@pytest.mark.parametrize("rows", [ODD, ODD[10:-1], ODD[:3], []])
@pytest.mark.parametrize("explain", [False, True])
def test_json_csv_and_arrow_say_what_the_rows_do(named, rows, explain):
    answer = named.predict(rows, partial=True, explain=explain)
    assert json.loads(answer.to_json()) == answer.rows()
    assert json.loads(answer.to_json(as_columns=True)) == answer.columns()
    arrow, csv = pl.read_ipc_stream(io.BytesIO(answer.to_arrow())), pl.read_csv(answer.to_csv())
    assert arrow.schema == pl.read_ipc_stream(io.BytesIO(named.predict([HOUSE], explain=explain).to_arrow())).schema
    for row, in_arrow, in_csv in zip(answer, arrow.to_dicts(), csv.to_dicts(), strict=True):
        assert (row["value"], row["high"]) == (in_arrow["value"], in_arrow["high"])
        assert row["value"] == in_csv["estimate"]
        assert row.get("error") == in_arrow["error"]
        assert [each["code"] for each in row.get("warnings", [])] == [
            each["code"] for each in in_arrow["warnings"] or []
        ]
        assert row.get("contributions", {}).get("sqft") == in_csv.get("contribution_sqft")


@pytest.mark.parametrize("table", [ODD, text(pd.DataFrame(ODD).to_csv(index=False, sep=";"))])
def test_blocks_join_to_the_whole(named, table):
    options = PredictOptions(partial=True, like_input=True)
    whole = named.parser(glr_model.Limits()).parse(table, options, partial=True)
    blocks = [named.pricer.price(block, options) for block in whole.blocks(48)]
    joined = b"".join(block.to_csv(header=block is blocks[0]) for block in blocks)
    assert joined == named.pricer.price(whole, options).to_csv()
