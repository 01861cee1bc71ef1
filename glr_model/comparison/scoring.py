"""Testing refits on the sales that they did not see."""

from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from ..frozen import Floats, Integers
from ..parallel import in_order
from .family import BLOCK_ROWS, Estimates
from .plan import Cells, Fold, Plan

# Below this many rows, starting the workers takes longer than the work.
_FEWEST_ROWS_FOR_WORKERS = 2000


class Refitter(Protocol):
    def refit(self, trains: list[Cells]) -> Estimates: ...


@dataclass(frozen=True)
class Outcome:
    """All that is measured of one candidate."""

    n_weights: int
    errors: Floats  # the squared held-out error of each of `Plan.tested`
    variance: float
    train_mse: float


def cross_validate(refitter: Refitter, plan: Plan, folds: list[Fold], resamples: int) -> tuple[Floats, Floats]:
    """Each member's squared error at each of `plan.tested`, and the variance of its estimates."""
    spread_out = in_order if len(plan.sales) >= _FEWEST_ROWS_FOR_WORKERS else map
    errors, variance = np.empty((0, 0)), np.zeros(1)
    for rows, squares, variances in spread_out(partial(_test, refitter, plan, resamples), folds):
        if not errors.size:
            errors = np.empty((len(squares), len(plan.tested)))
        errors[:, plan.tested.searchsorted(rows)] = squares
        variance = variance + variances
    return errors, variance / plan.sales.weight[plan.tested].sum()


@np.errstate(over="ignore", invalid="ignore")
def mean_error(estimates: Estimates, plan: Plan, rows: Integers) -> Floats:
    """Each member's mean squared error on `rows`, under the first refit."""
    blocks = (plan.sales.take(rows[start : start + BLOCK_ROWS]) for start in range(0, len(rows), BLOCK_ROWS))
    total = sum(np.square(estimates(block)[0] - block.target) @ block.weight for block in blocks)
    return total / plan.sales.weight[rows].sum()


def to_fresh_variance(sample: float, pool: float, whole: float) -> float:
    """From how much fits on `sample` of `pool` sales stray, to the variance of a fit on `whole` fresh ones.

    Where a fit on m fresh sales has variance c / m, one on m drawn from a pool of N strays from the pool's own fit
    by c · (1/m − 1/N), in mean square.
    """
    return 1 / whole / (1 / sample - 1 / pool)


@np.errstate(over="ignore", invalid="ignore")
def _test(refitter: Refitter, plan: Plan, resamples: int, fold: Fold) -> tuple[Integers, Floats, Floats]:
    samples, rows = fold.resamples(resamples), plan.rows(fold.test)
    estimates = refitter.refit([fold.train, *samples])
    pool, whole = plan.units(fold.train), int(plan.sales.unit.max()) + 1
    factors = np.array([to_fresh_variance(plan.units(sample), pool, whole) / len(samples) for sample in samples])
    squares, variances = [], np.zeros(1)
    for block in plan.sales.take(rows).blocks(BLOCK_ROWS):
        values = estimates(block)
        squares.append(np.square(values[0] - block.target))
        variances = variances + factors @ (np.square(values[1:] - values[0]) @ block.weight)
    return rows, np.hstack(squares), variances
