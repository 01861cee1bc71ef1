"""Fitting one named map, with its degree, penalty and target transform already settled."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..data.sales import Sales, Training
from ..limits import Limits
from ..options import AutoMap, EstimatorOptions, FitOptions, NamedMap, PolynomialMap
from ..progress import Progress
from ..solve.design import Design
from ..solve.least_squares import solve
from ..solve.refinement import corrections
from ..solve.shown_weights import shown_weights
from ..solve.summary import Summary, merge, summarise
from .fit_result import Fit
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
    return Fit(predictor, log_target, feature_map, ridge, rows[known], held_out[known], shown, warnings)


def _summarise(design: Design, log_target: bool, sales: Sales) -> Summary:
    return summarise(design, on_fitted_scale(sales, log_target))


def fit_textbook(
    training: Training, options: FitOptions, limits: Limits, progress: Progress, *, measure: bool = True
) -> Fit:
    feature_map, transform = options.feature_map, options.target_transform
    assert not isinstance(feature_map, AutoMap)
    scales = [False, True] if transform == "auto" and training.schema.target.low > 0 else [transform == "log"]
    fits = [_fit_named(training, feature_map, log_target, options, limits, progress) for log_target in scales]
    return min(fits, key=lambda each: _surprise(training, each)) if len(fits) > 1 else fits[0]


def _fit_named(
    training: Training,
    feature_map: NamedMap,
    log_target: bool,
    options: FitOptions,
    limits: Limits,
    progress: Progress,
) -> Fit:
    ridge, summarised = options.ridge or 0.0, None
    if ridge == "auto" or (isinstance(feature_map, PolynomialMap) and feature_map.degree == "auto"):
        from ..comparison.choice import choose

        progress(0.0, "Comparing candidates")
        feature_map, ridge, summarised = choose(training, feature_map, log_target, options, limits)
    return fit_named(training, feature_map, float(ridge), log_target, options, limits, progress, summarised)


@np.errstate(over="ignore", invalid="ignore")
def _surprise(training: Training, fit: Fit) -> float:
    """The held-out errors' size in a form that compares across scales (Box and Cox's likelihood)."""
    sales = training.sales.take(fit.held_out_rows)
    shares = sales.weight / sales.weight.sum()
    if not fit.log_target:
        return np.square(sales.target - fit.held_out) @ shares
    logs = np.log(sales.target)
    return np.square(logs - fit.held_out) @ shares * np.exp(2 * logs @ shares)
