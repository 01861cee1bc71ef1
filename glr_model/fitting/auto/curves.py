"""Where each number's knots go, and what shapes its curve is likely to take."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky
from scipy.special import ndtri

from ...data.features import Schema
from ...data.sales import Inputs
from ...frozen import Floats
from ...terms import Curves
from .design import Shape

_MOST_KNOTS = 17
_MOST_COLUMNS = 1500
_YEAR = 365.25


@dataclass(frozen=True)
class Scale:
    """One number's spread over the sales. The arrays have a value per knot."""

    slot: int
    is_date: bool
    knots: Floats
    shares: Floats  # of the sales that lie at or around each knot
    median: float
    deviation: float

    @classmethod
    def learn(cls, slot: int, is_date: bool, values: Floats, most_knots: int) -> "Scale | None":
        """None for a number that never varies."""
        values = np.sort(values[~np.isnan(values)])
        knots = np.unique(values)
        if len(knots) < 2:
            return None
        if len(knots) > most_knots:
            # Closer together in the tails, where a step in rank is a long way.
            ranks = (1 - np.cos(np.linspace(0, np.pi, most_knots))) / 2
            knots = np.unique(values[np.rint(ranks * (len(values) - 1)).astype(int)])
        knots = knots[np.append(True, np.diff(knots) > 1e-10 * np.ptp(knots))]
        position = np.interp(values, knots, np.arange(len(knots)))
        below = np.minimum(position.astype(int), len(knots) - 2)
        shares = np.bincount(below, below + 1 - position, len(knots)) + np.bincount(below + 1, position - below)
        deviation = np.std((values - knots[0]) / np.ptp(knots)) * np.ptp(knots)
        return cls(slot, is_date, knots, shares / len(values), float(np.median(values)), deviation)

    @property
    def ranks(self) -> Floats:
        return np.cumsum(self.shares) - self.shares / 2

    @property
    def warp(self) -> Floats:
        """Mostly the normal score, which is to any skewed number what the logarithm is to an area. Standardised."""
        warp = _from_0_to_1(ndtri(self.ranks)) + 0.3 * _from_0_to_1(self.knots)
        warp -= self.shares @ warp
        return warp / np.sqrt(self.shares @ np.square(warp))

    def bases(self) -> dict[str, Floats]:
        """By family: the straight line, the line in the warp, and smooth wiggles."""
        bases = {"line": (self.knots[:, None] - self.median) / self.deviation}
        if len(self.knots) > 2:
            bases["warp"] = self.warp[:, None]
        if len(self.knots) > 3:
            scores = 4 * _from_0_to_1(ndtri(self.ranks))
            apart = np.abs(scores[:, None] - scores)
            bases["wiggle"] = cholesky((1.01 + apart) * np.exp(-apart) + 1e-9 * np.eye(len(apart)), lower=True)
        return bases

    def chords(self) -> tuple[int, int]:
        """The inner knots from which the curve is extended. A trend in time is taken over a year, past any season."""
        last = len(self.knots) - 1
        if self.is_date:
            low, high = self.knots.searchsorted([self.knots[0] + _YEAR, self.knots[-1] - _YEAR + 0.5])
            return min(int(low), last), max(int(high) - 1, 0)
        step = max(round(last / 3), 1)
        return step, last - step

    def damping(self, log_target: bool) -> float:
        """A line may run on in the target's own unit, but in its logarithm that is exponential growth."""
        span = float(np.ptp(self.knots))
        return 1 / min(span, _YEAR) if self.is_date else log_target / span


def learn_scales(schema: Schema, inputs: Inputs) -> list[Scale]:
    """Of every number that varies, other than the coordinates."""
    slots = [slot for slot in range(len(schema.numeric)) if slot not in (schema.location_slots or ())]
    most = max(min(_MOST_KNOTS, _MOST_COLUMNS // max(len(slots), 1), round(0.6 * len(inputs) ** 0.5)), 2)
    scales = (Scale.learn(slot, schema.numeric[slot].type == "date", inputs.numbers[slot], most) for slot in slots)
    return [scale for scale in scales if scale]


def curves_on(scales: list[Scale], log_target: bool) -> Curves:
    return Curves(
        slots=tuple(scale.slot for scale in scales),
        knots=tuple(scale.knots for scale in scales),
        medians=np.array([scale.median for scale in scales]),
        chords=np.array([scale.chords() for scale in scales], dtype=np.intp),
        dampings=np.array([scale.damping(log_target) for scale in scales]),
    )


def curve_shapes(scales: list[Scale], strength: float, intercept: bool) -> list[Shape]:
    """Each curve averages zero over the sales or, with no intercept, is zero at zero."""
    shapes, start = [], 0
    for scale in scales:
        anchor = scale.shares if intercept else _at_zero(scale)
        shapes += [Shape(family, start, basis - anchor @ basis, strength) for family, basis in scale.bases().items()]
        start += len(scale.knots)
    return shapes


def _at_zero(scale: Scale) -> Floats:
    curve = curves_on([scale], log_target=False)
    return curve.columns(Inputs(np.zeros((scale.slot + 1, 1)), np.zeros((0, 1), dtype=np.intp)))[:, 0]


def _from_0_to_1(rising: Floats) -> Floats:
    return (rising - rising[0]) / (rising[-1] - rising[0])
