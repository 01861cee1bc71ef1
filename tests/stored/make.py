"""Writes the files for a new model format: uv run python -m tests.stored.make"""

import json
from pathlib import Path

import numpy as np

import glr_model
from glr_model.model.file import FORMAT
from tests.support import as_rows, made_up_sales

OPTIONS = {
    "auto": {"comparables": True},
    "auto-codes": {"increasing": ["sqft"]},
    "auto-cities": {},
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


def coded_sales():
    """Few sales with no coordinates, whose postcodes nest."""
    columns, random = made_up_sales(400), np.random.default_rng(1)
    districts, streets = random.integers(0, 6, 400), random.integers(0, 8, 400)
    columns["zip"] = [f"ZZ{district} {street}AB" for district, street in zip(districts, streets, strict=True)]
    columns["price"] = (columns["price"] * np.exp(0.2 * districts)).round(-2).tolist()
    return as_rows(columns)


def sales_in_two_cities():
    """Enough for a network, in two distant markets that value size differently, and have numbered areas."""
    columns, random = made_up_sales(4400), np.random.default_rng(1)
    is_east, (north, east) = np.arange(4400) % 2, random.uniform(0, 0.3, (2, 4400))
    columns |= {"lat": (47 + north).tolist(), "long": (east - 123 + 30 * is_east).tolist()}
    columns["area"] = ((north * 50).astype(int) * 7 % 15 * 2 + is_east).tolist()
    size = (np.array(columns["sqft"]) / 1800) ** (0.3 * is_east)
    columns["price"] = (columns["price"] * size * np.exp(0.5 * np.sin(40 * north))).round(-2).tolist()
    return as_rows(columns)


def training_for(name):
    return {"auto-codes": coded_sales, "auto-cities": sales_in_two_cities}.get(name, sales)()


def answers(model, rows):
    options = {"explain": True, "comparables": 2 * model.card["comparables"]}
    found = {
        "rows": rows,
        "card": model.card,
        "weights": model.weights(),
        "default": model.predict(rows, **options).reply(),
        "mean": model.predict(rows, estimate="mean", level=0.5).reply(),
    }
    if model.works_out_unknowns:
        short = {name: rows[0][name] for name in ("sqft", "zip", "area") if name in rows[0]}
        resold = {"last_sale_price": 400_000, "last_sale_date": "2019-06-01"}
        asked = [short, short | resold, rows[0] | resold]
        found["short"] = model.predict(asked, confidence=True, history=True, **options).reply()
        found["index"] = model.index(by="zip")
    return found


if __name__ == "__main__":
    folder = Path(__file__).with_name(f"format-{FORMAT}")
    folder.mkdir()  # A format's files are never rewritten.
    for name, options in OPTIONS.items():
        training = training_for(name)
        first, second, third = training[1:4]
        unusual = [second | {"sqft": 5000, "zip": "60601", "date": "2027-01-01"}, third | {"beds": None, "lat": 48.5}]
        model = glr_model.fit(training, target="price", **options)
        model.save(folder / f"{name}.glr")
        (folder / f"{name}.json").write_text(json.dumps(answers(model, [first, *unusual])) + "\n")
