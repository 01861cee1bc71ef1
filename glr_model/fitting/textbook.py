"""Fitting a named map: least squares, once its degree, its penalty and the scale of the target are settled."""

import numpy as np

from ..data.sales import Training
from ..errors import quoted
from ..limits import Limits
from ..options import AutoMap, FitOptions
from ..pricing.estimator import ShownWeights
from ..progress import Progress
from ..results import Notice
from ..solve.design import Design
from ..solve.least_squares import Solution, solve
from ..solve.refinement import corrections
from ..solve.shown_weights import dependence, shown_weights
from ..solve.summary import level_shares, merge, summarise
from .choice import choose
from .fit_result import Fit
from .leave_one_out import leave_one_out


def fit_textbook(
    training: Training, options: FitOptions, limits: Limits, progress: Progress, *, measure: bool = True
) -> Fit:
    """Without `measure`, the fit only predicts: it has no held-out estimates, and no weights to show."""
    if options.target_transform != "auto" or training.schema.target.low <= 0:
        return _fit(training, options.target_transform == "log", options, limits, progress, measure)
    fits = [_fit(training, log_target, options, limits, progress, measure=True) for log_target in (False, True)]
    return min(fits, key=lambda each: _surprise(training, each))


def _fit(
    training: Training, log_target: bool, options: FitOptions, limits: Limits, progress: Progress, measure: bool
) -> Fit:
    assert not isinstance(options.feature_map, AutoMap)
    progress(0.0, "Solving least squares")
    feature_map, ridge, summarised = choose(training, options.feature_map, log_target, options, limits)
    sales = training.sales.on_scale(log_target)
    if summarised is None:
        design = Design.learn(training, feature_map, options, limits)
        summarised = design, training.map_reduce(lambda part: summarise(design, part.on_scale(log_target)), merge)
    solution = solve(*summarised, ridge)
    predictor = solution.weights.predictor(solution.summary)
    if not measure:
        return Fit(predictor, log_target, feature_map, ridge)
    values, std_errors = shown_weights(solution, None if training.shards else corrections(solution, sales))
    shown = ShownWeights(values=values, std_errors=std_errors)
    progress(0.6, "Measuring held-out error")
    rows, held_out = leave_one_out(solution, sales, options.seed)
    warnings = dependence(solution) + _lone_sales(training, solution)
    return Fit(predictor, log_target, feature_map, ridge, rows, held_out, shown, warnings)


def _lone_sales(training: Training, solution: Solution) -> list[Notice]:
    """A level's own weight fits its only sale exactly. The warning names no level, as a card shows no sale."""
    sales, summary, notices = training.sales, solution.summary, []
    for slot, shares in level_shares(solution.design, summary).items():
        feature, codes = training.schema.categorical[slot], sales.inputs.codes[slot]
        if training.shards:
            # `sales` is then only a sample, and of the rest just the weights are known.
            lone = (shares > 0) & (shares * summary.total < 1.5)
        else:
            some_unit = np.zeros(len(shares) + 1, dtype=np.intp)
            some_unit[codes] = sales.unit
            lone = shares > 0
            lone[codes[(codes >= 0) & (sales.unit != some_unit[codes])]] = False
        if count := int(lone[:-1].sum()):
            message = (
                f"{quoted(feature.name)} has {count:,} level{'s' * (count > 1)} with only one sale, whose price the "
                "estimate for that house gives away. If prices are private, merge rare levels or use the map 'auto'."
            )
            notices.append(Notice(code="single_sale_levels", message=message, field=feature.name, count=count))
    return notices


@np.errstate(over="ignore", invalid="ignore")
def _surprise(training: Training, fit: Fit) -> float:
    """The held-out errors' size in a form that compares across scales (Box and Cox's likelihood)."""
    sales = training.sales.take(fit.held_out_rows).on_scale(fit.log_target)
    shares = sales.weight / sales.weight.sum()
    return (
        np.square(sales.target - fit.held_out) @ shares * (np.exp(2 * sales.target @ shares) if fit.log_target else 1)
    )
