import csv
import io
import json

import numpy as np
import pytest

from tests.service.servers import HOUSE, SALES, as_csv, refusal
from tests.support import as_rows, made_up_sales


def values(response):
    assert response.status_code == 200, response.text
    return [prediction["value"] for prediction in response.json()["predictions"]]


def test_an_estimate_is_that_of_least_squares(server):
    sqft, price = np.array(SALES["sqft"]), np.array(SALES["price"])
    server.fit("line", features=["sqft"])
    reply = server.predict("line", [{"sqft": 1850}]).json()
    (prediction,) = reply.pop("predictions")
    assert reply == {"model": "line", "version": 1, "estimate": "mean", "level": 0.9, "as_of": None, "age_days": None}
    assert prediction.keys() == {"value", "low", "high"}
    assert prediction["value"] == pytest.approx(np.polyval(np.polyfit(sqft, price, 1), 1850), rel=1e-9)
    assert prediction["low"] < prediction["value"] < prediction["high"]


@pytest.mark.parametrize("count", [1, 2000, 30_000])
def test_every_form_and_size_of_a_table_gets_the_same_estimates(server, count):
    """The sizes are answered on the event loop, on a thread and in a worker process."""
    columns = made_up_sales(count, seed=1)
    by_rows = values(server.predict("homes", as_rows(columns)))
    assert len(by_rows) == count
    assert by_rows[-1] == pytest.approx(values(server.predict("homes", as_rows(columns)[-1:]))[0])
    by_columns = server.post("/predict", json={"model": "homes", "columns": columns}).json()["predictions"]
    assert by_columns["value"] == pytest.approx(by_rows)
    upload = {"files": {"file": as_csv(columns)}, "data": {"model": "homes"}}
    assert values(server.post("/predict", **upload)) == pytest.approx(by_rows)
    scored = server.post("/predict", **upload, headers={"Accept": "text/csv"})
    assert (scored.headers["content-type"], scored.headers["x-model-version"]) == ("text/csv; charset=utf-8", "1")
    table = list(csv.DictReader(io.StringIO(scored.content.decode("utf-8-sig"))))
    assert list(table[0]) == [*columns, "estimate", "low", "high", "warnings", "error"]
    assert [float(row["estimate"]) for row in table] == pytest.approx(by_rows)


@pytest.mark.parametrize(
    ("accept", "kind"),
    [
        ("*/*", "application/json"),
        ("text/csv, */*", "text/csv"),
        ("application/json, text/csv;q=0.5", "application/json"),
        ("application/json;q=0.5, text/csv", "text/csv"),
        ("text/csv;q=0", "application/json"),
    ],
)
def test_accept_chooses_the_format(server, accept, kind):
    response = server.post("/predict", json={"model": "homes", "rows": [HOUSE]}, headers={"Accept": accept})
    assert (response.status_code, response.headers["content-type"].partition(";")[0]) == (200, kind)


def test_fields_match_by_name_and_zips_by_meaning(server):
    rows = [HOUSE, dict(reversed(HOUSE.items())), {" SQFT": 1850, "Beds": 3, "zip": 2139, "colour": "red"}]
    first, *others = values(server.predict("homes", rows))
    assert others == [first, first]


def test_a_misspelt_field_is_refused_with_both_names(server):
    response = server.predict("homes", [{"sqft": 1850, "bedz": 3, "zip": "02139"}])
    detail = refusal(response, 422, "invalid_rows")
    assert "'beds'" in detail and "'bedz'" in detail


def test_a_null_keeps_its_place_and_is_flagged(server):
    rows = [HOUSE | {"sqft": sqft} for sqft in (1000, None, 2000)]
    low, unknown, high = server.predict("homes", rows).json()["predictions"]
    assert [(each["code"], each["field"]) for each in unknown["warnings"]] == [("missing_value", "sqft")]
    assert "warnings" not in low | high and low["value"] < high["value"]


@pytest.mark.parametrize("bad", ["NaN", "Infinity", "-Infinity", "1e999", "true", "1" + "0" * 400, '"big"', "[1]"])
def test_what_is_not_a_number_is_refused_by_row_and_field(server, bad):
    body = json.dumps({"model": "homes", "rows": [HOUSE, HOUSE | {"sqft": "?"}]}).replace('"?"', bad)
    response = server.post("/predict", content=body)
    refusal(response, 422, "invalid_rows")
    assert [(error["row"], error["field"]) for error in response.json()["errors"]] == [(1, "sqft")]


def test_errors_are_capped_and_do_not_echo_the_body(server):
    response = server.predict("homes", [HOUSE | {"sqft": "x" * 1000}] * 500)
    refusal(response, 422, "invalid_rows")
    assert len(response.content) < 10_000


def test_partial_answers_the_good_rows(server):
    good, bad = server.predict("homes", [HOUSE, HOUSE | {"beds": "many"}], partial=True).json()["predictions"]
    assert good["value"] > 0 and bad["value"] is None and bad["error"]["field"] == "beds"


def test_options_reach_the_model(server):
    server.fit("kept", comparables=True, target_transform="log")
    reply = server.predict("kept", explain=True, comparables=3, level=0.5, estimate="mean").json()
    (prediction,) = reply["predictions"]
    assert (reply["level"], reply["estimate"], reply["as_of"]) == (0.5, "mean", max(SALES["date"]))
    assert prediction["baseline"] + sum(prediction["contributions"].values()) == pytest.approx(prediction["value"])
    assert len(prediction["comparables"]) == 3
    assert "comparables" in refusal(server.predict("homes", comparables=3), 422, "invalid_option")


@pytest.mark.parametrize("options", [{"levle": 0.9}, {"level": 1}, {"version": True}, {"version": 0}, {"limits": {}}])
def test_a_bad_option_is_named(server, options):
    assert next(iter(options)) in refusal(server.predict("homes", **options), 422, "invalid_option")


def test_a_body_with_a_byte_order_mark_is_read(server):
    body = json.dumps({"model": "homes", "rows": [HOUSE]}).encode("utf-8-sig")
    assert values(server.post("/predict", content=body)) == values(server.predict("homes"))


def test_an_unknown_model_is_a_404_however_the_rows_come(server):
    assert "'absent'" in refusal(server.predict("absent"), 404, "model_not_found")
    assert "It has: 1" in refusal(server.predict("homes", version=9), 404, "model_not_found")
    upload = server.post("/predict", files={"file": as_csv(SALES)}, data={"model": "absent"})
    refusal(upload, 404, "model_not_found")
