"""What a house's earlier sale says of its price now: the last stage, after h(x)ᵀw.

Its *surprise* is how far that price lay from the estimate for the house at that time. Some of the surprise lasts, by
a broken line for each gap in years. The line falls back to nothing at its ends, where a price is a token or a slip.
"""

from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs, Sales
from ..data.values.dates import YEAR
from ..frozen import Array, Axes, Floats, Frozen, Integers
from ..terms.predictor import Predictor
from ..terms.trend import Trend

SURPRISES = np.array([-14.0, -8.0, -4.5, -2.2, 0.0, 2.2, 4.5, 8.0, 14.0])  # in typical errors
GAPS = np.array([0.0, 0.3, 0.9, 2.0, 5.0, 12.0, 30.0])  # in years. One more row is for a gap that is not known
YEARS_BACK = np.array([0.0, 1.0, 2.0, 4.0, 7.0, 10.0, 15.0, 20.0, 30.0, 50.0])  # before the first training sale
_SETTLED = 2.0
_WHOLE = 0.9 * np.array([0, -3, -4.5, -2.2, 0, 2.2, 4.5, 5, 0])
_VARIANCE_IN_TYPICAL_ERRORS = 1.8


class Earlier(NamedTuple):
    """Of the houses that have an earlier sale."""

    rows: Integers
    surprises: Floats  # on the fitted scale, as if the market had stood still before the training sales
    gaps: Floats  # as positions along `GAPS`
    years_back: Floats

    @classmethod
    def of(cls, predictor: Predictor, inputs: Inputs, fitted: Floats, log_target: bool) -> "Earlier":
        prices, days = np.empty((2, 0)) if inputs.earlier is None else inputs.earlier
        rows = np.flatnonzero(prices > 0)
        surprises = (np.log(prices[rows]) if log_target else prices[rows]) - fitted[rows]
        gaps, years_back = np.full(len(rows), float(len(GAPS))), np.zeros(len(rows))
        for term, effect in zip(predictor.terms, predictor.effects, strict=True):
            if isinstance(term, Trend):
                now, then = inputs.take(rows), inputs.take(rows)
                dated = ~np.isnan(years := (now.numbers[term.slot] - days[rows]) / YEAR)
                then.numbers[term.slot, dated] = days[rows][dated]
                surprises += effect(now) - effect(then)
                # A sale after the valuation date was no flip.
                years = np.where(years < 0, np.maximum(-years, _SETTLED), years)
                gaps[dated] = np.interp(years[dated], GAPS, np.arange(len(GAPS)))
                years_back[dated] = np.maximum(term.knots[0] - days[rows][dated], 0) / YEAR
        return cls(rows, surprises, gaps, years_back)


class Resales(Frozen):
    typical: float
    lasting: Annotated[Array, Axes("8 9")]  # by gap and surprise, in typical errors
    spreads: Annotated[Array, Axes("8")]  # by gap: the error's, over that with no earlier sale
    # By `YEARS_BACK`: how much cheaper houses were, and how far a surprise is believed, given the doubt about that.
    falls: Annotated[Array, Axes("10")]
    beliefs: Annotated[Array, Axes("10")]
    undated_fall: float

    def positions(self, earlier: Earlier, stretch: Floats | float = 1.0) -> Floats:
        """Along `SURPRISES`."""
        falls = np.where(
            earlier.gaps == len(GAPS), self.undated_fall, np.interp(earlier.years_back, YEARS_BACK, self.falls)
        )
        return np.interp((earlier.surprises + falls) / (self.typical * stretch), SURPRISES, np.arange(len(SURPRISES)))

    def __call__(self, earlier: Earlier, doubt: Floats | float = 0.0) -> tuple[Floats, Floats, Floats]:
        """What to add to each estimate, what to multiply its spread by, and what is left of its `doubt`.

        `doubt` is the variance due to unknown features. They were the same at the earlier sale, so that share of the
        surprise lasts whole.
        """
        belief, by_gap = np.interp(earlier.years_back, YEARS_BACK, self.beliefs), hats(earlier.gaps, len(GAPS) + 1)
        noise = _VARIANCE_IN_TYPICAL_ERRORS * self.typical**2
        share, stretch = doubt / (doubt + noise), np.sqrt(1 + doubt / noise)
        by_surprise = hats(self.positions(earlier, stretch), len(SURPRISES))
        lasting = (1 - share) * np.vecdot(by_gap @ self.lasting, by_surprise) + share * (by_surprise @ _WHOLE)
        spreads = 1 + belief * (by_gap @ self.spreads - 1)
        return self.typical * stretch * belief * lasting, spreads, doubt * (1 - 0.9 * belief * share)


def without_own_sale(schema: Schema, sales: Sales) -> Inputs:
    """A register may give a sale as its own last one, which would hand the model the price that it is to find."""
    if (earlier := sales.inputs.earlier) is None:
        return sales.inputs
    days = sale_days(schema, sales)
    own = (earlier[1] >= days) | (np.isclose(earlier[0], sales.target) & ~(earlier[1] < days - 90))
    return replace(sales.inputs, earlier=np.where(own, np.nan, earlier))


def sale_days(schema: Schema, sales: Sales) -> Floats:
    return np.full(len(sales), np.nan) if schema.sale_date_slot is None else sales.inputs.numbers[schema.sale_date_slot]


def hats(positions: Floats, count: int) -> Floats:
    """Shape (n, count): the weights with which a broken line's heights give it at `positions`."""
    return np.maximum(1 - np.abs(positions[:, None] - np.arange(count)), 0)
