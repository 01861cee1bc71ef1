"""How much each sale counts: less where prices scatter widely, and far less when its own price is implausible."""

from dataclasses import dataclass

import numpy as np

from ..frozen import Floats, Mask
from ..ranges import Ranges

# Huber's threshold, in typical errors.
STRICT = 2.5
LENIENT = 5.0
_FEWEST_ROWS = 12
_FEWEST_ROWS_FOR_A_FREAK = 8
# A freak lies this many times the span of nearly all the targets beyond them.
_FREAK_SPANS = 5.0
# Past this many thresholds a sale's pull fades. Under Huber's rule alone, its square would pass for endless noise.
_FADING = 20.0


def freaks(target: Floats) -> Mask:
    """The targets so far from all the others that a fit which trusted them would be no guide to any."""
    ordered, ends = np.sort(target), 1 + len(target) // 50
    if len(target) < _FEWEST_ROWS_FOR_A_FREAK or (low := ordered[ends]) == (high := ordered[-1 - ends]):
        return np.zeros(len(target), dtype=bool)
    return np.maximum(low - target, target - high) > _FREAK_SPANS * (high - low)


@dataclass(frozen=True)
class Trust:
    estimates: Floats
    spreads: Floats  # the typical error at each of `estimates`, over that of all the sales
    threshold: float

    @classmethod
    def learn(cls, estimates: Floats, target: Floats, strictness: float) -> "Trust":
        sizes, usual = np.abs(target - estimates), ~freaks(target)
        rounding = 1e-6 * np.std(target[usual])
        if (len(target) < _FEWEST_ROWS and usual.all()) or sizes.mean() <= rounding or not np.ptp(target):
            return cls(np.zeros(1), np.ones(1), np.inf)
        sizes = np.minimum(sizes, 4 * max(sizes[usual].mean(), rounding))
        table = Ranges.calibrate(estimates, sizes)
        spreads = np.maximum(table.spreads / sizes.mean(), 0.3)
        return cls(table.estimates, spreads, strictness * sizes.mean())

    def __call__(self, estimates: Floats, target: Floats) -> Floats:
        # Half-way to weighting by precision: the whole way neglects the sales where most of the error is.
        spreads = np.interp(estimates, self.estimates, self.spreads)
        excess = np.clip(np.abs(target - estimates) / np.sqrt(spreads) / self.threshold, 1.0, 1e50)
        return 1 / (spreads * excess * np.square(np.maximum(excess / _FADING, 1.0)))
