"""The examples of /docs. Pressed from top to bottom they work on an empty server, and leave it empty."""

from typing import Any

# Not the default name, so that trying the examples never replaces a model that is in use.
MODEL = "example"


def _sales(start: int, count: int) -> dict[str, list[Any]]:
    """Made-up sales: a price per square foot by zip code, give or take a few percent."""
    numbers = range(start, start + count)
    sqft = [900 + 370 * number % 2100 for number in numbers]
    zips = [("02139", "01062")[number % 2] for number in numbers]
    rates = [(410, 260)[number % 2] + 7 * number % 31 for number in numbers]
    prices = [round(size * rate, -3) for size, rate in zip(sqft, rates, strict=True)]
    dates = [f"2025-{1 + 5 * number % 12:02}-15" for number in numbers]
    return {"sqft": sqft, "beds": [1 + size // 700 for size in sqft], "zip": zips, "date": dates, "price": prices}


BODIES: dict[str, dict[str, Any]] = {
    "fit": {"model": MODEL, "target": "price", "columns": _sales(0, 30)},
    # A row gives only what is known of the house.
    "predict": {"model": MODEL, "rows": [{"sqft": 1850, "zip": "02139"}]},
    "evaluate": {"model": MODEL, "columns": _sales(30, 8)},
    "inspect": {"target": "price", "columns": _sales(0, 8)},
    "compare": {"target": "price", "candidates": ["linear", "quadratic"], "columns": _sales(0, 30)},
    "promote": {"version": 1},
}
