"""A house as a vector of numbers, drawn from the additive fit. The interactions are functions of it."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Frozen, Mask
from .base import Effect, Reads, Term, level_lookup
from .curves import Curves
from .location import Location
from .neighbours import Neighbours
from .regions import Regions
from .trend import Trend


class Layout(NamedTuple):
    """The rows of each kind of trait."""

    warps: slice  # each number, with its tails pulled in
    structure: slice  # the sum of the numbers' effects, held level beyond the knots
    levels: slice  # each category's effect
    location: slice  # the surface's effect, and the place on the map
    curves: slice  # each number's effect
    blanks: slice  # whether each of some numbers is blank
    flags: slice  # whether the house has each of some common levels
    time: slice  # the trend's effect, and the date
    regions: slice  # the effect of the region's own curves
    neighbours: slice  # their summary, which starts with their effect

    def trend(self, traits: Floats) -> Floats:
        """Its effect, which is zero where there is no date."""
        return np.add.reduce(traits[self.time][:1])


class Traits(Frozen):
    curves: Curves
    warps: Annotated[Array, Axes("knots")]
    curve_weights: Annotated[Array, Axes("knots")]
    category_slots: Array
    level_effects: tuple[Array, ...]
    location: Location | None
    location_weights: Array
    blank_slots: tuple[int, ...]
    flags: Annotated[Array, Axes("2 flags")]  # slots and codes
    trend: Trend | None
    trend_weights: Array
    regions: Regions | None
    region_weights: Array
    neighbours: Neighbours | None

    @cached_property
    def layout(self) -> Layout:
        numbers = len(self.curves.slots)
        sizes = [numbers, 1, len(self.category_slots), 3 * bool(self.location), numbers, len(self.blank_slots)]
        sizes += [
            self.flags.shape[1],
            2 * bool(self.trend),
            bool(self.regions),
            self.neighbours.size if self.neighbours else 0,
        ]
        ends = np.cumsum(sizes).tolist()
        return Layout(*map(slice, [0, *ends], ends))

    @property
    def size(self) -> int:
        return self.layout.neighbours.stop

    @cached_property
    def reads(self) -> list[Reads]:
        """What each trait cannot be known without."""
        numbers, slots = [Reads([slot]) for slot in self.curves.slots], self.category_slots.tolist()
        return [
            *numbers,
            Reads(self.curves.slots),
            *(Reads(codes=[slot]) for slot in slots),
            *([self.location.reads] * 3 if self.location else []),
            *numbers,
            *(Reads([slot]) for slot in self.blank_slots),
            *(Reads(codes=[slot]) for slot in self.flags[0].tolist()),
            *([Reads([self.trend.slot])] * 2 if self.trend else []),
            *([self.regions.reads] if self.regions else []),
            *([self.neighbours.addressing.reads] * self.neighbours.size if self.neighbours else []),
        ]

    def __call__(self, inputs: Inputs) -> Floats:
        """Shape (size, n)."""
        traits = self.of_house(inputs)
        if self.neighbours:
            traits[self.layout.neighbours] = self.neighbours(inputs, traits)
        return traits

    def needs(self, schema: Schema) -> Mask:
        """`reads`, with shape (size, numeric then categorical features)."""
        needs = np.zeros((self.size, len(schema.features)), dtype=bool)
        for row, (numbers, codes) in zip(needs, self.reads, strict=True):
            row[[*numbers, *(len(schema.numeric) + slot for slot in codes)]] = True
        return needs

    def of_house(self, inputs: Inputs) -> Floats:
        """All but the neighbours' rows, which are left at zero."""
        layout, traits = self.layout, np.zeros((self.size, len(inputs)))
        table, levels, trend, regions = self._tables
        piece, position = self.curves.locate(inputs)
        warp, warp_rise, effect, effect_rise = table.take(piece, axis=1)
        within = np.maximum(position, 0.0)
        traits[layout.warps] = warp + warp_rise * within
        traits[layout.structure] = np.add.reduce(effect + effect_rise * within)
        traits[layout.curves] = effect + effect_rise * position
        traits[layout.levels] = levels(inputs)
        if self.location:
            points, unknown = self.location.plane(inputs)
            traits[layout.location] = [self.location.height(self.location_weights, points, unknown), *points]
        if self.blank_slots:
            traits[layout.blanks] = np.isnan(inputs.numbers.take(self.blank_slots, axis=0))
        traits[layout.flags] = inputs.codes.take(self.flags[0], axis=0) == self.flags[1, :, None]
        if self.trend:
            position = self.trend.position(inputs)
            traits[layout.time.start] = trend(inputs, position)
            traits[layout.time.start + 1] = np.minimum(position, self.trend.periods) * (3.5 / self.trend.periods)
        if self.regions:
            traits[layout.regions] = regions(inputs)
        return traits

    @cached_property
    def _tables(self) -> tuple[Floats, Effect, Any, Any]:
        table = np.vstack([self.curves.table(self.warps), self.curves.table(self.curve_weights)])
        levels = level_lookup(self.category_slots.tolist(), self.level_effects)
        return (
            table,
            levels,
            self.trend and self.trend.along(self.trend_weights),
            self.regions and self.regions.effect(self.region_weights),
        )


class OnTraits(Term):
    """Columns that are functions of z = projection · (traits − middle); and the neighbours' effect, if any."""

    traits: Traits
    middle: Annotated[Array, Axes("traits 1")]  # for the leading traits
    projection: Annotated[Array, Axes("axes traits")]

    @property
    @abstractmethod
    def bases(self) -> int:
        """How many functions of z there are."""

    @abstractmethod
    def of_points(self, points: Floats) -> Floats:
        """Shape (bases, n), from z."""

    @abstractmethod
    def total(self, weights: Floats) -> Callable[[Floats], Floats]:
        """z ↦ `weights @ of_points(z)`."""

    @property
    def width(self) -> int:
        return self.bases + bool(self.traits.neighbours)

    @property
    def reads(self) -> Reads:
        numbers, codes = (
            sorted({slot for slots in kind for slot in slots}) for kind in zip(*self.traits.reads, strict=True)
        )
        return Reads(numbers, codes)

    def names(self, schema: Schema) -> list[str]:
        return [f"interaction[{index}]" for index in range(self.bases)] + ["neighbours"] * bool(self.traits.neighbours)

    def points(self, traits: Floats) -> Floats:
        return self.projection @ (traits[: len(self.middle)] - self.middle)

    def columns(self, inputs: Inputs) -> Floats:
        traits = self.traits(inputs)
        return np.vstack([self.of_points(self.points(traits)), traits[self.traits.layout.neighbours][:1]])

    def effect(self, weights: Floats) -> Effect:
        total, neighbours = self.total(weights[: self.bases]), self.traits.layout.neighbours

        def effect(inputs: Inputs) -> Floats:
            traits = self.traits(inputs)
            return total(self.points(traits)) + weights[self.bases :] @ traits[neighbours][:1]

        return effect
