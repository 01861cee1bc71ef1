"""Refits of candidates that learn more than their weights from the target, and so must start afresh each time."""

from dataclasses import dataclass

import numpy as np

from ..data.sales import Sales, Training
from ..fitting.calibration import calibrate
from ..fitting.cross_validation import Estimates, to_fresh_variance
from ..fitting.folds import FOLDS, Cells, Plan
from ..fitting.pipeline import fit_map
from ..frozen import Floats, Integers
from ..limits import Limits
from ..options import FitOptions
from ..pricing.estimator import Estimator
from ..progress import Progress

# Of the sales, to measure the variance of `auto` on.
_PROBE_SHARE = 0.04
_MOST_PROBED = 1000


@dataclass(frozen=True)
class Outcome:
    """All that is measured of one candidate."""

    n_weights: int
    errors: Floats  # the squared held-out error of each of `Plan.tested`
    variance: float
    train_mse: float


@dataclass(frozen=True)
class Learner:
    training: Training
    plan: Plan
    options: FitOptions
    limits: Limits

    def fit(self, rows: Integers) -> Estimator:
        some = self.training.take(rows)
        return calibrate(fit_map(some, self.options, self.limits, measure=False), some)

    def refit(self, trains: list[Cells]) -> Estimates:
        estimators = [self.fit(self.plan.rows(cells)) for cells in trains]
        return lambda sales: np.array([[self.means(estimator, sales)] for estimator in estimators])

    def means(self, estimator: Estimator, sales: Sales) -> Floats:
        fitted = estimator.predictor(sales.inputs)
        return estimator.to_mean(fitted, estimator.ranges.spread(sales.inputs, fitted))

    def squared_errors(self, estimator: Estimator, rows: Integers) -> Floats:
        sales = self.plan.sales.take(rows)
        return np.square(self.means(estimator, sales) - sales.target)

    def n_weights(self, estimator: Estimator) -> int:
        return self.options.intercept + sum(term.width for term in estimator.predictor.terms)


@np.errstate(over="ignore", invalid="ignore")
def in_five_refits(learner: Learner, progress: Progress) -> Outcome:
    """The `Outcome` of a map that is too dear to refit more often, as `auto` is.

    Variance shows only at sales that several refits did not see. After a time split those are the test rows. With
    random folds there are none, so all five refits also leave out a small probe.
    """
    plan, sales = learner.plan, learner.plan.sales
    first, whole = plan.folds[0], int(sales.unit.max()) + 1
    if len(plan.folds) > 1:
        size = int(np.clip(_PROBE_SHARE * len(sales), 1, _MOST_PROBED))
        probe = sales.sample(size, learner.options.seed + 1)
        trains = [np.setdiff1d(plan.rows(fold.train), probe) for fold in plan.folds]
    else:
        probe = plan.tested
        trains = [plan.rows(cells) for cells in (first.train, *first.resamples(FOLDS - 1))]
    estimators = []
    for index, rows in enumerate(trains):
        progress(index / len(trains), f"Refitting 'auto', {index + 1} of {len(trains)}")
        estimators.append(learner.fit(rows))

    errors, train_errors = np.empty(len(sales)), []
    for fold, rows, estimator in zip(plan.folds, trains, estimators, strict=False):
        test = plan.rows(fold.test)
        errors[test] = learner.squared_errors(estimator, test)
        train_errors.append(np.average(learner.squared_errors(estimator, rows), weights=sales.weight[rows]))
    values = np.array([learner.means(estimator, sales.take(probe)) for estimator in estimators])
    sizes = [len(np.unique(sales.unit[rows])) for rows in trains]
    if len(plan.folds) > 1:
        # The average of all five stands for the fit on their whole pool.
        strays, pool = values - values.mean(axis=0), whole - len(np.unique(sales.unit[probe]))
    else:
        strays, pool = values[1:] - values[0], sizes.pop(0)
    spread = np.average(np.square(strays).mean(axis=0), weights=sales.weight[probe])
    variance = float(spread * to_fresh_variance(float(np.mean(sizes)), pool, whole))
    return Outcome(learner.n_weights(estimators[0]), errors[plan.tested], variance, float(np.mean(train_errors)))
