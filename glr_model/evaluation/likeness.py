"""Warnings that the sales being scored are no fair test: too like the training rows, or too unlike them."""

import numpy as np

from ..data.features import Schema
from ..data.sales import UNSEEN, Sales
from ..errors import quoted
from ..results import Notice
from .sketch import RowSketch

# Below this, the overlap may be no more than the sales that are alike in any market.
_LEAST_SHARE_SEEN = 0.1
# Testing on the sales that came next is good practice, not a different market.
_DAYS_OF_GRACE = 366


def seen_before(sketch: RowSketch, sales: Sales, model: str) -> list[Notice]:
    share = sketch.share_seen(sales)
    if share < _LEAST_SHARE_SEEN:
        return []
    amount = "Most or all" if share > 0.75 else f"Roughly {round(share, 1):.0%}"
    message = (
        f"{amount} of these rows look like the ones that {model} was fitted on, so the figures flatter it. "
        "Evaluate on other sales, or read 'held_out' on its card."
    )
    return [Notice(code="training_rows", message=message)]


def unfamiliar(schema: Schema, sales: Sales) -> list[Notice]:
    strange = {}
    for feature, values in zip((*schema.numeric, schema.target), (*sales.inputs.numbers, sales.target), strict=True):
        grace = _DAYS_OF_GRACE * (feature.type == "date")
        strange[feature.name] = (values < feature.low - grace) | (values > feature.high + grace)
    for feature, codes in zip(schema.categorical, sales.inputs.codes, strict=True):
        strange[feature.name] = codes == UNSEEN
    shares = {name: rows.mean() for name, rows in strange.items()}
    columns = [name for name in sorted(shares, key=lambda name: -shares[name]) if shares[name] > 0.5]
    if not columns:
        return []
    count = int(np.any([strange[name] for name in columns], axis=0).sum())
    message = (
        f"These rows are unlike the training rows: most values of {', '.join(map(quoted, columns[:5]))} lie outside "
        "all that the model saw. Check the units and the market, or fit on sales like these."
    )
    return [Notice(code="unlike_training", message=message, columns=columns, count=count)]
