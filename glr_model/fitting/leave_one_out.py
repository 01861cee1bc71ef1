"""Each sale's estimate from a fit that did not see it, with h and λ held fixed."""

import math

import numpy as np

from ..data.sales import Sales
from ..frozen import Floats, Integers
from ..solve.least_squares import Solution, level_of, solve
from ..solve.subsets import Subsets
from .folds import FOLDS, Plan

# Closer than this to a leverage of 1, the shortcut divides rounding by rounding.
_LEAST_SLACK = 1e-7
_REFIT_FLOPS = 2e9
# More rows than this would sharpen the figures by too little to notice.
_MOST_ROWS = 100_000
# With more dense columns than this, a refit takes many seconds.
_WIDE = 1500


def leave_one_out(solution: Solution, sales: Sales, seed: int) -> tuple[Integers, Floats]:
    """The positions of the sales that could be held out, and their estimates.

    Leaving a row out scales its residual by 1 / (1 − leverage). That fails for a row which the fit passes
    through, such as a zip code's only sale, and for a property sold twice: those are really refitted.
    """
    design = solution.design
    # A wide design tests a share small enough for a single refit.
    most = max(len(sales) // (FOLDS + 1), 2000) if design.width > _WIDE else _MOST_ROWS
    rows = sales.sample(min(most, _MOST_ROWS), seed)
    sample = sales if len(rows) == len(sales) else sales.take(rows)
    unit = sales.unit[rows]
    parts = [_residuals_and_leverage(solution, block) for block in sample.blocks(design.block_rows)]
    residuals, leverage = np.hstack(parts)
    slack = 1 - np.bincount(unit, sample.weight * leverage)[unit]
    refit = (slack < _LEAST_SLACK) | (sample.inputs.codes < 0).any(axis=0)
    if not design.intercept and design.schema.categorical:
        # Levels must then average zero, which leaves even a level's only sale up to its own share of slack.
        refit |= slack < np.bincount(unit, sample.weight)[unit] / solution.summary.total + _LEAST_SLACK
    if sales.group is not None:
        refit |= np.bincount(unit)[unit] > 1
    estimates = sample.target - residuals / np.where(refit, 1.0, slack)
    if refit.any():
        estimates[refit] = _refitted(solution, sales, rows[refit], len(rows) / len(sales), seed)
    known = np.isfinite(estimates)
    return rows[known], estimates[known]


def _residuals_and_leverage(solution: Solution, sales: Sales) -> Floats:
    design, summary = solution.design, solution.summary
    # A row with a blank has no group; whatever it gets here, it is refitted.
    group = summary.groups[:-1].searchsorted(design.groups(sales.inputs))
    away = design.block(sales)
    away -= solution.anchors.take(group, axis=1)
    leverage = (solution.own_variance + np.square(solution.shared_error))[group]
    # The groups' intercepts stand in for the common one, which rests on every row, or is absent.
    leverage += design.intercept / summary.total - 1 / summary.counts.sum()
    if not design.intercept:
        away += level_of(design, summary)[:, None]
    whitened = solution.factor.T @ away[:-1]
    return np.array([away[-1] - solution.dense @ away[:-1], leverage + np.einsum("ij,ij->j", whitened, whitened)])


def _refitted(solution: Solution, sales: Sales, rows: Integers, share_tested: float, seed: int) -> Floats:
    """One unit at a time where that is cheap, and otherwise in folds that each hold out a fifth at most."""
    design, estimates = solution.design, np.full(len(sales), np.nan)
    rank = min(design.width, len(sales))
    cost = (rank + 30) * (design.width + 30) * (10 * rank + len(solution.summary.groups) + len(rows))
    plan = Plan.testing(sales, rows, int(np.clip(_REFIT_FLOPS / cost, math.ceil(FOLDS * share_tested), 100)), seed)
    subsets = Subsets(design, sales, plan.cell)
    for fold in plan.folds:
        if fold.train:
            weights = solve(design, subsets.summary(fold.train), solution.ridge).weights
            for block in np.array_split(tested := plan.rows(fold.test), len(tested) // design.block_rows + 1):
                estimates[block] = weights(sales.take(block))[0]
    return estimates[rows]
