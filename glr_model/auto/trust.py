"""How much each sale counts: less where prices scatter widely, and far less when its own price is implausible."""

from dataclasses import dataclass

import numpy as np

from ..frozen import Floats
from ..ranges import Ranges

# Huber's threshold, in typical errors.
STRICT = 2.5
LENIENT = 5.0
_FEWEST_ROWS = 12


@dataclass(frozen=True)
class Trust:
    estimates: Floats
    spreads: Floats  # the typical error at each of `estimates`, over that of all the sales
    threshold: float

    @classmethod
    def learn(cls, estimates: Floats, target: Floats, strictness: float) -> "Trust":
        sizes = np.abs(target - estimates)
        if len(target) < _FEWEST_ROWS or sizes.mean() <= 1e-6 * np.std(target) or not np.ptp(target):
            return cls(np.zeros(1), np.ones(1), np.inf)
        sizes = np.minimum(sizes, 4 * sizes.mean())
        table = Ranges.calibrate(estimates, sizes)
        spreads = np.maximum(table.spreads / sizes.mean(), 0.3)
        return cls(table.estimates, spreads, strictness * sizes.mean())

    def __call__(self, estimates: Floats, target: Floats) -> Floats:
        # Half-way to weighting by precision: the whole way neglects the sales where most of the error is.
        spreads = np.interp(estimates, self.estimates, self.spreads)
        return 1 / (spreads * np.maximum(np.abs(target - estimates) / np.sqrt(spreads) / self.threshold, 1.0))
