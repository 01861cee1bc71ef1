"""Each sale's estimate from a fit that saw no row of its unit, with h and λ held fixed."""

import math

import numpy as np

from ..data.sales import Sales
from ..frozen import Floats, Integers
from ..solve.least_squares import Solution, level_of, solve
from ..solve.subsets import Subsets
from .folds import FOLDS, Plan

_REFIT_FLOPS = 2e9
# More rows than this would sharpen the figures by too little to notice.
_MOST_ROWS = 100_000
# With more weights than this to factorise, a refit takes about a second or more.
_WIDE = 1500
# The shortcut costs the cube of a unit's rows.
_LARGEST_UNIT = 32


def leave_one_out(solution: Solution, sales: Sales, seed: int) -> tuple[Integers, Floats]:
    """The positions of the sales that could be held out, and their estimates."""
    design = solution.design
    # A wide design tests a share small enough for a single refit.
    most = max(len(sales) // (FOLDS + 1), 2000) if design.n_factorised > _WIDE else _MOST_ROWS
    rows = sales.sample(min(most, _MOST_ROWS), seed)
    tested = sales if len(rows) == len(sales) else sales.take(rows)
    _, unit, counts = np.unique(sales.unit[rows], return_inverse=True, return_counts=True)
    by_unit = np.argsort(unit)
    sizes, estimates = counts[unit[by_unit]], np.full(len(rows), np.nan)
    for size in np.flatnonzero(np.bincount(sizes)[: _LARGEST_UNIT + 1]).tolist():
        units = by_unit[sizes == size].reshape(-1, size)
        for block in np.array_split(units, -(-units.size // design.block_rows)):
            estimates[block.T] = _by_leverage(solution, tested.take(block.T.ravel()), size)
    if (awkward := np.isnan(estimates)).any():
        estimates[awkward] = _refitted(solution, sales, rows[awkward], len(rows) / len(sales), seed)
    return rows[np.isfinite(estimates)], estimates[np.isfinite(estimates)]


def _by_leverage(solution: Solution, sales: Sales, size: int) -> Floats:
    """Shape (size, units), the order in which `sales` come. NaN for a unit that needs a refit.

    Leaving a unit out turns its residuals r into (I − H·weights)⁻¹r, where H is its block of the hat matrix. That
    fails where the fit passes through it, as for a zip code's only sale, and where its levels differ or are blank.
    """
    design, summary, levels = solution.design, solution.summary, solution.levels
    group = summary.groups[:-1].searchsorted(design.groups(sales.inputs))
    away = design.block(sales)
    away -= levels.anchors.take(group, axis=1)
    if not design.intercept:
        away += level_of(design, summary)[:, None]
    residuals = (away[-1] - solution.dense @ away[:-1]).reshape(size, -1)
    group, weight, target = group.reshape(size, -1), sales.weight.reshape(size, -1), sales.target.reshape(size, -1)
    whitened = (solution.factor.T @ away[:-1]).reshape(-1, *group.shape)
    # The groups' intercepts stand in for the common one, which rests on every row, or is absent.
    of_group = levels.leverage[group[0]] + design.intercept / summary.total - 1 / summary.counts.sum()
    hat = (np.einsum("kiu,kju->iju", whitened, whitened) + of_group) * weight

    slack = 1 - np.trace(hat)
    if not design.intercept and design.schema.categorical:
        # Levels must then average zero, which leaves even a level's only sale up to its own share of slack.
        slack -= weight.sum(axis=0) / summary.total
    blank = (sales.inputs.codes < 0).any(axis=0).reshape(size, -1)
    sound = (slack > levels.least_slack) & ((group == group[0]) & ~blank).all(axis=0)
    if size == 1:
        errors = residuals / (1 - hat[0] * sound)
    else:
        errors = np.linalg.solve(np.eye(size) - (hat * sound).transpose(2, 0, 1), residuals.T[..., None])[..., 0].T
    return np.where(sound, target - errors, np.nan)


def _refitted(solution: Solution, sales: Sales, rows: Integers, share_tested: float, seed: int) -> Floats:
    """One unit at a time where that is cheap, and otherwise in folds that each hold out a fifth at most."""
    design, estimates = solution.design, np.full(len(sales), np.nan)
    rank = min(design.n_factorised, len(sales))
    cost = (rank + 30) * (design.n_factorised + 30) * (10 * rank + len(solution.summary.groups) + len(rows))
    plan = Plan.testing(sales, rows, int(np.clip(_REFIT_FLOPS / cost, math.ceil(FOLDS * share_tested), 100)), seed)
    subsets = Subsets(design, sales, plan.cell)
    for fold in plan.folds:
        if fold.train:
            weights = solve(design, subsets.summary(fold.train), solution.ridge).weights
            for block in np.array_split(tested := plan.rows(fold.test), len(tested) // design.block_rows + 1):
                estimates[block] = weights(sales.take(block))[0]
    return estimates[rows]
