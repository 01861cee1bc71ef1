"""A house's value at the start of each period of the price index."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..data.features import Schema
from ..data.files.source import past_limit
from ..data.requests.parsed import ParsedRows
from ..options import PredictOptions
from ..results import PastValue
from .predictions import Predictions

_ROWS_AT_ONCE = 2**15


def history(
    price: Callable[[ParsedRows, PredictOptions], Predictions],
    schema: Schema,
    periods: Sequence[str],
    parsed: ParsedRows,
    options: PredictOptions,
) -> list[list[PastValue]]:
    """Each is what `as_of` that date gives."""
    if len(parsed.inputs) * len(periods) > parsed.sent.limits.max_rows:
        raise past_limit("The reply would have more past values", "max_rows", parsed.sent.limits)
    plain, found = PredictOptions(level=options.level, estimate=options.estimate), []
    for block in parsed.blocks(_ROWS_AT_ONCE // len(periods)):
        rows = np.arange(len(block.inputs)).repeat(len(periods))
        inputs, left_out = block.inputs.take(rows), None if block.left_out is None else block.left_out[:, rows]
        inputs.numbers[schema.sale_date_slot] = np.resize(np.array(periods, "datetime64[D]").astype(float), len(rows))
        numbers = price(replace(block, inputs=inputs, left_out=left_out, failures=None, partial=True), plain).numbers
        for values in np.where(np.isnan(numbers), None, numbers).T.reshape(-1, len(periods), 3).tolist():  # type: ignore[call-overload]
            pairs = zip(periods, values, strict=True)
            found.append([PastValue(date=date, value=value, low=low, high=high) for date, (value, low, high) in pairs])
    return found
