"""Model files from every release still open, and say what they said then."""

import json
from pathlib import Path
from typing import get_args

import pytest

import glr_model
from glr_model.terms import AnyTerm
from service.report import render_report
from tests.stored.make import answers, training_for

FILES = sorted(Path(__file__).parent.glob("format-*/*.glr"))
# `auto` has kernels in single precision, whose last digits depend on the processor.
SINGLE, DOUBLE = 1e-5, 1e-9


def assert_holds(now, then, relative, absolute=1e-6):
    """Later releases may add fields and reword messages."""
    if isinstance(then, dict):
        for key in then.keys() - {"message", "age_days"}:
            # These are differences of prices, and have the prices' rounding.
            is_amount = key in ("contributions", "reasons", "adjustments") and relative == SINGLE
            assert_holds(now[key], then[key], relative, 1e6 * relative if is_amount else absolute)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair, relative, absolute)
    else:
        assert now == (pytest.approx(then, rel=relative, abs=absolute) if isinstance(then, float) else then)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_opens_whole(path):
    model, then = glr_model.load(path), json.loads(path.with_suffix(".json").read_text())
    assert_holds(answers(model, then["rows"]), then, SINGLE if model.works_out_unknowns else DOUBLE)
    assert "training_rows" in [notice["code"] for notice in model.evaluate(training_for(path.stem))["warnings"]]
    assert "sqft" in render_report(model, "stored", 1)


def test_a_stored_model_that_kept_its_sales_takes_more():
    model = glr_model.load(Path(__file__).parent / "format-2" / "polynomial.glr")
    more = [row | {"sqft": row["sqft"] + 7, "price": row["price"] + 1234} for row in training_for("polynomial")[:50]]
    assert glr_model.fit(more, append=model).card["n_rows"] == model.card["n_rows"] + 50


def test_each_kind_of_term_has_a_stored_file():
    models = [glr_model.load(path) for path in FILES]
    stored = {type(term) for model in models for term in model.estimator.predictor.terms}
    assert stored == set(get_args(get_args(AnyTerm)[0]))
