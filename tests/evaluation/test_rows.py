"""Which rows an evaluation scores, and what it says of them."""

import json

import numpy as np
import pytest

import glr_model
from glr_model.data.sales import Inputs, Sales
from glr_model.errors import InvalidOption, InvalidRows, InvalidTable
from glr_model.evaluation.sketch import RowSketch
from tests.support import as_rows, made_up_sales

TRAINING = as_rows(made_up_sales())


@pytest.fixture(scope="module")
def model():
    fitted = glr_model.fit(TRAINING, target="price", feature_map="linear", target_transform="log")
    return glr_model.Model.from_bytes(fitted.to_bytes())


@pytest.fixture
def rows():
    return as_rows(made_up_sales(200, seed=1))


def warnings(evaluation):
    return {each["code"]: each for each in evaluation["warnings"]}


def test_rows_that_cannot_be_scored_are_counted_and_misses_are_not(model, rows):
    rows[1]["price"], rows[2]["price"], rows[3]["sqft"], rows[4]["sqft"] = None, "call us", "big", 1e12
    rows[5]["zip"], rows[6]["sqft"], rows[7]["price"], rows[8]["price"] = "99999", None, 9e7, 1
    evaluation = model.evaluate(rows)
    assert [(each["count"], each["rows"]) for each in evaluation["excluded"]] == [(1, [1]), (1, [2]), (2, [3, 4])]
    assert evaluation["metrics"] == pytest.approx(model.evaluate([rows[0], *rows[5:]])["metrics"])
    assert (evaluation["worst"][0]["row"], evaluation["worst_ratios"][0]["row"]) == (7, 8)
    assert evaluation["worst"][0]["error"] == pytest.approx(model.predict([rows[7]]).value[0] - 9e7)
    assert warnings(evaluation)["unseen_category"]["count"] == 1


def test_two_models_are_scored_on_the_rows_that_both_can_score(model, rows):
    narrow = glr_model.fit(TRAINING, target="price", feature_map="linear", features=["sqft"])
    rows[9]["beds"] = "several"
    evaluation = narrow.evaluate(rows, against=model)
    assert evaluation["metrics"]["n"] == evaluation["against"]["metrics"]["n"] == 199
    assert evaluation["excluded"][0]["rows"] == [9]
    assert "other version" in evaluation["excluded"][0]["reason"]


def test_undefined_figures_are_null(model, rows):
    one = model.evaluate(rows[:1], against=model, by="zip")
    assert (one["metrics"]["r2"], one["ratio_study"]["prb"], one["ratio_study"]["cod"]) == (None, None, 0)
    assert one["ratio_study"]["intervals"]["cod"] == {"low": None, "high": None}
    rows[3]["price"] = 0
    gift = model.evaluate(rows, against=model, by="zip")
    assert (gift["metrics"]["n"], gift["metrics"]["mape"], gift["ratio_study"]["cod"]) == (200, None, None)
    assert "row 3" in warnings(gift)["price_not_positive"]["message"]
    assert model.evaluate(rows, level=0.9999)["metrics"]["coverage"] is None
    json.dumps([one, gift], allow_nan=False)


def test_spellings_of_one_value_are_one_group(model, rows):
    for row, code, ward in zip(rows, ["02139", 2139, "2139.0", "02139-4307"], [10, "9", " 9", None], strict=False):
        row |= {"zip": code, "ward": ward}

    def sizes(by):
        return [(each["value"], each["metrics"]["n"]) for each in model.evaluate(rows[:4], by=by)["groups"]]

    assert sizes("zip") == [("02139", 4)]
    assert sizes("ward") == [("9", 2), ("10", 1), (None, 1)]


def test_the_training_rows_are_recognised_from_a_file_too(model, rows, tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("\n".join(",".join(map(str, line)) for line in [TRAINING[0], *(row.values() for row in TRAINING)]))
    for table in (path, TRAINING[::-1], TRAINING[:100], TRAINING[:200] + rows):
        assert "training_rows" in warnings(model.evaluate(table))
    other = glr_model.fit(rows, target="price", feature_map="linear")
    assert "other version" in warnings(model.evaluate(rows, against=other))["training_rows"]["message"]
    tiny = glr_model.fit(rows[:4], target="price", features=["sqft"], feature_map="linear")
    assert "training_rows" in warnings(tiny.evaluate(rows[:4]))


def test_fresh_sales_from_the_same_market_raise_no_alarm(model):
    for seed in range(1, 30):
        assert not {"training_rows", "unlike_training"} & set(warnings(model.evaluate(made_up_sales(100, seed))))


def test_the_sketch_cannot_pick_out_a_price():
    """Someone who knows a house and tries prices finds that many fit as well as the real one."""

    def sales(sqft, prices):
        count = len(prices)
        return Sales(Inputs(sqft[None], np.empty((0, count), int)), prices, np.ones(count), np.arange(count))

    random = np.random.default_rng(0)
    sqft, prices = random.uniform(600, 4000, 2000), random.integers(100, 900, 2000) * 1000.0
    sketch, guesses = RowSketch.of(sales(sqft, prices)), np.arange(100, 900) * 1000.0
    rivals = []
    for size, price in zip(sqft[:50], prices, strict=False):
        evidence = sketch.evidence(sales(np.full(800, size), guesses).fingerprints)
        rivals.append(np.count_nonzero(evidence >= evidence[guesses == price]) - 1)
    assert min(rivals) > 0
    assert np.median(rivals) > 100


@pytest.mark.parametrize("column", ["sqft", "price", "zip"])
def test_another_unit_or_market_is_flagged(model, rows, column):
    for row in rows:
        row[column] = "10001" if column == "zip" else row[column] / 11
    assert warnings(model.evaluate(rows))["unlike_training"]["columns"] == [column]


def test_bad_input_says_what_is_needed(model, rows):
    with pytest.raises(InvalidRows, match=r"'price' is missing.*'sale_price'"):
        model.evaluate([{name.replace("price", "sale_price"): value for name, value in rows[0].items()}])
    with pytest.raises(InvalidRows, match="'sqft' is missing"):
        model.evaluate([{name: value for name, value in rows[0].items() if name != "sqft"}])
    with pytest.raises(InvalidRows, match="No row can be scored"):
        model.evaluate([rows[0] | {"price": None}])
    with pytest.raises(InvalidTable, match="no rows"):
        model.evaluate({name: [] for name in rows[0]})
    with pytest.raises(InvalidOption, match=r"'zipp'.*'zip'"):
        model.evaluate(rows, by="zipp")
    with pytest.raises(InvalidOption, match="10,000 at most"):
        model.evaluate(made_up_sales(10_001) | {"parcel": np.arange(10_001)}, by="parcel")
    with pytest.raises(InvalidOption, match="same target"):
        model.evaluate(rows, against=glr_model.fit(rows, target="sqft", features=["beds"], feature_map="linear"))
    other_rows = [{"sqft": row["sqft"], "rent": row["price"] / 200} for row in rows]
    with pytest.raises(InvalidOption, match=r"'price' and the other 'rent'"):
        model.evaluate(rows, against=glr_model.fit(other_rows, target="rent", feature_map="linear"))


def test_rows_that_a_fit_would_set_aside_are_not_scored():
    def register(seed):
        sales = [row | {"parcel_id": f"P{seed}-{at}"} for at, row in enumerate(as_rows(made_up_sales(300, seed)))]
        return sales + sales[:4]

    model = glr_model.fit(register(0), target="price")
    for options in ({}, {"as_of": "2025-01-01"}):
        evaluation = model.evaluate(register(1), **options)
        assert evaluation["metrics"]["n"] == 300
        assert evaluation["excluded"] == model.card["excluded"]
        assert "training_rows" in warnings(model.evaluate(register(0)[:300], **options))
