"""The additive fit, restated as each sale's traits: all that the later stages see of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...data.sales import Sales
from ...frozen import Floats, Integers
from ...terms import Categories, Term
from ...terms.neighbours import Own
from ...terms.predictor import Predictor
from ...terms.traits import OnTraits, Traits
from .additive import Additive
from .groups import in_name_order, wide_slots
from .settings import Settings

_MOST_FLAGS = 60
_MOST_LEVELS_FLAGGED = 30
_LEAST_FLAGGED_SHARE = 0.02


@dataclass(frozen=True)
class FirstStage:
    """Its estimate is intercept + shares · traits."""

    additive: Additive
    categories: Categories
    traits: Traits
    values: Floats  # (traits, n), with what is due to each sale's own price taken out of its wide levels' effects
    own_parts: Floats  # (categories, n): what was taken out
    intercept: float
    shares: Floats
    wide_rows: list[int]  # the wide categories' effects
    coordinates: tuple[int, ...]
    order: Integers  # the sales at random, but any that are neighbours first
    own: Own

    @classmethod
    def of(cls, settings: Settings, additive: Additive) -> "FirstStage":
        schema, sales = settings.schema, additive.sales
        categories = Categories.learn(schema, sales, tuple(in_name_order(schema.categorical)))
        effects = additive.level_effects(categories)
        # A prefix has an effect though no sale is at that level itself.
        categories = categories.with_fields(
            shares=[*map(np.maximum, categories.shares, (1e-30 * (each != 0) for each in effects))]
        )
        (curves, curve_weights), (location, location_weights) = additive.part("curves"), additive.part("location")
        (blanks, blank_weights), (trend, trend_weights) = additive.part("unknown"), additive.trend
        centred = categories.effects(np.concatenate([[], *effects]))
        traits = Traits(
            curves=curves,
            warps=np.concatenate([[], *(scale.warp for scale in curves.scales)]),
            curve_weights=curve_weights,
            category_slots=np.array(categories.slots, dtype=np.intp),
            level_effects=centred,
            location=location,
            location_weights=location_weights,
            blank_slots=blanks.slots if blanks else (),
            flags=_flags(categories, centred),
            trend=trend,
            trend_weights=trend_weights,
            regions=additive.part("regions")[0],
            region_weights=additive.part("regions")[1],
            neighbours=None,
        )
        layout, shares, values = traits.layout, np.zeros(traits.size), traits.of_house(sales.inputs)
        shares[layout.curves] = shares[layout.levels] = shares[layout.location][:1] = shares[layout.time][:1] = 1
        shares[layout.blanks], shares[layout.regions] = blank_weights, 1
        rows = {layout.levels.start + categories.slots.index(slot): slot for slot in wide_slots(schema)}
        own_parts = np.zeros((len(categories.slots), len(sales)))
        for row, slot in rows.items():
            own_parts[row - layout.levels.start] = additive.own_part("levels", slot)
        values[layout.levels] -= own_parts
        intercept = additive.dense.intercept + sum(map(np.dot, categories.shares, effects))
        order, coordinates = np.random.default_rng(settings.seed).permutation(len(sales)), schema.location_slots or ()
        own = Own(sales.unit, sales.unit[order], np.zeros((len(sales), 0)))
        return cls(additive, categories, traits, values, own_parts, intercept, shares, [*rows], coordinates, order, own)

    @property
    def sales(self) -> Sales:
        return self.additive.sales

    @cached_property
    def estimates(self) -> Floats:
        return self.intercept + self.shares @ self.values

    @cached_property
    def spreads(self) -> Floats:
        """Each trait's standard deviation. Rounded, so that rounding errors never decide an order."""
        spreads = self.values.std(axis=1)
        fractions, exponents = np.frexp(spreads)
        return np.ldexp(fractions.round(7), exponents)

    def strongest(self, rows: slice) -> list[int]:
        """Of these effects, counting from the first."""
        return np.argsort(-self.spreads[rows], kind="stable").tolist()

    def refitted(self, dense: Predictor) -> "FirstStage":
        """With other weights for the dense terms. Only `predictor` is of use then."""
        additive = replace(self.additive, dense=dense)
        effects = additive.level_effects(self.categories)
        traits = self.traits.with_fields(
            curve_weights=dense.weights[0], level_effects=self.categories.effects(np.concatenate([[], *effects]))
        )
        return replace(
            self,
            additive=additive,
            traits=traits,
            intercept=self.intercept + dense.intercept - self.additive.dense.intercept,
        )

    def predictor(self, second: OnTraits, weights: Floats) -> Predictor:
        """The whole of h(x)ᵀw, given the last stage and its weights."""
        traits, layout = self.traits, self.traits.layout
        curve_shares = np.repeat(self.shares[layout.curves], [*map(len, traits.curves.knots)])
        level_weights = np.concatenate([[], *map(np.multiply, traits.level_effects, self.shares[layout.levels])])
        parts: list[tuple[Term | None, Floats]] = [
            (traits.curves, traits.curve_weights * curve_shares),
            self.additive.part("unknown"),
            (self.categories, level_weights),
            self.additive.trend,
            self.additive.part("location"),
            self.additive.part("regions"),
        ]
        parts = [part for part in parts if len(part[1])] + [
            (second, np.append(weights, [1.0] * bool(traits.neighbours)))
        ]
        terms, all_weights = zip(*parts, strict=True)
        return Predictor(terms=terms, weights=all_weights, intercept=self.intercept)


def _flags(categories: Categories, effects: list[Floats]) -> Integers:
    """The common levels of the categories that matter most. A level tells more of a house than its effect does."""
    variances = np.array([*map(np.dot, categories.shares, map(np.square, effects))])
    variances = (variances / (variances.max(initial=0) or 1)).round(9)
    found = [
        (categories.slots[index], code)
        for index in np.argsort(-variances, kind="stable")
        if 2 < len(categories.shares[index]) <= _MOST_LEVELS_FLAGGED
        for code in np.flatnonzero(categories.shares[index] > _LEAST_FLAGGED_SHARE)
    ]
    return np.array(found[:_MOST_FLAGS], dtype=np.intp).reshape(-1, 2).T


@dataclass(frozen=True)
class Stages:
    first: FirstStage  # its estimate, with the interactions', is the predictor's, or near it where `is_exact` is false
    predictor: Predictor
    estimates: Floats  # of the training sales, none of which is its own neighbour
    is_exact: bool = True
    # The networks test themselves. Bumps must be refitted to be tested.
    held_out_rows: Integers = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    held_out: Floats = field(default_factory=lambda: np.zeros(0))
