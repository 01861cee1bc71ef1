"""A reply that is made a block at a time is the reply that the whole table gets at once."""

import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from glr_model.model import blocks
from glr_model.pricing.reasons import Reasons
from service import encoding
from service.operations import Operations
from service.replies import ARROW, to_json
from service.settings import Settings
from service.spool import room_for_replies
from tests.service.servers import HOUSE, SALES, refusal
from tests.support import as_rows

# The first block has no warning and no error, and nor has the last.
COLUMNS = {name: values[:60] for name, values in SALES.items() if name != "price"}
COLUMNS["zip"][30], COLUMNS["sqft"][40] = "99999", "large"
OPTIONS = {"partial": True, "explain": True, "comparables": 2}


@pytest.fixture(scope="module")
def operations(tmp_path_factory):
    operations = Operations(Settings(store=str(tmp_path_factory.mktemp("store"))))
    operations.fit(SALES, {"target": "price", "feature_map": "linear", "comparables": True})
    return operations


@pytest.fixture
def answers(operations, monkeypatch):
    monkeypatch.setattr(blocks, "_VALUES_AT_ONCE", 400)
    answers = list(operations.predict_in_blocks(COLUMNS, OPTIONS))
    assert len(answers) > 5
    return answers


def decoded(text):
    return json.loads(text, parse_float=lambda number: pytest.approx(float(number), rel=1e-9, abs=1e-6))


def test_json_rows_and_columns(operations, answers):
    whole = operations.predict(COLUMNS, OPTIONS)
    assert json.loads(b"".join(encoding.as_json_rows(answers))) == decoded(to_json(whole.reply()))
    as_columns = b"".join(encoding.as_json_columns(answers, room_for_replies(2**20)))
    assert json.loads(as_columns) == decoded(to_json(whole.reply(as_columns=True)))


def test_csv_and_arrow(operations, answers):
    whole = operations.predict(COLUMNS, OPTIONS).predictions
    assert_frame_equal(pl.read_csv(b"".join(encoding.as_csv(answers))), pl.read_csv(whole.to_csv()))
    assert_frame_equal(pl.read_ipc_stream(b"".join(encoding.as_arrow(answers))), pl.read_ipc_stream(whole.to_arrow()))


def test_details_written_from_arrays_are_those_of_the_rows(operations):
    predictions = operations.predict(COLUMNS, OPTIONS | {"confidence": True}).predictions
    amounts = predictions.details["contributions"]
    amounts["sqft"][3] = amounts["zip"][4] = amounts["zip"][5] = amounts["sqft"][5] = np.nan
    for each in amounts.values():
        each[6] = np.nan
    predictions.details["reasons"] = Reasons({"sqft": 'A "size"},', "beds": 'A "size"},'}, amounts)
    rows = json.loads(predictions.to_json())
    assert rows == predictions.rows()
    for row in rows[:30]:
        given = row["contributions"]
        assert sorted(name for reason in row["reasons"] for name in reason["features"]) == sorted(given)
        totals = [sum(map(given.get, reason["features"])) for reason in row["reasons"]]
        assert [reason["amount"] for reason in row["reasons"]] == pytest.approx(sorted(totals, key=abs, reverse=True))


def test_arrow_goes_in_with_its_options_in_the_url(server):
    houses = {name: SALES[name] for name in COLUMNS}
    arrow = {"content": pl.DataFrame(houses).write_ipc_stream(None).getvalue(), "headers": {"Content-Type": ARROW}}
    expected = server.predict("homes", as_rows(houses), level=0.5).json()["predictions"]
    assert server.post("/predict?model=homes&level=0.5", **arrow).json()["predictions"] == expected
    refusal(server.post("/predict?model=homes&levle=0.5", **arrow), 422, "invalid_option")


def test_a_csv_reply_says_in_a_header_how_its_file_was_read(server):
    file = "Häuser 2025\n\nsqft,beds,zip\n1850,3,02139\n".encode("utf-16")
    sent = {"files": {"file": file}, "data": {"model": "homes"}}
    read = json.loads(server.post("/predict", **sent, headers={"Accept": "text/csv"}).headers["X-Read"])
    assert read == server.post("/predict", **sent).json()["read"] and "Häuser" in str(read)


def test_no_rows_make_an_empty_reply(operations):
    answers = list(operations.predict_in_blocks({name: [] for name in COLUMNS}, {}))
    assert json.loads(b"".join(encoding.as_json_rows(answers)))["predictions"] == []
    assert json.loads(b"".join(encoding.as_json_columns(answers, room_for_replies(1))))["predictions"]["value"] == []


def test_a_bad_row_in_a_late_block_refuses_the_whole_call(server):
    refused = server.predict("homes", [HOUSE] * 50_000 + [HOUSE | {"sqft": "large"}])
    assert refusal(refused, 422, "invalid_rows").startswith("Row 50000")
