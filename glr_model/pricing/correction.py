"""How far the estimate for a partly known house should move from its draft, and how widely the truth spreads.

Both are in standard deviations of what is unknown, so they vanish as a house becomes wholly known.
"""

from typing import Annotated, NamedTuple

import numpy as np

from ..frozen import Array, Axes, Floats, Frozen
from ..terms.network import Layers
from .patterns import Pattern
from .precedents import HEADS, Compared

LEAST_SPREAD = 0.2
# Where the columns in the standardised draft bend.
_BENDS = np.array([[-1.0], [0.0], [1.0]])
PLAIN_COLUMNS = 2 + HEADS + len(_BENDS)


class Draft(NamedTuple):
    fitted: Floats
    points: Floats  # the interactions' inputs
    precedents: Compared
    evidence: Floats  # of those, ending in each head's shift
    pattern: Pattern


class Correction(Frozen):
    middle: float  # of the estimates
    deviation: float
    flagged: Array  # the features of which the network is told whether they are unknown
    layers: Layers | None = None  # where the sales are enough for a network
    weights: Annotated[Array, Axes("2 columns")] = np.zeros((2, 0))  # of the shift and of the spread

    def __call__(self, draft: Draft) -> tuple[Floats, Floats]:
        shift, spread = self.weights @ self.columns(self.inputs(draft))
        return shift, np.maximum(spread, LEAST_SPREAD)

    def inputs(self, draft: Draft) -> Floats:
        """The heads' shifts and then the standardised draft come last, where `columns` finds them."""
        pattern, count = draft.pattern, len(draft.fitted)
        shared = np.empty((len(self.flagged) + 1, count))
        shared[:-1] = pattern.unknown[self.flagged, None]
        # How much is unknown, from −1.5 for nothing to about 1.5 for everything.
        shared[-1] = 3 * min(pattern.deviation / self.deviation, 4) ** 0.5 - 1.5
        estimates = np.minimum(np.maximum((draft.fitted - self.middle) / self.deviation, -3), 3)
        return np.concatenate([draft.points, shared, draft.evidence, estimates[None]])

    def columns(self, inputs: Floats) -> Floats:
        plain = [np.ones((1, inputs.shape[1])), inputs[-1 - HEADS :], np.abs(inputs[-1] - _BENDS)]
        return np.concatenate([*plain, self.layers(inputs)] if self.layers else plain)
