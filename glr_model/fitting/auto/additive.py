"""The first stage: a curve per number, a weight per level, a trend in time and the map, simply added up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...data.sales import Sales
from ...frozen import Floats, Integers
from ...solve.factors import FactorFit
from ...solve.penalised import CONSTANT, Posterior, Prior, gram, tune
from ...terms import AnyTerm, Categories, Curves, Location, Regions, Trend, Unknown
from ...terms.location import Plane
from ...terms.predictor import Predictor
from .groups import Grouping, area_groupings, backfit, in_name_order, level_groupings, trend_groupings, wide_slots
from .leanings import leanings
from .settings import Settings
from .trust import LENIENT, STRICT, Trust, freaks

# With fewer sales on the map than this, a smooth surface is as fine as the data.
FEWEST_FOR_NEIGHBOURS = 500


@dataclass(frozen=True)
class Additive:
    sales: Sales
    dense: Predictor  # the terms that were solved together
    posterior: Posterior
    groups: list[tuple[Grouping, FactorFit]]
    residuals: Floats
    trust: Trust
    weight: Floats  # each sale's, times its trust
    directions: dict[int, int]  # those that were asked for, and those that are plain

    @classmethod
    def learn(cls, settings: Settings, sales: Sales, *, rough: bool = False) -> "Additive":
        """Fits again once it knows which sales to distrust, and what the groups explain. A `rough` fit does less."""
        inputs, origin = sales.inputs, float(np.median(sales.target)) * settings.intercept
        terms, groupings = _terms(settings, sales, rough)
        prior = Prior((CONSTANT,) * settings.intercept)
        for term in terms:
            # The features share a signal a few times the noise.
            prior = prior.plus(term.penalty(2 / len(settings.schema.features)), term.width)
        settings.check(prior.width)
        # An untransformed target is asked for its mean, which trimming would bias.
        strictness = STRICT if settings.log_target else LENIENT
        weight, target, strengths = sales.weight * ~freaks(sales), sales.target, None
        fits: list[Any] = [None] * len(groupings)
        # Rounds cost next to nothing in a narrow design, and a fit without noise needs many.
        passes = ((20, 10, 3) if prior.width < 100 else (1, 0) if rough else (3, 2, 1))[: 2 + bool(groupings)]
        directions = settings.directions
        for rounds in passes:
            products = gram(lambda rows: [term.columns(inputs.take(rows)) for term in terms], target - origin, weight)
            count = len(sales) - sum(fit.freedom for fit in fits if fit)
            posterior = tune(prior, products, count, rounds, settings.ridge, strengths)
            dense, strengths = as_predictor(terms, posterior, origin, directions), posterior.strengths
            estimates = dense(inputs)
            residuals = backfit([each.factor for each in groupings], fits, target - estimates, weight)
            target, trust = estimates + residuals, Trust.learn(sales.target - residuals, sales, strictness)
            used, weight = weight, sales.weight * trust(sales.target - residuals, sales.target)
            if rounds == passes[-2] and np.isfinite(trust.threshold) and not rough:
                found = leanings(terms[0], posterior, inputs, sales.target - residuals, residuals)  # type: ignore[arg-type]
                plain = {slot: sign for slot, sign in found.items() if settings.schema.numeric[slot].type == "number"}
                directions = plain | directions
        return cls(sales, dense, posterior, [*zip(groupings, fits, strict=True)], residuals, trust, used, directions)

    @property
    def freedom(self) -> float:
        return self.posterior.freedom + sum(fit.freedom for _, fit in self.groups)

    @cached_property
    def belief(self) -> Floats:
        """Near 1 for most sales, and near 0 for one whose price is too far from its estimate to be true."""
        estimates = self.sales.target - self.residuals - sum(map(self.own_part, ("levels", "areas")))
        return self.trust.belief(estimates, self.sales.target)

    @property
    def suspects(self) -> Integers:
        """The sales that are likelier false than true, the worst first."""
        return np.argsort(self.belief, kind="stable")[: np.count_nonzero(self.belief < 0.5)]

    def part(self, kind: str) -> tuple[Any, Floats]:
        """The dense term of this kind and its weights, or None."""
        pairs = zip(self.dense.terms, self.dense.weights, strict=True)
        return next(((term, weights) for term, weights in pairs if term.kind == kind), (None, np.zeros(0)))

    def level_effects(self, categories: Categories) -> list[Floats]:
        """For any of the categories, narrow or wide."""
        narrow, weights = self.part("categories")
        effects = dict(zip(narrow.slots, narrow.effects(weights), strict=True)) if narrow else {}
        for grouping, fit in self.groups:
            if grouping.role == "levels":
                effects[grouping.slot] = (
                    effects.get(grouping.slot, 0) + np.append(fit.coefficients, 0)[grouping.of_levels]
                )
        return [effects[slot] for slot in categories.slots]

    @cached_property
    def trend(self) -> tuple[Trend | None, Floats]:
        """With the local trends that the sales bear out."""
        market, weights = self.part("trend")
        local = [(grouping, fit) for grouping, fit in self.groups if grouping.role == "trends" and fit.freedom]
        if not local:
            return market, weights
        fields = {"category_slots": [each.slot for each, _ in local], "groups": [each.of_levels for each, _ in local]}
        return market.with_fields(**fields), np.concatenate([weights, *(fit.coefficients.ravel() for _, fit in local)])

    def own_part(self, role: str, slot: int | None = None) -> Floats:
        """How much of these groups' effect on each sale is due to that sale and the others of its unit."""
        left = np.ones(len(self.sales))
        for grouping, fit in self.groups:
            if grouping.role == role and slot in (None, grouping.slot):
                left *= 1 - np.minimum(fit.leverages() * self._by_unit(self.weight), 1)
        return self._own_part(1 - left, slice(None))

    def own_part_of_dense(self, rows: Integers) -> Floats:
        root = self.posterior.root
        covariance, leverages = (root @ root.T).astype(np.float32), []
        for block in self.sales.take(rows).blocks(2048):
            columns = np.vstack([np.ones(len(block)), *(term.columns(block.inputs) for term in self.dense.terms)])
            leverages.append(np.einsum("ij,ij->j", covariance @ columns.astype(np.float32), columns))
        return self._own_part(np.concatenate(leverages) * self._by_unit(self.weight)[rows], rows)

    def _own_part(self, leverages: Floats, rows: Integers | slice) -> Floats:
        residuals = self._by_unit(self.weight * self.residuals) / (self._by_unit(self.weight) + 1e-300)
        return residuals[rows] * leverages / np.maximum(1 - leverages, 1e-3)

    def _by_unit(self, values: Floats) -> Floats:
        return np.bincount(self.sales.unit, values).astype(float, copy=False)[self.sales.unit]


def _terms(settings: Settings, sales: Sales, rough: bool) -> tuple[list[AnyTerm], list[Grouping]]:
    schema, inputs = settings.schema, sales.inputs
    plane, date, groupings = Plane.learn(schema, inputs), schema.sale_date_slot, level_groupings(schema, inputs)
    trend = None if date is None or not settings.intercept else Trend.learn(date, inputs.numbers[date])
    location = None
    if plane and plane.known(inputs).shape[1] < FEWEST_FOR_NEIGHBOURS:
        location = Location.learn(plane, inputs, settings.seed)
    elif plane:
        groupings += area_groupings((inputs.numbers[plane.slots] * plane.scale).T, settings.seed)
    if trend and not rough:
        groupings += trend_groupings(schema, inputs, trend)
    taken = [slot for term in (trend, location) if term for slot in term.reads.numbers]
    numbers = [slot for slot in in_name_order(schema.numeric) if slot not in taken]
    curves = Curves.learn(inputs, numbers, log_target=settings.log_target, intercept=settings.intercept)
    gaps = np.isnan(inputs.numbers).mean(axis=1)
    unknown = Unknown(slots=[slot for slot in in_name_order(schema.numeric) if 0 < gaps[slot] < 1])
    narrow = tuple(slot for slot in in_name_order(schema.categorical) if slot not in wide_slots(schema))
    free = [slot for slot in numbers if slot not in (*settings.directions, *(schema.location_slots or ()))]
    regions = Regions.learn(plane, inputs, free, log_target=settings.log_target) if plane else None
    others = [unknown, Categories.learn(schema, sales, narrow), trend, location, regions]
    return [curves, *(term for term in others if term and term.width)], groupings


def as_predictor(
    terms: Sequence[AnyTerm], posterior: Posterior, origin: float, directions: dict[int, int]
) -> Predictor:
    """With the curves, which come first, held to their directions."""
    curves, weights = terms[0], posterior.weights
    assert isinstance(curves, Curves)
    held = [
        (directions[slot], span) for slot, span in zip(curves.slots, curves.spans, strict=True) if slot in directions
    ]
    if held:
        heights = np.eye(curves.width, len(weights), 1)
        weights = posterior.keeping(np.vstack([sign * np.diff(heights[span], axis=0) for sign, span in held])).copy()
    for sign, span in held:
        # What is left of a fall is rounding.
        weights[1:][span] = sign * np.maximum.accumulate(sign * weights[1:][span])
    return Predictor.of(terms, np.r_[origin + weights[0], weights[1:]])
