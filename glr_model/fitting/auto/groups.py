"""The effects that are too many for the Gram matrix: wide categories, small areas of the map, and local trends."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...data.features import Schema, name_ranks
from ...data.sales import Inputs
from ...data.values.levels import groupings
from ...frozen import Floats, Integers
from ...solve.factors import Factor, FactorFit
from ...terms import Trend

_MOST_NARROW_LEVELS = 100
_MOST_NARROW_COLUMNS = 600
_SALES_IN_AN_AREA = (200, 14)
_FEWEST_SALES_FOR_A_TREND = 25
_MOST_TRENDS = 2000


@dataclass(frozen=True)
class Grouping:
    """Areas only keep place from being taken for the features' effects: the neighbours price it."""

    role: Literal["levels", "areas", "trends"]
    factor: Factor
    slot: int = -1
    of_levels: Integers | None = None  # each level's group


def in_name_order(features: tuple) -> list[int]:  # type: ignore[type-arg]
    """Slots. Nothing may depend on the order of a file's columns."""
    return np.argsort(name_ranks(features)).tolist()


def wide_slots(schema: Schema) -> list[int]:
    """The categories with prefixes or many levels, and the widest of the rest if together they are too many."""
    slots, total, wide = in_name_order(schema.categorical), 0, []
    for slot in sorted(slots, key=lambda slot: len(schema.categorical[slot].levels)):
        feature = schema.categorical[slot]
        total += (size := len(feature.levels))
        if size > _MOST_NARROW_LEVELS or total > _MOST_NARROW_COLUMNS or feature.prefixes:
            wide.append(slot)
    return wide


def level_groupings(schema: Schema, inputs: Inputs) -> list[Grouping]:
    """Coarse before fine, so that each level is drawn towards its prefix."""
    return [
        Grouping("levels", Factor(_by_sale(groups, inputs, slot), int(groups.max()) + 1), slot, groups)
        for slot in wide_slots(schema)
        for groups in groupings(schema.categorical[slot])
    ]


def area_groupings(points: Floats, seed: int) -> list[Grouping]:
    """`points` is (n, 2). An area is the sales nearest to one of a few that are drawn at random."""
    # It is slow to load, and a named map never needs it.
    from scipy.spatial import KDTree

    known = np.flatnonzero(~np.isnan(points).any(axis=1))
    drawn, found = points[np.random.default_rng(seed).permutation(known)], []
    for size in _SALES_IN_AN_AREA:
        areas = np.full(len(points), -1)
        areas[known] = KDTree(drawn[: (count := len(known) // size + 1)]).query(points[known])[1]
        found.append(Grouping("areas", Factor(areas, count)))
    return found


def trend_groupings(schema: Schema, inputs: Inputs, trend: Trend) -> list[Grouping]:
    most = min(len(inputs) / _FEWEST_SALES_FOR_A_TREND, _MOST_TRENDS)
    found = [
        Grouping("trends", trend_factor(trend, inputs, slot, groups), slot, groups)
        for slot in in_name_order(schema.categorical)
        for groups in groupings(schema.categorical[slot])
        if len(groups) and 2 <= groups.max() + 1 <= most
    ]
    return sorted(found, key=lambda grouping: grouping.factor.count)


def trend_factor(trend: Trend, inputs: Inputs, slot: int, groups: Integers) -> Factor:
    periods = np.rint(trend.position(inputs)).astype(np.intp)
    return Factor(_by_sale(groups, inputs, slot), int(groups.max()) + 1, periods, trend.shapes)


def backfit(factors: list[Factor], fits: list[FactorFit | None], residuals: Floats, weight: Floats) -> Floats:
    """Refits each in turn to what the others leave. `residuals` are net of `fits`, which are replaced."""
    for index, (factor, fit) in enumerate(zip(factors, fits, strict=True)):
        left = residuals if fit is None else residuals + fit.effects()
        fits[index] = fit = factor.fit(left, weight)
        residuals = left - fit.effects()
    return residuals


def _by_sale(groups: Integers, inputs: Inputs, slot: int) -> Integers:
    return np.append(groups, [-1, -1])[inputs.codes[slot]]
