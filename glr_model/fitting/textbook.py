"""Fitting one named map, with its degree, penalty and target transform already settled."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..data.sales import Sales, Training
from ..limits import Limits
from ..options import EstimatorOptions, NamedMap
from ..pricing.estimator import LARGEST_LOG, Estimator, Fit
from ..pricing.ranges import Ranges
from ..progress import Progress
from ..solve.design import Design
from ..solve.least_squares import solve
from ..solve.refinement import corrections
from ..solve.shown_weights import shown_weights
from ..solve.summary import Summary, merge, summarise
from .leave_one_out import held_out_estimates, rows_to_hold_out

# Refinement holds h(x) whole. Beyond this size, sampling noise is far above the digits that it adds.
_MOST_VALUES_REFINED = 4_000_000


def on_fitted_scale(sales: Sales, log_target: bool) -> Sales:
    return replace(sales, target=np.log(sales.target)) if log_target else sales


def fit_named(
    training: Training,
    feature_map: NamedMap,
    ridge: float,
    log_target: bool,
    options: EstimatorOptions,
    limits: Limits,
    progress: Progress,
    summarised: tuple[Design, Summary] | None = None,
) -> Fit:
    """`summarised` is the map's design and its summary of every row, where a choice has already made them."""
    sales = on_fitted_scale(training.sales, log_target)
    progress(0.1, "Solving least squares")
    if summarised is None:
        design = Design.learn(
            training.schema, sales, feature_map, intercept=options.intercept, seed=options.seed, limits=limits
        )
        summary = training.map_reduce(partial(_summarise, design, log_target), merge)
    else:
        design, summary = summarised
    solution = solve(design, summary, ridge)
    predictor = solution.predictor()
    refinable = options.intercept and not ridge and not training.shards
    refine = refinable and 0 < len(sales) * design.width <= _MOST_VALUES_REFINED and not (sales.inputs.codes < 0).any()
    shown, warnings = shown_weights(solution, predictor, corrections(solution, sales) if refine else None)

    progress(0.6, "Measuring held-out error")
    rows = rows_to_hold_out(design, sales, options.seed)
    held_out = held_out_estimates(solution, ridge, sales, rows, options.seed)
    known = np.isfinite(held_out)
    rows, held_out = rows[known], held_out[known]
    first = sales.first_of_each_unit(rows)
    ranges = Ranges.calibrate(held_out[first], sales.target[rows[first]] - held_out[first])

    mean_factor = 1.0
    if log_target:
        residuals = np.minimum(sales.target - predictor(sales.inputs), LARGEST_LOG)
        mean_factor = np.average(np.exp(residuals), weights=sales.weight)
    estimator = Estimator(
        predictor=predictor, ranges=ranges, log_target=log_target, mean_factors=np.array([mean_factor])
    )
    return Fit(estimator, feature_map, rows, held_out, ridge, shown, warnings)


def _summarise(design: Design, log_target: bool, sales: Sales) -> Summary:
    return summarise(design, on_fitted_scale(sales, log_target))
