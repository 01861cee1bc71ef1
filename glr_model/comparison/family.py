"""Refits of named maps that share one pass over the sales: several degrees of a polynomial, or any one map."""

from collections.abc import Callable, Iterator

import numpy as np

from ..data.sales import Sales, Training
from ..errors import GLRError
from ..fitting.folds import CELLS, Cells, Plan
from ..fitting.textbook import on_fitted_scale
from ..frozen import Floats
from ..limits import Limits
from ..options import EstimatorOptions, LinearMap, NamedMap, PolynomialMap, QuadraticMap
from ..pricing.estimator import LARGEST_LOG
from ..solve.design import Design
from .nested import Nested
from .stack import Stack
from .summaries import CellSummaries

# From some sales to each refit's and member's estimate of their mean, in the target's unit: (refits, members, n).
Estimates = Callable[[Sales], Floats]

BLOCK_ROWS = 2048
# A resample costs about width³. Wide maps average over so many weights that they need few resamples.
_RESAMPLING_EFFORT = 2.5e8


class Family:
    """h(x) is learned from all the features and held fixed; only the weights, refitted each time, see the target."""

    def __init__(
        self,
        training: Training,
        plan: Plan,
        maps: list[NamedMap],
        log_target: bool,
        options: EstimatorOptions,
        limits: Limits,
    ) -> None:
        self.maps, self._plan, self._log_target = maps, plan, log_target
        self._sales = on_fitted_scale(training.sales, log_target)
        top = max(maps, key=lambda each: degree_of(each) or 0)
        design = Design.learn(
            training.schema, self._sales, top, intercept=options.intercept, seed=options.seed, limits=limits
        )
        self.summaries = CellSummaries(design, self._sales, plan)
        self.nested = Nested(design, [degree_of(each) for each in maps], self.summaries.of(plan.everything))
        self.ridges = [0.0 if options.ridge == "auto" else options.ridge or 0.0] * len(maps)
        self.resamples = int(np.clip(_RESAMPLING_EFFORT / (design.width + 1) ** 3, 2, CELLS))
        levels = sum(len(feature.levels) for feature in training.schema.categorical)
        self.n_weights = [options.intercept + member.numeric_width + levels for member in self.nested.members]

    def refit(self, trains: list[Cells]) -> Estimates:
        stack = Stack.join([self.nested.fit(self.summaries.of(cells), self.ridges) for cells in trains])

        def fitted(sales: Sales) -> Floats:
            return stack(sales).reshape(len(trains), len(self.maps), len(sales))

        if not self._log_target:
            return fitted
        factors = self._mean_factors(fitted, trains)[..., None]
        return lambda sales: np.exp(np.minimum(fitted(sales), LARGEST_LOG)) * factors

    def _mean_factors(self, fitted: Estimates, trains: list[Cells]) -> Floats:
        """The average of exp(residual) over each refit's own training rows: shape (refits, members)."""
        chosen = np.array([self._plan.chosen(cells) for cells in trains])
        sums, totals = np.zeros((len(trains), len(self.maps))), np.zeros((len(trains), 1))
        for start in range(0, len(self._sales), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            block = self._sales.take(rows)
            weight = chosen[:, self._plan.cell[rows]] * block.weight
            sums += np.matvec(np.exp(np.minimum(block.target - fitted(block), LARGEST_LOG)), weight)
            totals += weight.sum(axis=1, keepdims=True)
        return sums / totals


def degree_of(feature_map: NamedMap) -> int | None:
    match feature_map:
        case LinearMap():
            return 1
        case QuadraticMap():
            return 2
        case PolynomialMap(degree=int(degree)):
            return degree
    return None


def largest_family(
    maps: list[NamedMap], make: Callable[[list[NamedMap]], Family]
) -> Iterator[Family | tuple[NamedMap, GLRError]]:
    """The highest degrees that are too wide or that overflow, each with its error; then the family of the rest."""
    maps = sorted(maps, key=lambda each: degree_of(each) or 0)
    while maps:
        try:
            family = make(list(maps))
        except GLRError as error:
            yield maps.pop(), error
        else:
            yield family
            return
