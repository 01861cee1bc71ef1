"""Where one file holds distant markets, each gets curves of its own, beside those that they share."""

from itertools import pairwise
from typing import Annotated, Literal

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Integers, Mask
from .base import Effect, Reads, Shape, Term
from .curves import Curves
from .location import Plane

_FEWEST_SALES = 500
_GAP_IN_WIDTHS = 3
_MOST_COLUMNS = 900


class Regions(Term):
    """A house is in the region of the nearest centre, or in none if its place is unknown."""

    kind: Literal["regions"] = "regions"
    place: tuple[int, int]
    centres: Annotated[Array, Axes("2 regions")]
    curves: tuple[Curves, ...]

    @classmethod
    def learn(cls, plane: Plane, inputs: Inputs, slots: list[int], *, log_target: bool) -> "Regions | None":
        """None for one market; and for so many that each is better served by what they share."""
        places = inputs.numbers[plane.slots]
        regions = _apart(places * plane.scale, np.flatnonzero(~np.isnan(places).any(axis=0)))
        if len(regions) < 2 or not slots:
            return None
        curves = [Curves.learn(inputs.take(rows), slots, log_target=log_target, intercept=True) for rows in regions]
        centres = np.array([np.median(places[:, rows], axis=1) for rows in regions]).T
        term = cls(place=plane.slots.tolist(), centres=centres, curves=curves)
        return term if term.width <= _MOST_COLUMNS else None

    @property
    def width(self) -> int:
        return sum(each.width for each in self.curves)

    @property
    def reads(self) -> Reads:
        return Reads(sorted({*self.place, *(slot for each in self.curves for slot in each.slots)}))

    def names(self, schema: Schema) -> list[str]:
        return [f"region[{index}] {name}" for index, each in enumerate(self.curves) for name in each.names(schema)]

    def columns(self, inputs: Inputs) -> Floats:
        return np.vstack(
            [each.columns(inputs) * inside for each, inside in zip(self.curves, self._inside(inputs), strict=True)]
        )

    def effect(self, weights: Floats) -> Effect:
        effects = [
            each.effect(weights[start:stop]) for each, (start, stop) in zip(self.curves, self._spans, strict=True)
        ]
        return lambda inputs: np.add.reduce(np.array([effect(inputs) for effect in effects]) * self._inside(inputs))

    def penalty(self, strength: float) -> list[Shape]:
        return [
            Shape(f"regional {shape.family}", start + shape.start, shape.basis, strength / 4)
            for each, (start, _) in zip(self.curves, self._spans, strict=True)
            for shape in each.penalty(strength)
        ]

    @property
    def _spans(self) -> list[tuple[int, int]]:
        return [*pairwise(np.cumsum([0, *(each.width for each in self.curves)]).tolist())]

    def _inside(self, inputs: Inputs) -> Mask:
        squares = np.square(inputs.numbers[[*self.place]][:, None] - self.centres[..., None]).sum(axis=0)
        return (np.arange(len(squares))[:, None] == squares.argmin(axis=0)) & ~np.isnan(squares[0])


def _apart(points: Floats, rows: Integers) -> list[Integers]:
    """`rows`, cut wherever the land between two bodies of sales is much wider than their facing edges are deep."""
    for axis in points:
        order = rows[np.argsort(axis[rows], kind="stable")]
        values = axis[order]
        gaps = np.diff(values)[_FEWEST_SALES - 1 : len(rows) - _FEWEST_SALES]
        if len(gaps):
            cut = int(gaps.argmax()) + _FEWEST_SALES
            sides = [values[:cut][-_FEWEST_SALES:], values[cut:][:_FEWEST_SALES]]
            if gaps.max() > _GAP_IN_WIDTHS * max(np.ptp(np.quantile(side, [0.05, 0.95])) for side in sides) > 0:
                return _apart(points, order[:cut]) + _apart(points, order[cut:])
    return [rows]
