"""Prices beside a model's estimates of them."""

from dataclasses import dataclass

import numpy as np

from ..data.sales import Rows
from ..frozen import Floats, Mask
from ..pricing.predictions import Predictions
from ..results import Metrics
from .metrics import metrics


@dataclass(frozen=True)
class Scored:
    prices: Floats
    estimates: Floats
    covered: Mask | None  # whether each range held its price; None if the model gives no ranges

    @classmethod
    def of(cls, prices: Floats, answer: Predictions) -> "Scored":
        covered = None if np.isnan(answer.low).all() else (answer.low <= prices) & (prices <= answer.high)
        return cls(prices, answer.value, covered)

    @property
    @np.errstate(over="ignore")
    def ratios(self) -> Floats:
        """Estimate / price. All are NaN if a price is zero or less."""
        return self.estimates / (self.prices if self.prices.min() > 0 else np.nan)

    def take(self, rows: Rows) -> "Scored":
        return Scored(self.prices[rows], self.estimates[rows], None if self.covered is None else self.covered[rows])

    def metrics(self) -> Metrics:
        return metrics(self.prices, self.estimates, self.covered)
