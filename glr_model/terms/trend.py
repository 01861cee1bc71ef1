"""The market's movement in time, and how each area and kind of house strays from it."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..data.values.dates import YEAR
from ..frozen import Array, Axes, Floats, Integers
from .base import Effect, Reads, Shape, Term, level_lookup

_FEWEST_SALES_A_MONTH = 10
_MOST_PERIODS = 360
# The knots run on past the last sale, where the prior alone carries the recent trend and the seasons forward.
_MONTHS_AHEAD = 24
_LOCAL_SHAPES = 10


class Trend(Term):
    """A broken line with a knot in the middle of each period; then, for each group of sales, a few smooth shapes.

    The groups are those of some categories: their levels, or the prefixes that the levels share.
    """

    kind: Literal["trend"] = "trend"
    slot: int
    months: int  # in a period
    periods: int  # those of the sales. One knot comes before them, and some after
    knots: Annotated[Array, Axes("knots")]
    median: float  # what an unknown date is taken as
    shapes: Annotated[Array, Axes("knots shapes")]
    category_slots: tuple[int, ...] = ()
    groups: tuple[Array, ...] = ()  # for each of those categories, each level's group or −1

    @classmethod
    def learn(cls, slot: int, days: Floats) -> "Trend | None":
        """None if the date never varies."""
        days = days[~np.isnan(days)]
        if not len(days) or not np.ptp(days):
            return None
        first, last = np.array([days.min(), days.max()]).astype("datetime64[D]").astype("datetime64[M]").astype(int)
        span = last - first + 1
        months = 1 if span <= min(max(len(days) / _FEWEST_SALES_A_MONTH, 3), _MOST_PERIODS) else 3
        months = months if span <= months * _MOST_PERIODS else 12 * -(-span // (12 * _MOST_PERIODS))
        edges = np.arange(first // months - 1, (last + _MONTHS_AHEAD) // months + 3) * months
        starts = edges.astype("datetime64[M]").astype("datetime64[D]").astype(float)
        knots, periods = (starts[:-1] + starts[1:] - 1) / 2, last // months - first // months + 1
        trend = cls(
            slot=slot, months=months, periods=periods, knots=knots, median=np.median(days), shapes=knots[:, None]
        )
        return trend.with_fields(shapes=trend._local_shapes(days))

    @property
    def width(self) -> int:
        return len(self.knots) + self.shapes.shape[1] * sum(self._counts)

    @property
    def reads(self) -> Reads:
        return Reads([self.slot], self.category_slots)

    @property
    def starts(self) -> list[str]:
        """The first day of each period of the sales."""
        middles = self.knots[1 : self.periods + 1].astype("datetime64[D]").astype("datetime64[M]").astype(int)
        return [f"{month}-01" for month in (middles // self.months * self.months).astype("datetime64[M]")]

    def names(self, schema: Schema) -> list[str]:
        date = schema.numeric[self.slot]
        return [f"trend({date.name}) at {date.show(knot)}" for knot in self.knots.tolist()] + [
            f"trend({date.name})[{shape}] by {schema.categorical[slot].name}[{number}.{group}]"
            for number, (slot, count) in enumerate(zip(self.category_slots, self._counts, strict=True))
            for group in range(count)
            for shape in range(self.shapes.shape[1])
        ]

    def position(self, inputs: Inputs) -> Floats:
        """Along the knots, from 0."""
        days = inputs.numbers[self.slot]
        return np.interp(np.where(days == days, days, self.median), self.knots, self._positions)

    def columns(self, inputs: Inputs) -> Floats:
        position, rows = self.position(inputs), np.arange(len(inputs))
        market, before = np.zeros((len(self.knots), len(inputs))), position.astype(np.intp)
        market[before + 1, rows] = position - before
        market[before, rows] = 1 - (position - before)
        members = [
            np.arange(count)[:, None] == groups
            for count, groups in zip(self._counts, self._groups_of(inputs), strict=True)
        ]
        local = [(member[:, None] * (self.shapes.T @ market)).reshape(-1, len(inputs)) for member in members]
        return np.vstack([market, *local]) if local else market

    def effect(self, weights: Floats) -> Effect:
        along = self.along(weights)
        return lambda inputs: along(inputs, self.position(inputs))

    def along(self, weights: Floats) -> Callable[[Inputs, Floats], Floats]:
        """The effect, as a function of the inputs and their `position`."""
        knots, market = len(self.knots), weights[: len(self.knots)]
        if not self.groups:
            return lambda inputs, position: np.interp(position, self._positions, market)
        # Each category has a line of heights for the houses in no group, and one for each group. The first's
        # lines hold the market's too.
        local = np.split(weights[knots:].reshape(-1, self.shapes.shape[1]), np.cumsum(self._counts)[:-1])
        lines = [np.pad(each, ((1, 0), (0, 0))) @ self.shapes.T for each in local]
        lines[0] += market
        heights, starts = np.vstack(lines).ravel(), knots * np.cumsum([1, *map(len, lines)])[:-1, None]
        table = np.array([heights, np.diff(heights, append=0.0)])
        group_of = level_lookup(self.category_slots, [groups * knots for groups in self.groups], -knots)

        def along(inputs: Inputs, position: Floats) -> Floats:
            before = position.astype(np.intp)
            start, rise = np.add.reduce(table.take(group_of(inputs) + (starts + before), axis=1), axis=1)
            return start + rise * (position - before)

        return along

    def penalty(self, strength: float) -> list[Shape]:
        years, step = (self.knots - self.knots[self.periods]) / YEAR, self.months / 12
        bases = {"drift": (self._drift() / np.std(years[: self.periods + 1]), strength)}
        if self.periods > 2:
            bases["turns"] = self._turns(), 0.04 * max(4 * step, 1)
            bases["steps"] = np.tri(len(years), self.periods - 1, -2), 0.006 * step
        if self.periods * step > 1.9 and step < 1:
            angles = 2 * np.pi * np.outer(years, [1, 2][: 1 + (self.months == 1)])
            bases["seasons"] = np.hstack([np.cos(angles), np.sin(angles)]), 0.005
        middle = self.knots.searchsorted(self.median)
        return [Shape(family, 0, basis - basis[middle], guess) for family, (basis, guess) in bases.items()]

    def _drift(self) -> Floats:
        """A steady slope, which fades over about a year past the sales: no trend in prices holds for ever."""
        years = (self.knots[:, None] - self.knots[self.periods]) / YEAR
        # Sales run to the end of the last period, so the line is straight as far as the next knot.
        beyond = np.maximum(years - self.months / 12, 0)
        return years - beyond - 0.9 * np.expm1(-beyond / 0.9)

    def _turns(self) -> Floats:
        """Changes of slope, a quarter apart, that each fade over about a year."""
        since = (self.knots[:, None] - self.knots[1 : self.periods : max(3 // self.months, 1)]) / YEAR
        return -np.expm1(-np.maximum(since, 0))

    def _local_shapes(self, days: Floats) -> Floats:
        """The chief ways in which a group may drift and turn, each averaging zero over the sales.

        They are level past the sales: one group's last turn is too unsure to carry on.
        """
        held = np.minimum(np.arange(len(self.knots)), self.periods)
        paths = np.hstack([self._drift(), self._turns()])[held]
        usual = self.knots.searchsorted(np.quantile(days, np.linspace(0, 1, 201)))
        paths -= paths[usual].mean(axis=0)
        shapes = paths @ np.linalg.svd(paths[usual], full_matrices=False)[2][:_LOCAL_SHAPES].T
        return shapes / np.sqrt(np.square(shapes[usual]).sum(axis=1).mean() + 1e-12)

    @cached_property
    def _positions(self) -> Floats:
        # Just short of the last knot, so that every position has a knot after it.
        return np.minimum(np.arange(len(self.knots)), len(self.knots) - 1 - 1e-9)

    @cached_property
    def _counts(self) -> list[int]:
        return [int(groups.max()) + 1 for groups in self.groups]

    def _groups_of(self, inputs: Inputs) -> Integers:
        return level_lookup(self.category_slots, self.groups, -1)(inputs).astype(np.intp)
