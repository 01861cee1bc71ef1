"""How much each sale counts: less where prices scatter widely, and far less when its own price is implausible."""

from dataclasses import dataclass

import numpy as np

from ...data.sales import Sales
from ...frozen import Floats, Mask
from ...pricing.ranges import Ranges

# Huber's threshold, in typical errors.
STRICT = 2.5
LENIENT = 5.0
_FEWEST_ROWS = 12
_FEWEST_ROWS_FOR_A_FREAK = 8
# How far beyond nearly all the values, in spans of them: a freak's target, and a number that may account for it.
_FREAK_SPANS = 5.0
_EXCUSING_SPANS = 2.0
# Past this many thresholds a sale's pull fades. Under Huber's rule alone, its square would pass for endless noise.
_FADING = 20.0
# In typical errors: a price this far out is as likely false as true.
_UNBELIEVABLE = 5.5


def freaks(sales: Sales) -> Mask:
    """The sales whose target is far from all the others though no number of theirs is. No fit should start on them."""
    found = _outlying(sales.target, _FREAK_SPANS)
    for values in sales.inputs.numbers if found.any() else ():
        found &= ~_outlying(values, _EXCUSING_SPANS)
    return found


def _outlying(values: Floats, spans: float) -> Mask:
    ordered = np.sort(values[~np.isnan(values)])
    ends = 1 + len(ordered) // 50
    if len(ordered) < _FEWEST_ROWS_FOR_A_FREAK or (low := ordered[ends]) == (high := ordered[-1 - ends]):
        return np.zeros(len(values), dtype=bool)
    return np.maximum(low - values, values - high) > spans * (high - low)


@dataclass(frozen=True)
class Trust:
    estimates: Floats
    spreads: Floats  # the typical error at each of `estimates`, over that of all the sales
    threshold: float
    typical: float = np.inf

    @classmethod
    def learn(cls, estimates: Floats, sales: Sales, strictness: float) -> "Trust":
        target, usual = sales.target, ~freaks(sales)
        sizes, rounding = np.abs(target - estimates), 1e-6 * np.std(target[usual])
        if (len(target) < _FEWEST_ROWS and usual.all()) or sizes.mean() <= rounding or not np.ptp(target):
            return cls(np.zeros(1), np.ones(1), np.inf)
        sizes = np.minimum(sizes, 4 * max(sizes[usual].mean(), rounding))
        table = Ranges.calibrate(estimates, sizes)
        spreads = np.maximum(table.spreads / sizes.mean(), 0.3)
        return cls(table.estimates, spreads, strictness * sizes.mean(), sizes.mean())

    def __call__(self, estimates: Floats, target: Floats) -> Floats:
        # Half-way to weighting by precision: the whole way neglects the sales where most of the error is.
        spreads = np.interp(estimates, self.estimates, self.spreads)
        excess = np.clip(np.abs(target - estimates) / np.sqrt(spreads) / self.threshold, 1.0, 1e50)
        return 1 / (spreads * excess * np.square(np.maximum(excess / _FADING, 1.0)))

    def belief(self, estimates: Floats, target: Floats) -> Floats:
        misses = np.abs(target - estimates) / (self.typical * np.interp(estimates, self.estimates, self.spreads))
        return 1 / (1 + np.minimum(misses / _UNBELIEVABLE, 1e30) ** 8)
