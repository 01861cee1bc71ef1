"""Fitting `auto`, and measuring its error on sales that had no part in it."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from ...data.sales import Sales, Training
from ...frozen import Floats, Integers
from ...limits import Limits
from ...options import AutoMap, FitOptions
from ...parallel import in_order
from ...progress import Progress, no_progress
from ...terms.predictor import Predictor
from ..fit_result import Fit
from .additive import Additive, Settings
from .recipe import SAMPLE_ROWS, distinct, fit_recipe
from .transform import suits_logarithm

_FOLDS = 5
# One fold of this many sales measures the error well, and the rest are enough to learn the terms from.
_ROWS_FOR_ONE_FOLD = 7500
_ROWS_WORTH_HOLDING_OUT = 2000
_ROUGH_ROWS = 10_000
_NO_ROWS = np.zeros(0, dtype=np.intp)


def fit_auto(training: Training, options: FitOptions, limits: Limits, progress: Progress, *, measure: bool) -> Fit:
    schema, sales = training.schema, training.sales
    ridge = None if options.ridge == "auto" else options.ridge
    settings = Settings(schema, options.target_transform == "log", options.intercept, ridge, options.seed, limits)
    # On one thread each, matrix sums come out the same however many cores there are.
    with threadpool_limits(1):
        if options.target_transform in (None, "auto"):
            settings = replace(settings, log_target=suits_logarithm(settings, sales))
        if not measure:
            return Fit(
                fit_recipe(training, _NO_ROWS, settings, progress).predictor, settings.log_target, AutoMap(), ridge
            )
        is_large = training.shards or sales.unit.max() >= _ROWS_FOR_ONE_FOLD
        predictor, rows, held_out = (_with_one_fold if is_large else _with_refits)(training, settings, progress)
    return Fit(predictor, settings.log_target, AutoMap(), ridge, rows, held_out)


def _with_one_fold(training: Training, settings: Settings, progress: Progress) -> tuple[Predictor, Integers, Floats]:
    sales = training.sales
    held = _typical_fold(sales, settings)
    fitted = fit_recipe(training, held, settings, progress)
    return fitted.predictor, held, fitted.trial(sales.inputs.take(held))


def _typical_fold(sales: Sales, settings: Settings) -> Integers:
    """One unit at random from each run of a few, in order of a rough fit's residuals.

    Every unit is as likely to be drawn as under simple sampling, but the fold gets its fair share of freak sales.
    """
    sample = distinct(sales.take(sales.sample(_ROUGH_ROWS, settings.seed)), settings.log_target)
    first = sales.take(sales.first_of_each_unit()).on_scale(settings.log_target)
    residuals = first.target - Additive.learn(settings, sample).narrow(first.inputs)
    # Rounded, so that a fit with no noise is not ordered by its rounding errors.
    order = np.argsort(np.rint(residuals / (1e-4 * np.std(first.target) or 1.0)), kind="stable")
    run = max(_FOLDS, 2 * len(order) // SAMPLE_ROWS)
    starts = np.arange(0, len(order), run)
    draws = starts + np.random.default_rng(settings.seed).integers(run, size=len(starts))
    return np.flatnonzero(np.isin(sales.unit, order[draws[draws < len(order)]])) if len(order) > 1 else _NO_ROWS


def _with_refits(training: Training, settings: Settings, progress: Progress) -> tuple[Predictor, Integers, Floats]:
    """The whole recipe is run again without each fold, for as many folds as it takes to know the error."""
    sales, folds = training.sales, training.sales.folds(_FOLDS, settings.seed)
    needed = -(-_ROWS_WORTH_HOLDING_OUT * _FOLDS // (sales.unit.max() + 1))
    tested = range(min(folds.max() + 1, needed) if folds.any() else 0)

    def fit_without(fold: int) -> Predictor:
        return fit_recipe(training.take(folds != fold), _NO_ROWS, settings, no_progress).predictor

    held_out, predictors = np.empty(len(sales)), []
    # No sale is in fold −1.
    for predictor in in_order(fit_without, [-1, *tested]):
        predictors.append(predictor)
        progress(len(predictors) / (len(tested) + 1), "Fitting, and measuring held-out error")
    for fold in tested:
        held_out[folds == fold] = predictors[fold + 1](sales.inputs.take(folds == fold))
    rows = np.flatnonzero(folds < len(tested))
    return predictors[0], rows, held_out[rows]
