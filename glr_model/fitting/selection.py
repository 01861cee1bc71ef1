"""From held-out errors to a choice."""

import numpy as np

from ..frozen import Floats
from .folds import Plan


class PairedTest:
    """Compares maps by their errors on the same sales. The folds are pooled first, so one may be a single row."""

    def __init__(self, plan: Plan) -> None:
        sales, tested = plan.sales, plan.tested
        self._shares, self._unit = sales.weight[tested] / sales.weight[tested].sum(), sales.unit[tested]
        constants = np.empty(len(sales))
        for fold in plan.folds:
            train = plan.rows(fold.train)
            constants[plan.rows(fold.test)] = np.average(sales.target[train], weights=sales.weight[train])
        self.baseline = np.square(sales.target[tested] - constants[tested])
        # Maps that both fit exactly differ only by rounding.
        self._rounding = 1e-18 * self.mean(self.baseline) + 1e-28 * self.mean(np.square(sales.target[tested]))

    def mean(self, values: Floats) -> float:
        return float(values @ self._shares)

    def standard_error(self, values: Floats) -> float:
        """Of `mean`, with the sales of one unit as one piece of evidence.

        There is no correction for degrees of freedom: with it, one wild miss of any size would make a difference
        of exactly one standard error, and so a tie.
        """
        by_unit = np.bincount(self._unit, (values - self.mean(values)) * self._shares)
        size = np.abs(by_unit).max()
        return float(size * np.linalg.norm(by_unit / size)) if size else 0.0

    def is_worse(self, errors: Floats, other: Floats) -> bool:
        """By more than one standard error of the paired difference."""
        difference = errors - other
        return self.mean(difference) > self.standard_error(difference) + self._rounding

    def is_close(self, errors: Floats, best: Floats, lowest: Floats) -> bool:
        """A wild miss inflates its own standard error, but twice the best's error is no close call."""
        mean, to_beat = self.mean(errors), self.mean(best)
        return mean <= to_beat or (mean <= 2 * to_beat + self._rounding and not self.is_worse(errors, lowest))

    def best(self, errors: dict[int, Floats], n_weights: dict[int, int]) -> int:
        """The one with fewest weights among those that are no worse than the lowest."""
        ranked = sorted(errors, key=lambda index: self.mean(errors[index]))
        contenders = [index for index in ranked if not self.is_worse(errors[index], errors[ranked[0]])]
        return min(contenders, key=n_weights.__getitem__)
