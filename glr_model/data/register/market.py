"""Prices that are not what the house would fetch: a clerk's placeholder, and a plot's before it was built on."""

import numpy as np

from ...frozen import Floats, Mask
from ..features import Feature, Schema
from ..inference import names
from ..sales import Sales
from .links import Links
from .rough import Yardstick


def find_placeholder_prices(links: Links, sales: Sales, trusted: Mask, yardstick: Yardstick) -> tuple[float, ...]:
    """Prices that many ordinary houses have on many days, and that are far from their worth."""
    believed = sales.target[trusted]
    prices, counts = np.unique(believed, return_counts=True)
    middle = prices[counts.cumsum().searchsorted(len(believed) // 2, "right")]
    # Round prices pile up too, but so do the round prices near them.
    tall = np.flatnonzero(counts >= max(3, len(believed) / 5000))
    tall = tall[np.abs(np.log(prices[tall] / middle)) > 0.5]
    starts, ends = prices.searchsorted([0.7 * prices[tall], 1.4 * prices[tall]]).tolist()
    piles = [
        float(prices[at])
        for at, start, end in zip(tall.tolist(), starts, ends, strict=True)
        if np.count_nonzero(counts[start:end] > counts[at] // 2) == 1
    ]
    if not piles:
        return ()
    piled = trusted & np.isin(sales.target, piles)
    rows = np.flatnonzero(piled)
    # Where every price is round, most rows are in some pile.
    others = trusted & ~piled
    errors = yardstick(rows, others if 2 * others.sum() > len(believed) else trusted)
    low, high = np.log(np.quantile(sales.target[others] if others.any() else believed, [0.15, 0.85]))
    found = []
    for price in piles:
        own = sales.target[rows] == price
        error = np.median(errors.asked[own])
        worth = np.log(price) - error
        is_spread = not links.is_dated or len(np.unique(links.days[rows[own]])) >= 3
        far = max(0.5, errors.scatter * (2.5 + 5 / np.sqrt(own.sum())))
        # Hovels are cheap, and mansions dear, for reasons that the table does not give.
        if is_spread and abs(error) > far and (worth < high if error > 0 else worth > low):
            found.append(price)
    return tuple(found)


def find_year_built(schema: Schema, sales: Sales, trusted: Mask, yardstick: Yardstick) -> str | None:
    """The column of years such that, where it is after the sale, the price is often only a plot's."""
    found = {}
    for feature in filter(holds_years, schema.numeric):
        late = trusted & _is_after_sale(schema, sales, feature.name)
        if 0 < 2 * late.sum() < trusted.sum():
            errors = yardstick(np.flatnonzero(late), trusted & ~late)
            if 3 * (plots := np.count_nonzero(errors.asked < -max(0.4, 2 * errors.scatter))) >= late.sum():
                found[feature.name] = plots / late.sum(), -feature.median
    return max(found, key=found.__getitem__, default=None)


def plots(schema: Schema, sales: Sales, trusted: Mask, yardstick: Yardstick) -> Mask:
    """A house that was bought off the plan, at its full price, stays."""
    late = trusted & _is_after_sale(schema, sales, schema.rules.year_built)
    if late.any():
        errors = yardstick(np.flatnonzero(late), trusted & ~late)
        late[late] = errors.asked < -max(0.35, 1.5 * errors.scatter)
    return late


def _is_after_sale(schema: Schema, sales: Sales, name: str | None) -> Mask:
    sold = schema.sale_date or next((f.name for f in schema.numeric if names.is_year_of_sale(f.name)), None)
    built = None if name == sold else _years(schema, sales, name)
    if built is None or (sale_years := _years(schema, sales, sold)) is None:
        return np.zeros(len(sales), dtype=bool)
    return built > sale_years


def _years(schema: Schema, sales: Sales, name: str | None) -> Floats | None:
    """The calendar years in a column of dates or of years."""
    for feature, values in zip(schema.numeric, sales.inputs.numbers, strict=True):
        if feature.name == name and holds_years(feature):
            return np.floor(1970 + (values + 1) / 365.2425) if feature.type == "date" else values
    return None


def holds_years(feature: Feature) -> bool:
    # A floor area may be near 2000 too, but it does not stop short of 2100.
    low, high = feature.usual
    return feature.type == "date" or (
        feature.type == "number" and feature.median > 1800 and high < 2100 and not 0 < low < 1000
    )
