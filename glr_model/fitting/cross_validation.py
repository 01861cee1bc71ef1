"""Testing refits on the sales that they did not see."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..data.sales import Sales
from ..frozen import Floats, Integers
from ..parallel import in_order
from .folds import Cells, Fold, Plan

# From some sales to each refit's and member's estimate of their mean, in the target's unit: (refits, members, n).
Estimates = Callable[[Sales], Floats]
# Fits one map, or several together, on each of these sets of cells.
Refit = Callable[[list[Cells]], Estimates]

BLOCK_ROWS = 2048
# Below this many rows, starting the workers takes longer than the work.
_FEWEST_ROWS_FOR_WORKERS = 2000


def cross_validate(refit: Refit, plan: Plan, resamples: int, n_weights: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """Each member's squared error at each of `plan.tested`, and the variance of its estimates.

    `n_weights` counts only weights that no penalty holds back.
    """
    test, is_large = partial(_test, refit, plan, resamples, n_weights), len(plan.sales) >= _FEWEST_ROWS_FOR_WORKERS
    errors, variance = np.empty((0, 0)), np.zeros(1)
    for rows, squares, variances in in_order(test, plan.folds, is_large=is_large):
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


def to_fresh_variance(sample: float, pool: float, whole: float, n_weights: Floats | float = 0.0) -> Floats:
    """From how much fits on `sample` of `pool` sales stray, to the variance of a fit on `whole` fresh ones.

    Least squares with q weights on m fresh sales has a variance of about v(m) = c / (m − q). A fit on m of a pool
    of N strays from the pool's own fit by v(m) − v(N), in mean square. The law fails as q nears m, so q is capped.
    """
    spent = np.minimum(n_weights, sample / 2)
    return (sample - spent) * (pool - spent) / (whole - spent) / (pool - sample)


@np.errstate(over="ignore", invalid="ignore")
def _test(
    refit: Refit, plan: Plan, resamples: int, n_weights: Floats | float, fold: Fold
) -> tuple[Integers, Floats, Floats]:
    samples, rows = fold.resamples(resamples), plan.rows(fold.test)
    estimates = refit([fold.train, *samples])
    pool, whole = plan.units(fold.train), int(plan.sales.unit.max()) + 1
    factors = [to_fresh_variance(plan.units(sample), pool, whole, n_weights) / len(samples) for sample in samples]
    squares, variances = [], np.zeros(1)
    for block in plan.sales.take(rows).blocks(BLOCK_ROWS):
        values = estimates(block)
        squares.append(np.square(values[0] - block.target))
        variances = variances + sum(map(np.multiply, factors, np.square(values[1:] - values[0]) @ block.weight))
    return rows, np.hstack(squares), variances
