"""The price of a constant house in each period, for the market and for each level of a category."""

from typing import Annotated, cast

import numpy as np

from ..data.features import Schema, name_key
from ..errors import InvalidOption, did_you_mean, quoted
from ..frozen import Array, Axes, Floats, Frozen
from ..results import IndexReply, IndexSeries

_DEVIATIONS = 1.645  # for a 90% band


class LocalIndex(Frozen):
    """How the levels of one category stray from the market, in the trend's local shapes."""

    slot: int
    codes: Annotated[Array, Axes("levels")]
    coefficients: Annotated[Array, Axes("levels shapes")]
    roots: Annotated[Array, Axes("levels shapes shapes")]  # of their covariances


class PriceIndex(Frozen):
    """Everything is a logarithm, measured from the last period."""

    periods: tuple[str, ...]
    market: Annotated[Array, Axes("periods")]
    variances: Annotated[Array, Axes("periods")]
    shapes: Annotated[Array, Axes("periods shapes")]
    local: tuple[LocalIndex, ...]

    def reply(self, schema: Schema, by: str | None) -> IndexReply:
        reply = cast(IndexReply, {"periods": list(self.periods), **_series(self.market, self.variances)})
        if by is None:
            return reply
        categories = {schema.categorical[local.slot].name: local for local in self.local}
        local = next((local for name, local in categories.items() if name_key(name) == name_key(by)), None)
        if local is None:
            hint = did_you_mean(by, categories, "Those are:")
            raise InvalidOption(
                f"'by' takes a category with enough sales to a level, and {quoted(by)} is not one. {hint}"
            )
        labels = schema.categorical[local.slot].levels
        reply["groups"] = {
            labels[code]: _series(
                self.market + self.shapes @ coefficients, self.variances + np.square(self.shapes @ root).sum(axis=1)
            )
            for code, coefficients, root in zip(local.codes.tolist(), local.coefficients, local.roots, strict=True)
        }
        return reply


def _series(logarithms: Floats, variances: Floats) -> IndexSeries:
    index, low, high = (100 * np.exp(logarithms + np.outer([0, -1, 1], _DEVIATIONS * np.sqrt(variances)))).tolist()
    return IndexSeries(index=index, low=low, high=high)
