"""A made-up register to plant faults in, and ways to ask what became of them."""

from pathlib import Path

import numpy as np
import pandas as pd

import glr_model

CASES = Path(__file__).parent / "cases"
HOUSE = {"area": "East", "sqft": 2000}


def register(n=300, seed=0):
    """Round prices, over two years, with 10% of noise."""
    random = np.random.default_rng(seed)
    area, sqft = random.choice(["North", "East", "South"], n), random.integers(90, 300, n) * 10
    worth = sqft * pd.Series(area).map({"North": 240, "East": 200, "South": 150})
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 730, n), "D"),
            "area": area,
            "sqft": sqft.astype(float),
            "lot": random.integers(2000, 9000, n).astype(float),
            "price": (worth * random.lognormal(0, 0.1, n)).round(-3),
        }
    )


def stacked(*frames):
    return pd.concat(frames, ignore_index=True)


def inspected(table, **options):
    return glr_model.inspect(table, target="price", **options)


def excluded(card):
    rows = {}
    for some in card["excluded"]:
        rows.setdefault(some["code"], []).extend(some["rows"])
    return rows


def features(card):
    return {feature["name"]: feature["type"] for feature in card["features"]}


def warned(card):
    return {(notice["code"], notice["field"]): notice.get("rows") for notice in card["warnings"] if "field" in notice}
