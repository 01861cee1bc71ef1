"""Each sale's estimate from a fit that did not see it, with h and λ held fixed."""

from functools import partial

import numpy as np

from ..frozen import Floats, Integers
from ..parallel import PART_ROWS, in_order
from ..sales import Sales
from .least_squares import Solution, level_of, solve
from .summary import merge, summarise

# Closer than this to a leverage of 1, the shortcut divides rounding by rounding.
_LEAST_SLACK = 1e-7
_REFIT_FLOPS = 2e9


def held_out_estimates(solution: Solution, ridge: float, sales: Sales, rows: Integers, seed: int) -> Floats:
    """For `rows`, which are whole units of `sales`. NaN where nothing would be left to fit.

    Leaving a row out scales its residual by 1 / (1 − leverage). That fails for a row which the fit passes
    through, such as a zip code's only sale, and for a property sold twice: those are really refitted.
    """
    sample = sales if len(rows) == len(sales) else sales.take(rows)
    unit = sales.unit[rows]
    parts = [_residuals_and_leverage(solution, block) for block in sample.blocks(solution.design.block_rows)]
    residuals, leverage = np.hstack(parts)
    slack = 1 - np.bincount(unit, sample.weight * leverage)[unit]
    refit = (slack < _LEAST_SLACK) | (sample.inputs.codes < 0).any(axis=0)
    if sales.group is not None:
        refit |= np.bincount(unit)[unit] > 1
    estimates = sample.target - residuals / np.where(refit, 1.0, slack)
    if refit.any():
        estimates[refit] = _refitted(solution, ridge, sales, rows[refit], seed)
    return estimates


def _residuals_and_leverage(solution: Solution, sales: Sales) -> Floats:
    design, summary = solution.design, solution.summary
    group = summary.groups.searchsorted(design.groups(sales.inputs))
    away = design.block(sales)
    away -= solution.anchors.take(group, axis=1)
    leverage = (solution.own_variance + np.square(solution.shared_error))[group]
    if not design.intercept:
        away += level_of(design, summary)[:, None]
        leverage -= 1 / summary.counts.sum()
    whitened = solution.factor.T @ away[:-1]
    return np.array([away[-1] - solution.dense @ away[:-1], leverage + np.einsum("ij,ij->j", whitened, whitened)])


def _refitted(solution: Solution, ridge: float, sales: Sales, rows: Integers, seed: int) -> Floats:
    """One unit at a time where that is cheap, and otherwise in as many folds as are."""
    design, awkward = solution.design, sales.take(rows)
    cost = (design.width + 30) ** 2 * (10 * design.width + len(solution.summary.groups) + len(rows))
    fold = awkward.folds(int(np.clip(_REFIT_FLOPS / cost, 5, 100)), seed)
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
