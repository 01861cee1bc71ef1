"""Finding the kept sales that are most like a house, among those that may stand for it."""

from typing import NamedTuple

import numpy as np

from ..data.features import Schema
from ..frozen import Floats, Integers, Mask
from .boxes import cheapest, deal
from .kept import KeptSales, days_sold
from .topics import PLACE, topic

_EARTH_METRES = 6_371_008.8
# Appraisers look within a mile and within a quarter of the floor area, and beyond those only for want of sales.
_MILE, _AREA_TOLERANCE = 1609.344, 0.25
_TOO_FAR, _OTHER_SIZE = 5.0, 4.5


class Subject(NamedTuple):
    """A house, and what is asked of its comparables."""

    point: Floats  # on the yardstick's axes
    known: Mask  # per axis
    codes: Integers
    place: Floats  # east and north
    area: float
    property: int
    earliest: float
    day: float  # the valuation date
    radius: float | None


class Search:
    def __init__(self, schema: Schema, kept: KeptSales, handicaps: Floats) -> None:
        """A sale's handicap is added to its squared distance from any house."""
        self._kept, self._slots = kept, list(schema.location_slots or ())
        self._on_globe = bool(self._slots) and schema.numeric[self._slots[1]].type == "latitude"
        # For a house with no coordinates, a sale in another zip or district is too far.
        districts = np.array(
            [topic(each, schema) == PLACE and not kept.by_distance_alone for each in schema.categorical]
        )
        self._elsewhere = _TOO_FAR * districts / max(districts.sum(), 1)
        points = kept.yardstick(kept.inputs)
        self._boxes = boxes = deal(points)
        facts = np.vstack(
            [days_sold(schema, kept.inputs), kept.until, self.places(kept.numbers), self.areas(kept.numbers)]
        )
        # Each box's sales lie together in memory: shape (boxes, axes, size).
        self._points, self._codes, self._facts = (
            np.ascontiguousarray(each[:, boxes].swapaxes(0, 1)) for each in (points, kept.codes, facts)
        )
        self._properties, self._handicaps = kept.properties[boxes], handicaps[boxes]
        self._ends = self._points.min(axis=2), self._points.max(axis=2)
        self._fact_ends = np.fmin.reduce(self._facts, axis=2).T, np.fmax.reduce(self._facts, axis=2).T

    def places(self, numbers: Floats) -> Floats:
        return numbers[self._slots] if self._slots else np.full((2, numbers.shape[1]), np.nan)

    def areas(self, numbers: Floats) -> Floats:
        return np.full(numbers.shape[1], np.nan) if self._kept.area_slot is None else numbers[self._kept.area_slot]

    def metres(self, here: Floats, there: Floats) -> Floats:
        """Along the globe, or straight between x and y, which are taken to be in metres."""
        east, north = there[0] - here[0], there[1] - here[1]
        if not self._on_globe:
            return np.hypot(east, north)
        narrowing = np.cos(np.radians(here[1])) * np.cos(np.radians(there[1]))
        haversine = np.sin(np.radians(north) / 2) ** 2 + narrowing * np.sin(np.radians(east) / 2) ** 2
        return 2 * _EARTH_METRES * np.arcsin(np.sqrt(haversine))

    def nearest(self, subject: Subject, count: int) -> tuple[Integers, Floats]:
        """Positions among the kept sales, and their squared distances."""
        kept, point, known = self._kept, subject.point, subject.known
        weights, telling = known.astype(float), (kept.lasting & known).astype(float)
        mismatch = kept.yardstick.mismatch + self._elsewhere * np.isnan(subject.place).any()
        mismatch *= known[len(kept.numbers) :]
        # Many houses share their other facts, so only one with a place can be known without its id.
        placed = telling.any() and not np.isnan(subject.place).any()

        def costs_in(boxes: Integers) -> Floats:
            squares = self._points[boxes]
            squares -= point[:, None]
            squares *= squares
            levels = mismatch @ (self._codes[boxes] != subject.codes[:, None])
            properties, facts = self._properties[boxes], self._facts[boxes].swapaxes(0, 1)
            twin = placed and telling @ squares + levels == 0
            own = twin if subject.property < 0 else np.where(properties < 0, twin, properties == subject.property)
            costs = weights @ squares + levels + self._handicaps[boxes] + self._penalty(subject, facts, facts)
            return np.where(own, np.inf, costs)

        least = np.square(np.minimum(np.maximum(point, self._ends[0]), self._ends[1]) - point) @ weights
        return cheapest(self._boxes, least + self._penalty(subject, *self._fact_ends), costs_in, count)

    def _penalty(self, subject: Subject, low: Floats, high: Floats) -> Floats:
        """The least for a sale whose facts lie between these: infinite if it may not be offered."""
        wanted = np.array([*subject.place, subject.area]).reshape(3, *[1] * (low.ndim - 1))
        closest = np.minimum(np.maximum(wanted, low[2:]), high[2:])
        metres = self.metres(subject.place, closest)
        allowed = (low[0] <= subject.day) & (high[0] >= subject.earliest) & (high[1] > subject.day)
        if subject.radius is not None:
            allowed &= metres <= subject.radius
        if self._kept.by_distance_alone:
            return np.where(allowed, 0.0, np.inf)
        too_far = ~(metres <= _MILE) & ~np.isnan(subject.place).any()
        other_size = np.abs(closest[2] - subject.area) > _AREA_TOLERANCE * subject.area
        return np.where(allowed, _TOO_FAR * too_far + _OTHER_SIZE * other_size, np.inf)
