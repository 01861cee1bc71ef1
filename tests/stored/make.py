"""Writes the files for a new model format: uv run python -m tests.stored.make"""

import json
from pathlib import Path

import numpy as np

import glr_model
from glr_model.model.file import FORMAT
from tests.support import as_rows, made_up_sales

OPTIONS = {
    "auto": {},
    "polynomial": {"feature_map": {"kind": "polynomial", "degree": 2, "interactions": True}, "comparables": True},
    "projections": {"feature_map": {"kind": "projections", "count": 8}, "ridge": 0.5},
    "spline": {"feature_map": "spline", "target_transform": "log"},
}


def sales():
    """With gaps, and a price that varies by place at two scales, so that every kind of term is wanted."""
    columns, random = made_up_sales(600), np.random.default_rng(0)
    north, east = random.uniform(0, 1, (2, 60)).repeat(10, axis=1) + random.normal(0, 0.002, (2, 600))
    place = 0.1 * np.sin(5 * north) * np.array(columns["beds"]) + random.normal(0, 0.2, 60).repeat(10)
    columns |= {"lat": (47 + north).tolist(), "long": (east - 123).tolist()}
    columns["price"] = (columns["price"] * np.exp(place)).round(-2).tolist()
    columns["beds"][::30] = [None] * 20
    return as_rows(columns)


def answers(model, rows):
    options = {"explain": True, "comparables": 2 * model.card["comparables"]}
    return {
        "rows": rows,
        "card": model.card,
        "weights": model.weights(),
        "default": model.predict(rows, **options).reply(),
        "mean": model.predict(rows, estimate="mean", level=0.5).reply(),
    }


if __name__ == "__main__":
    folder = Path(__file__).with_name(f"format-{FORMAT}")
    folder.mkdir()  # A format's files are never rewritten.
    training = sales()
    first, second, third = training[1:4]
    asked = [first, second | {"sqft": 5000, "zip": "60601", "date": "2027-01-01"}, third | {"beds": None, "lat": 48.5}]
    for name, options in OPTIONS.items():
        model = glr_model.fit(training, target="price", **options)
        model.save(folder / f"{name}.glr")
        (folder / f"{name}.json").write_text(json.dumps(answers(model, asked)) + "\n")
