"""Each sale's estimate from a fit that did not see it, with h and λ held fixed."""

import math
from functools import partial

import numpy as np

from ..data.sales import Sales
from ..frozen import Floats, Integers
from ..parallel import PART_ROWS, in_order
from ..solve.design import Design
from ..solve.least_squares import Solution, level_of, solve
from ..solve.summary import merge, summarise

# Closer than this to a leverage of 1, the shortcut divides rounding by rounding.
_LEAST_SLACK = 1e-7
_REFIT_FLOPS = 2e9
_FOLDS = 5
# More rows than this would sharpen the figures by too little to notice.
_MOST_ROWS = 100_000
# With more dense columns than this, a refit takes many seconds.
_WIDE = 1500


def rows_to_hold_out(design: Design, sales: Sales, seed: int) -> Integers:
    """All of them where that is affordable. A wide design tests a share small enough for a single refit."""
    most = max(len(sales) // (_FOLDS + 1), 2000) if design.width > _WIDE else _MOST_ROWS
    return sales.sample(min(most, _MOST_ROWS), seed)


def held_out_estimates(solution: Solution, ridge: float, sales: Sales, rows: Integers, seed: int) -> Floats:
    """For `rows`, which are whole units of `sales`. NaN where nothing would be left to fit.

    Leaving a row out scales its residual by 1 / (1 − leverage). That fails for a row which the fit passes
    through, such as a zip code's only sale, and for a property sold twice: those are really refitted.
    """
    design = solution.design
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
        estimates[refit] = _refitted(solution, ridge, sales, rows[refit], len(rows) / len(sales), seed)
    return estimates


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


def _refitted(solution: Solution, ridge: float, sales: Sales, rows: Integers, share_tested: float, seed: int) -> Floats:
    """One unit at a time where that is cheap, and otherwise in folds that each hold out a fifth at most."""
    design, awkward = solution.design, sales.take(rows)
    cost = (design.width + 30) ** 2 * (10 * design.width + len(solution.summary.groups) + len(rows))
    fold = awkward.folds(int(np.clip(_REFIT_FLOPS / cost, math.ceil(_FOLDS * share_tested), 100)), seed)
    others = np.ones(len(sales), dtype=bool)
    others[rows] = False
    rest = list(in_order(partial(summarise, design), sales.take(others).blocks(PART_ROWS)))
    rest = [merge(*rest)] if len(rest) > 1 else rest
    estimates = np.full(len(rows), np.nan)
    for index in range(fold.max() + 1):
        held = fold == index
        if kept := rest + ([] if held.all() else [summarise(design, awkward.take(~held))]):
            estimates[held] = solve(design, merge(*kept), ridge).predictor()(awkward.inputs.take(held))
    return estimates
