"""Recognising the training rows in bulk, without keeping any of them."""

import numpy as np
from numpy.typing import NDArray

from ..data.sales import Sales
from ..frozen import Array, Floats, Frozen, Integers

_MOST_COUNTERS = 16_384
# Standard errors. Chance passes this once in 10,000 tables.
_SURE = 3.7


class RowSketch(Frozen):
    """A count sketch: each sale's fingerprint picks a counter, and adds 1 or −1 to it.

    A row's counter, times the row's sign, averages 1 for a training row and 0 for any other. With at least two
    sales a counter, its noise exceeds that 1: it cannot confirm a single sale, but it settles over many.
    """

    counters: Array
    total: int  # of all the fingerprints, which knows the whole table again however few its rows

    @classmethod
    def of(cls, sales: Sales) -> "RowSketch":
        fingerprints = sales.fingerprints
        size = min(max(len(sales) // 2, 1), _MOST_COUNTERS)
        counters = np.bincount(*_places(fingerprints, size), minlength=size)
        return cls(counters=counters.clip(-32_767, 32_767).astype(np.int16), total=int(fingerprints.sum()))

    def share_seen(self, sales: Sales) -> float:
        """About what share of `sales` were training rows; zero unless some surely were."""
        fingerprints = sales.fingerprints
        if int(fingerprints.sum()) == self.total:
            return 1.0
        if not self.counters.size:
            return 0.0
        evidence = self.evidence(np.unique(fingerprints))
        return min(float(evidence.mean()), 1.0) if evidence.sum() > _SURE * np.linalg.norm(evidence) else 0.0

    def evidence(self, fingerprints: NDArray[np.int64]) -> Floats:
        """All that the sketch can say of each row."""
        places, signs = _places(fingerprints, self.counters.size)
        return self.counters.ravel()[places] * signs


def _places(fingerprints: NDArray[np.int64], size: int) -> tuple[Integers, Floats]:
    """From the high bits, which are the well-mixed ones."""
    return ((fingerprints >> 31 & 0xFFFFFFFF) * size) >> 32, np.where(fingerprints < 0, -1.0, 1.0)
