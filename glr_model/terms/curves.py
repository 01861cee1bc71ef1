"""A broken line in each of several numbers, whose weights are its heights at the knots."""

import math
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

import numpy as np

from ..data.features import Feature, Schema
from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Integers
from .base import AdditiveTerm, Effect, Reads, Shape
from .scales import Scale

_MOST_KNOTS = 17
_MOST_COLUMNS = 1500


class _Pieces(NamedTuple):
    """Every curve's straight pieces, end to end. On each, height = (1 − t)·w[first] + t·w[second]."""

    starts: Floats  # where each begins, on the common axis of `Curves.locate`
    first: Integers
    second: Integers
    shape: Floats  # (3, pieces) origin, length and damping: t = (x − origin) / length, before it is damped


class Curves(AdditiveTerm):
    """Beyond its last knot a curve carries on along the chord from an inner knot, levelling off as it goes.

    The last piece alone rests on too few sales to extend, and no trend in prices holds for ever.
    """

    kind: Literal["curves"] = "curves"
    slots: tuple[int, ...]
    knots: tuple[Array, ...]  # at least two each, rising
    medians: Annotated[Array, Axes("curves")]  # what an unknown value is taken as
    # The inner knot of the chord at the low end and at the high end.
    chords: Annotated[Array, Axes("curves 2")]
    # A curve never gains more than its chord does over 1 / damping of the feature.
    dampings: Annotated[Array, Axes("curves")]
    shares: tuple[Array, ...] = ()  # of the sales at each knot; only fitting needs them
    through_origin: bool = False

    @classmethod
    def learn(cls, inputs: Inputs, slots: list[int], *, log_target: bool, intercept: bool) -> "Curves":
        """For those of `slots` that vary."""
        most = max(min(_MOST_KNOTS, _MOST_COLUMNS // max(len(slots), 1), round(0.6 * len(inputs) ** 0.5)), 2)
        scales = {slot: scale for slot in slots if (scale := Scale.learn(inputs.numbers[slot], most))}
        lasts = np.array([len(scale.knots) - 1 for scale in scales.values()], dtype=np.intp)
        thirds = np.maximum(np.rint(lasts / 3), 1).astype(np.intp)
        return cls(
            slots=tuple(scales),
            knots=[scale.knots for scale in scales.values()],
            medians=np.array([np.nanmedian(inputs.numbers[slot]) for slot in scales]),
            chords=np.column_stack([thirds, lasts - thirds]),
            # A line may run on in the target's own unit, but in its logarithm that is exponential growth.
            dampings=np.array([log_target / np.ptp(scale.knots) for scale in scales.values()]),
            shares=[scale.shares for scale in scales.values()],
            through_origin=not intercept,
        )

    @property
    def reads(self) -> Reads:
        return Reads(self.slots)

    @property
    def scales(self) -> list[Scale]:
        return [*map(Scale, self.knots, self.shares)]

    @cached_property
    def spans(self) -> list[slice]:
        """Each curve's columns."""
        ends = np.cumsum([0, *map(len, self.knots)]).tolist()
        return [*map(slice, ends, ends[1:])]

    def penalty(self, strength: float) -> list[Shape]:
        """Each curve averages zero over the sales or, with no intercept, is zero at zero."""
        origin = Inputs(np.zeros((max(self.slots, default=0) + 1, 1)), np.zeros((0, 1), dtype=np.intp))
        anchors = self.columns(origin)[:, 0] if self.through_origin else np.concatenate([[], *self.shares])
        return [
            Shape(family, span.start, basis - anchors[span] @ basis, strength)
            for span, scale in zip(self.spans, self.scales, strict=True)
            for family, basis in scale.bases().items()
        ]

    @property
    def width(self) -> int:
        return sum(map(len, self.knots))

    def names(self, schema: Schema) -> list[str]:
        features = [schema.numeric[slot] for slot in self.slots]
        return [
            f"curve({feature.name})[{index}] near {_roughly(feature, knot, gap)}"
            for feature, knots in zip(features, self.knots, strict=True)
            for index, (knot, gap) in enumerate(zip(knots.tolist(), np.gradient(knots).tolist(), strict=True))
        ]

    def columns(self, inputs: Inputs) -> Floats:
        piece, position = self.locate(inputs)
        columns, rows = np.zeros((self.width, len(inputs))), np.arange(len(inputs))
        columns[self._pieces.first[piece], rows] = 1 - position
        columns[self._pieces.second[piece], rows] = position
        return columns

    def by_feature(self, weights: Floats) -> Effect:
        table = self.table(weights)
        return lambda inputs: heights(table, *self.locate(inputs))

    def table(self, weights: Floats) -> Floats:
        """Each piece's height at t = 0 and its rise, for `heights`."""
        first = weights[self._pieces.first]
        return np.array([first, weights[self._pieces.second] - first])

    def locate(self, inputs: Inputs) -> tuple[Integers, Floats]:
        """Each value's piece and t, both (curves, n); t is negative beyond the knots."""
        slots, medians, lows, highs, spans, shifts = self._axis
        values = inputs.numbers.take(slots, axis=0)
        np.copyto(values, medians, where=np.isnan(values))
        # Curve j is laid on [4j, 4j + 3], with its knots in the middle third, so one search serves all.
        places = (np.minimum(np.maximum(values, lows), highs) - lows) / spans + shifts
        piece = self._pieces.starts.searchsorted(places, side="right") - 1
        origin, length, damping = self._pieces.shape.take(piece, axis=1)
        position = (values - origin) / length
        return piece, position / (1 + damping * np.abs(position))

    @cached_property
    def _axis(self) -> tuple[Integers, Floats, Floats, Floats, Floats, Floats]:
        lows, highs = np.array([knots[[0, -1]] for knots in self.knots]).reshape(-1, 2).T[..., None]
        spans, shifts = highs - lows, np.arange(0, 4 * len(lows), 4, dtype=np.float64)[:, None]
        return np.array(self.slots, dtype=np.intp), self.medians[:, None], lows - spans, highs + spans, spans, shifts

    @cached_property
    def _pieces(self) -> _Pieces:
        parts = [_Pieces(np.zeros(0), np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros((3, 0)))]
        column = 0
        for curve, (knots, (low, high), damping) in enumerate(zip(self.knots, self.chords, self.dampings, strict=True)):
            first = np.append(0, np.arange(len(knots)))
            second = np.concatenate([[low], np.arange(1, len(knots)), [high]])
            lengths = knots[second] - knots[first]
            dampings = np.zeros(len(first))
            dampings[[0, -1]] = damping * np.abs(lengths[[0, -1]])
            span = knots[-1] - knots[0]
            starts = np.append(-0.5, (knots - (knots[0] - span)) / span) + 4.0 * curve
            parts.append(_Pieces(starts, column + first, column + second, np.array([knots[first], lengths, dampings])))
            column += len(knots)
        return _Pieces(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def heights(table: Floats, piece: Integers, position: Floats) -> Floats:
    """Each curve's own height, shape (curves, n)."""
    start, rise = table.take(piece, axis=1)
    return start + rise * position


def _roughly(feature: Feature, knot: float, gap: float) -> str:
    """A knot is some sale's value, so it is shown only as finely as tells it from the next."""
    return feature.show(float(round(knot, -math.floor(math.log10(gap)))))
