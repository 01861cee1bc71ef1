"""The neighbours of an `auto` model of format 1. No fit makes one now: its cusp at each sale gives the price away.

It is no special case of `Neighbours`, which averages the sales around a house where this sums over a fixed patch.
"""

from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Frozen, Mask
from .base import Reads, Term
from .bumps import Bumps
from .curves import Curves, heights
from .location import Plane

# Addresses are whole numbers, so that distances between them are exact and a tie always falls the same way.
_STEPS_ON_MAP = 2.0**16
_STEPS_IN_RANK = 2.0**8
_ROWS_AT_ONCE = 64


class Profiler(Frozen):
    """Gives a house a *profile*, by which it is compared with others, and an *address*, by which they are found.

    A profile holds ranks from 0 to 1, then level codes, then any place on the map. The address is that place.
    With no map it is the first category's level and the first rank or, failing that, the first two ranks.
    """

    curves: Curves
    ranks: Array  # per knot
    category_slots: Array
    plane: Plane | None
    by_level: bool

    def __call__(self, inputs: Inputs) -> tuple[Floats, Floats, Mask]:
        """Profiles (traits, n), addresses (at most 2, n), and which rows have no address."""
        piece, position = self.curves.locate(inputs)
        ranks = heights(self._ranks, piece, np.maximum(position, 0.0))
        codes = inputs.codes.take(self.category_slots, axis=0)
        if self.plane:
            points, unknown = self.plane(inputs)
            return np.concatenate([ranks, codes, points / 16]), np.rint(points * _STEPS_ON_MAP), unknown
        axes = np.concatenate([4 * codes[:1], ranks[:1]]) if self.by_level else ranks[:2]
        unknown = codes[0] < 0 if self.by_level else np.zeros(len(inputs), dtype=bool)
        # Ranks are simple fractions; the odd offset keeps them clear of the points where rounding is in doubt.
        return np.concatenate([ranks, codes]), np.floor(axes * _STEPS_IN_RANK + 1 / np.pi), unknown

    @cached_property
    def _ranks(self) -> Floats:
        return self.curves.table(self.ranks)


class Likeness(Frozen):
    """The covariance of two sales: Σₖ varianceₖ · exp(−√(Σⱼ relevanceₖⱼ · gapⱼ))."""

    profiler: Profiler
    relevances: Array  # (kernels, traits)
    variances: Array

    def __call__(self, first: Floats, second: Floats) -> Floats:
        """Of profiles along the last axis."""
        between = gaps(first, second)
        distances = np.sqrt(self.relevances @ between.reshape(-1, between.shape[-1]).T)
        return (self.variances @ np.exp(-distances)).reshape(between.shape[:-1])


def gaps(first: Floats, second: Floats) -> Floats:
    """Squared differences, capped at 1, which makes all the levels of a category equally unlike."""
    differences = first - second
    differences *= differences
    return np.minimum(differences, 1.0, out=differences)


class Kriging(Term):
    """One column: the kriged residual from the patch of sales around the nearest hub."""

    kind: Literal["kriging"] = "kriging"
    likeness: Likeness
    profiles: Annotated[Array, Axes("sales traits")]
    hubs: Annotated[Array, Axes("axes patches")]  # addresses
    members: Annotated[Array, Axes("patches size", indexing="sales")]
    # The members' residuals, times the inverse of their covariance.
    pulls: Annotated[Array, Axes("patches size")]

    @property
    def width(self) -> int:
        return 1

    @property
    def reads(self) -> Reads:
        profiler = self.likeness.profiler
        place = profiler.plane.slots.tolist() if profiler.plane else []
        return Reads([*profiler.curves.slots, *place], profiler.category_slots.tolist())

    def names(self, schema: Schema) -> list[str]:
        return ["neighbours"]

    def columns(self, inputs: Inputs) -> Floats:
        profiles, addresses, unknown = self.likeness.profiler(inputs)
        patches = self._hubs.nearest(addresses)
        column = np.empty(len(inputs))
        for start in range(0, len(inputs), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            members = self.profiles.take(self.members.take(patches[rows], axis=0), axis=0)
            covariances = self.likeness(members, profiles.T[rows, None])
            column[rows] = np.vecdot(covariances, self.pulls.take(patches[rows], axis=0))
        np.copyto(column, 0.0, where=unknown)
        return column[None]

    @cached_property
    def _hubs(self) -> Bumps:
        return Bumps(self.hubs, smooth=False, softening=0.0)
