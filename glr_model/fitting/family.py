"""Refits of named maps that share one pass over the sales: several degrees of a polynomial, or any one map."""

from collections.abc import Callable, Iterator

import numpy as np

from ..data.sales import Sales, Training
from ..errors import GLRError
from ..frozen import Floats
from ..limits import Limits
from ..options import EstimatorOptions, NamedMap
from ..pricing.estimator import LARGEST_LOG
from ..solve.all_degrees import AllDegrees
from ..solve.design import Design
from ..solve.subsets import Subsets
from ..solve.weights import Weights
from ..terms.polynomial import degree_of
from .cross_validation import BLOCK_ROWS, Estimates
from .folds import CELLS, Cells, Plan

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
        self._sales = training.sales.on_scale(log_target)
        design = Design.learn(training, max(maps, key=degree_of), options, limits)
        self.subsets = Subsets(design, self._sales, plan.cell, plan.bundles)
        self.solver = AllDegrees(design, list(map(degree_of, maps)))
        self.ridges = [0.0 if options.ridge == "auto" else options.ridge or 0.0] * len(maps)
        self.resamples = int(np.clip(_RESAMPLING_EFFORT / (design.n_factorised + 1) ** 3, 2, CELLS))
        levels = sum(len(feature.levels) for feature in training.schema.categorical)
        self.n_weights = [options.intercept + member.numeric_width + levels for member in self.solver.members]

    def refit(self, trains: list[Cells]) -> Estimates:
        values = [self.solver.fit(self.subsets.summary(cells), self.ridges) for cells in trains]
        weights = Weights(self.solver.design, np.vstack(values))

        def fitted(sales: Sales) -> Floats:
            return weights(sales).reshape(len(trains), len(self.maps), len(sales))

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


def largest_family(
    maps: list[NamedMap], make: Callable[[list[NamedMap]], Family]
) -> Iterator[Family | tuple[NamedMap, GLRError]]:
    """The highest degrees that are too wide or that overflow, each with its error; then the family of the rest."""
    maps = sorted(maps, key=degree_of)
    while maps:
        try:
            family = make(list(maps))
        except GLRError as error:
            yield maps.pop(), error
        else:
            yield family
            return
