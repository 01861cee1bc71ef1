"""Model files from every release still open, and say what they said then."""

import json
from pathlib import Path
from typing import get_args

import pytest

import glr_model
from glr_model.terms import AnyTerm
from service.report import render_report
from tests.stored.make import answers, sales

FILES = sorted(Path(__file__).parent.glob("format-*/*.glr"))


def assert_holds(now, then):
    """Later releases may add fields and reword messages."""
    if isinstance(then, dict):
        for key in then.keys() - {"message"}:
            assert_holds(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, rel=1e-9, abs=1e-6) if isinstance(then, float) else then)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_opens_whole(path):
    model, then = glr_model.load(path), json.loads(path.with_suffix(".json").read_text())
    assert_holds(answers(model, then["rows"]), then)
    assert "training_rows" in [notice["code"] for notice in model.evaluate(sales())["warnings"]]
    assert "sqft" in render_report(model, "stored", 1)


def test_each_kind_of_term_has_a_stored_file():
    models = [glr_model.load(path) for path in FILES]
    stored = {type(term) for model in models for term in model.estimator.predictor.terms}
    assert stored == set(get_args(get_args(AnyTerm)[0]))
