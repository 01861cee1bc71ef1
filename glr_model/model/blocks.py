"""Answering a large table a block of rows at a time, so that the whole answer is never in memory."""

from collections.abc import Iterator

from ..data.files.source import Source, past_limit
from ..limits import Limits
from ..options import PredictOptions
from ..pricing.predictions import Predictions
from .model import Model

_VALUES_AT_ONCE = 2**18


def values_per_row(model: Model, options: PredictOptions) -> int:
    """Roughly how many values a row and its answer hold, which is what their memory and time follow."""
    return len(model.schema.features) + _values_answered(model, options)


def answer_in_blocks(model: Model, table: Source, options: PredictOptions, limits: Limits) -> Iterator[Predictions]:
    """At least one block. The table is read whole first, so that a column means the same in every block."""
    parsed = model.parser(limits).parse(table, options, options.partial)
    if len(parsed.inputs) * _values_answered(model, options) > limits.max_cells:
        raise past_limit("The reply would have more values", "max_cells", limits)
    for block in parsed.blocks(max(1, _VALUES_AT_ONCE // values_per_row(model, options))):
        yield model.pricer.price(block, options)


def _values_answered(model: Model, options: PredictOptions) -> int:
    features = len(model.schema.features)
    periods = len(model.price_index.periods) if options.history and model.price_index else 0
    return (
        3 + 4 * periods + options.explain * (features + min(features, 8) + 1) + options.comparables * (2 * features + 7)
    )
