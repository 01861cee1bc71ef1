"""A spline in each numeric feature, straight beyond its outermost knots."""

import math
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ..data.features import Feature, Schema, name_key
from ..data.sales import Inputs, Sales
from ..data.values import cells
from ..errors import InvalidOption, quoted
from ..frozen import Array, Floats, Integers
from ..options import EstimatorOptions, SplineMap
from .base import AdditiveTerm, Effect, Reads
from .scaling import moments


class _Pieces(NamedTuple):
    """The polynomial pieces of all the features, end to end. On each, four B-splines at most are not zero."""

    starts: Floats  # (pieces,) where each begins, on the common axis of `Splines._locate`
    origins: Floats  # (pieces,) a piece is a polynomial in t = (x − origin) / length
    lengths: Floats  # (pieces,)
    columns: Integers  # (4, pieces) which B-splines; −1 for none
    coefficients: Floats  # (powers of t, 4, pieces)


class Splines(AdditiveTerm):
    """Each feature's B-splines, less the first, which the intercept makes redundant."""

    kind: Literal["splines"] = "splines"
    knots: tuple[Array, ...]  # per numeric feature: at least two, rising, the ends of its range included
    degrees: tuple[int, ...]
    means: Array  # what an unknown value is taken as
    through_origin: bool = False

    @classmethod
    def learn(cls, feature_map: SplineMap, schema: Schema, sales: Sales, options: EstimatorOptions) -> "Splines":
        count, named = (feature_map.knots, {}) if isinstance(feature_map.knots, int) else (0, feature_map.knots)
        numeric = {name_key(feature.name) for feature in schema.numeric}
        if strangers := [name for name in named if name_key(name) not in numeric]:
            raise InvalidOption(f"'knots' names {quoted(strangers[0])}, which is not a numeric or date feature.")
        given = {name_key(name): knots for name, knots in named.items()}
        all_knots, degrees = [], []
        for feature, values in zip(schema.numeric, sales.inputs.numbers, strict=True):
            distinct = np.unique(values[~np.isnan(values)])
            if len(distinct) < 2:
                distinct = np.array([feature.low, feature.low + abs(feature.low) + 1])
            # A feature with m values supports m − 1 columns at most.
            degree = min(feature_map.degree, len(distinct) - 1)
            knots = np.quantile(distinct, np.linspace(0, 1, min(count, len(distinct) - 1 - degree) + 2))
            knots = np.append(knots, [_knot(knot, feature) for knot in given.get(name_key(feature.name), [])])
            all_knots.append(np.unique(knots.clip(distinct[0], distinct[-1])))
            degrees.append(degree)
        return cls(knots=all_knots, degrees=degrees, means=moments(sales)[0], through_origin=not options.intercept)

    @property
    def reads(self) -> Reads:
        return Reads(range(len(self.knots)))

    @property
    def width(self) -> int:
        return sum(self._widths)

    def names(self, schema: Schema) -> list[str]:
        return [
            f"spline({feature.name})[{index + 1}]"
            for feature, width in zip(schema.numeric, self._widths, strict=True)
            for index in range(width)
        ]

    def columns(self, inputs: Inputs) -> Floats:
        return self._basis(inputs.numbers) - self._baseline

    def by_feature(self, weights: Floats) -> Effect:
        table = (self._pieces.coefficients * np.append(weights, 0.0)[self._pieces.columns]).sum(axis=1)
        baselines = np.add.reduceat(weights[:, None] * self._baseline, np.cumsum([0, *self._widths[:-1]]))

        def effects(inputs: Inputs) -> Floats:
            piece, position = self._locate(inputs.numbers)
            return _horner(table.take(piece, axis=-1), position) - baselines

        return effects

    def _basis(self, numbers: Floats) -> Floats:
        basis = np.zeros((self.width + 1, numbers.shape[1]))
        rows = np.arange(numbers.shape[1])
        for piece, position in zip(*self._locate(numbers), strict=True):
            basis[self._pieces.columns[:, piece], rows] = _horner(self._pieces.coefficients[..., piece], position)
        return basis[:-1]

    def _locate(self, numbers: Floats) -> tuple[Integers, Floats]:
        """Each value's piece and t. Feature j's range is laid on [4j, 4j + 1], so one search serves all."""
        lows, spans, shifts = self._axis
        values = np.where(np.isnan(numbers), self.means[:, None], numbers)
        places = np.minimum(np.maximum((values - lows) / spans, -1.0), 2.0) + shifts
        piece = self._pieces.starts.searchsorted(places, side="right") - 1
        return piece, (values - self._pieces.origins.take(piece)) / self._pieces.lengths.take(piece)

    @cached_property
    def _widths(self) -> list[int]:
        return [len(knots) + degree - 2 for knots, degree in zip(self.knots, self.degrees, strict=True)]

    @cached_property
    def _axis(self) -> Floats:
        ends = [(knots[0], knots[-1] - knots[0], 4 * slot) for slot, knots in enumerate(self.knots)]
        return np.array(ends).T[..., None]

    @cached_property
    def _baseline(self) -> Floats:
        return self._basis(np.zeros((len(self.knots), 1))) * self.through_origin

    @cached_property
    def _pieces(self) -> _Pieces:
        parts, first_column = [], 0
        for slot, (knots, degree) in enumerate(zip(self.knots, self.degrees, strict=True)):
            parts.append(_pieces_of(knots, degree, 4 * slot, first_column))
            first_column += self._widths[slot]
        pieces = _Pieces(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))
        return pieces._replace(coefficients=pieces.coefficients[: max(self.degrees) + 1])


def _knot(given: float | str, feature: Feature) -> float:
    knot = given
    if isinstance(knot, str):
        try:
            knot = (cells.day_number if feature.type == "date" else cells.number)(knot, feature)
        except ValueError as error:
            raise InvalidOption(f"A knot of {quoted(feature.name)} cannot be read: {error}") from None
    if not feature.low <= knot <= feature.high:
        raise InvalidOption(
            f"The knot {quoted(given)} is outside the data of {quoted(feature.name)}, which run from "
            f"{feature.show(feature.low)} to {feature.show(feature.high)}. Move it inside, or leave it out."
        )
    return knot


def _horner(coefficients: Floats, position: Floats) -> Floats:
    value = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        value = value * position + coefficient
    return value


def _pieces_of(knots: Floats, degree: int, shift: float, first_column: int) -> _Pieces:
    """One feature's pieces: the line to its left, those between its knots, and the line to its right."""
    lengths, intervals = np.diff(knots), np.arange(len(knots) - 1)
    padded = np.pad(knots, degree, mode="edge")
    # Cox and de Boor's recursion, on the coefficients in t of each interval's B-splines.
    inner = np.zeros((4, 4, len(lengths)))
    inner[0, 0] = 1
    for order in range(1, degree + 1):
        lower, inner = inner, np.zeros_like(inner)
        for index in range(order):
            left, right = (
                padded[intervals + degree + index + 1 - order],
                padded[intervals + degree + index + 1],
            )
            rising = lower[:, index] * (knots[:-1] - left) + np.roll(lower[:, index], 1, axis=0) * lengths
            inner[:, index + 1] += rising / (right - left)
            inner[:, index] += lower[:, index] - rising / (right - left)
    before, after = np.zeros((2, 4, 4, 1))
    before[:2, :, 0] = inner[:2, :, 0]
    after[:2, :, 0] = [[math.comb(power, order) for power in range(4)] for order in range(2)] @ inner[..., -1]
    interval = np.pad(intervals, 1, mode="edge")
    local = np.arange(4)[:, None]
    spline = interval + local - 1
    return _Pieces(
        starts=np.append(-1.5, (knots - knots[0]) / (knots[-1] - knots[0])) + shift,
        origins=np.append(knots[0], knots),
        lengths=lengths[interval],
        columns=np.where((spline >= 0) & (local <= degree), first_column + spline, -1),
        coefficients=np.concatenate([before, inner, after], axis=-1),
    )
