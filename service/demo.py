"""A model of made-up sales, for trying the service before bringing any data."""

import json
import shlex
from contextlib import suppress
from typing import Any

import numpy as np

from .errors import ModelNotFound
from .operations import Operations
from .settings import Settings

MODEL = "demo"
DESCRIPTION = "A demonstration, fitted on made-up sales. Its estimates are not real prices."
EXAMPLE_ROW = {"sqft": 1850, "zip": "02139"}

# Each made-up zip code's prices, against the average.
_LEVELS = {"02139": 1.05, "02144": 1.02, "02446": 1.12, "02155": 0.95, "02472": 0.98, "01801": 0.88}


def made_up_sales(count: int = 1200) -> dict[str, list[Any]]:
    """Prices rise steeply with size and then level off, which no line fits. The market gains 5% a year."""
    random = np.random.default_rng(0)
    sqft = random.uniform(500, 5000, count).round(-1)
    zips = random.choice(list(_LEVELS), count)
    days = np.sort(random.integers(0, 730, count))
    years = days / 365
    market = 1.05**years * (1 - 0.02 * np.cos(2 * np.pi * years))
    prices = 950_000 * np.tanh((sqft - 300) / 1200) * np.array([_LEVELS[code] for code in zips]) * market
    return {
        "sqft": sqft.astype(int).tolist(),
        "zip": zips.tolist(),
        "date": (np.datetime64("2024-01-01") + days).astype(str).tolist(),
        "price": (prices * random.lognormal(0, 0.05, count)).round(-3).astype(int).tolist(),
    }


def sales_csv() -> bytes:
    sales = made_up_sales()
    return "".join(f"{','.join(map(str, row))}\n" for row in [sales, *zip(*sales.values(), strict=True)]).encode()


def ensure_demo(settings: Settings) -> dict[str, Any]:
    """Fits the model unless the store has one of its name. Returns a row that it can price."""
    operations = Operations(settings)
    with suppress(ModelNotFound):
        model = operations.find(MODEL, None).model
        return EXAMPLE_ROW if model.card["description"] == DESCRIPTION else model.row_schema()["examples"][0]
    operations.fit(
        made_up_sales(), {"model": MODEL, "target": "price", "comparables": True, "description": DESCRIPTION}
    )
    return EXAMPLE_ROW


def invitation(url: str, row: dict[str, Any], needs_key: bool) -> str:
    url = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
    key = ' -H "Authorization: Bearer $KEY"' if needs_key else ""
    body = shlex.quote(json.dumps({"model": MODEL, "rows": [row]}))
    return "\n".join(
        [
            f"Serving the model {MODEL!r}{', fitted on made-up sales' if row == EXAMPLE_ROW else ''}. Try:",
            f"\n  curl {url}/predict{key} --json {body}\n",
            *(["KEY is what `glr key` prints."] if needs_key else []),
            f"The web page is at {url}/ and the API's documentation at {url}/docs",
        ]
    )
