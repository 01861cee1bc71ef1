"""Fitting `auto`, and measuring its error on sales that had no part in it."""

from dataclasses import replace

import numpy as np

from ...data.sales import Sales, Training
from ...frozen import Floats
from ...limits import Limits
from ...options import AutoMap, FitOptions
from ...parallel import in_order, one_thread_each
from ...progress import Progress, within
from ..fit_result import Fit
from ..folds import FOLDS, Plan
from .completion import learn_completion
from .price_index import learn_index
from .recipe import distinct, fit_stages
from .resales import learn_resales
from .settings import Settings
from .streamed import sales_to_fit
from .transform import suits_logarithm

_ROWS_WORTH_HOLDING_OUT = 2000


def fit_auto(training: Training, options: FitOptions, limits: Limits, progress: Progress, *, measure: bool) -> Fit:
    """Without `measure`, the fit has its predictor and nothing more."""
    settings, sales = Settings.of(training.schema, options, limits), sales_to_fit(training)
    with one_thread_each():
        if options.target_transform in (None, "auto"):
            settings = replace(settings, log_target=suits_logarithm(settings, training.sales))
        stages = fit_stages(settings, distinct(sales, settings.log_target), within(progress, 0.05, 0.6))
        fit = Fit(
            stages.predictor, settings.log_target, AutoMap(), settings.ridge, is_directed=bool(settings.directions)
        )
        if not measure:
            return fit
        positions, additive = stages.first.sales.row, stages.first.additive
        held_out = np.full(len(sales), np.nan)
        held_out[positions[stages.held_out_rows]] = stages.held_out
        if not len(stages.held_out):
            held_out = _by_refits(settings, sales, within(progress, 0.6, 0.9))
        progress(0.9, "Learning how the features go together")
        estimates = np.where(np.isnan(held_out[positions]), stages.estimates, held_out[positions])
        # The card and the suspects speak of `training.sales`, which come first.
        tested = np.flatnonzero(~np.isnan(held_out[: len(training.sales)]))
        suspects = positions[additive.suspects]
        return replace(
            fit,
            held_out_rows=tested,
            held_out=held_out[tested],
            suspects=suspects[suspects < len(training.sales)],
            completion=learn_completion(settings, stages),
            resales=learn_resales(settings, stages.predictor, additive.sales, estimates),
            index=learn_index(settings, additive),
        )


def _by_refits(settings: Settings, sales: Sales, progress: Progress) -> Floats:
    """Every stage is run again without each fold, for as many folds as it takes to know the error. The rest are NaN."""
    plan, held_out = Plan.random(sales, settings.seed, FOLDS), np.full(len(sales), np.nan)
    needed = -(-_ROWS_WORTH_HOLDING_OUT * FOLDS // (sales.unit.max() + 1))
    folds = [(plan.rows(fold.train), plan.rows(fold.test)) for fold in plan.folds[:needed] if fold.train]

    def test(index: int) -> Floats:
        train, test = map(sales.take, folds[index])
        return fit_stages(settings, distinct(train, settings.log_target)).predictor(test.inputs)

    for index, estimates in enumerate(in_order(test, range(len(folds)))):
        held_out[folds[index][1]] = estimates
        progress((index + 1) / len(folds), "Measuring held-out error")
    return held_out
