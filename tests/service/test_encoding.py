"""A reply that is made a block at a time is the reply that the whole table gets at once."""

import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from glr_model.model import blocks
from service import encoding
from service.operations import Operations
from service.replies import to_json
from service.settings import Settings
from service.spool import room_for_replies
from tests.service.servers import HOUSE, SALES, refusal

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


def test_no_rows_make_an_empty_reply(operations):
    answers = list(operations.predict_in_blocks({name: [] for name in COLUMNS}, {}))
    assert json.loads(b"".join(encoding.as_json_rows(answers)))["predictions"] == []
    assert json.loads(b"".join(encoding.as_json_columns(answers, room_for_replies(1))))["predictions"]["value"] == []


def test_a_bad_row_in_a_late_block_refuses_the_whole_call(server):
    refused = server.predict("homes", [HOUSE] * 50_000 + [HOUSE | {"sqft": "large"}])
    assert refusal(refused, 422, "invalid_rows").startswith("Row 50000")
