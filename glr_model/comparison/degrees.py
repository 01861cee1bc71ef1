"""Polynomials of rising degree through a few sales: from too simple to too complex, in one picture."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from ..data.features import Schema
from ..data.files.source import Source
from ..data.register.prepare import prepare
from ..data.sales import Inputs, Sales, Training
from ..errors import InvalidOption, quoted
from ..evaluation.metrics import defined, metrics
from ..fitting.folds import Plan
from ..fitting.textbook import fit_textbook
from ..frozen import Floats
from ..limits import DEFAULT_LIMITS, Limits
from ..options import FitOptions, NotBoolean, PolynomialMap, Seed, TableOptions
from ..progress import no_progress
from ..results import Excluded
from ..terms.predictor import Predictor
from .reasons import close_run

Verdict = Literal["too_simple", "about_right", "too_complex"]

_HIGHEST_DEGREE = 15
_CURVE_POINTS = 200
_MOST_TESTED, _MOST_SHOWN = 5_000, 400
_FEWEST_SALES = 6
# Held-out errors within this ratio of the lowest are as good as it.
_CLOSE = 1.05


class DegreesOptions(TableOptions):
    target: str = Field(description="The column to estimate, such as the price.")
    features: Annotated[list[str], Field(min_length=1, max_length=1)] | None = Field(
        None, description="One number or date. Default: the one that says most about the target."
    )
    sales: Annotated[int, Field(ge=3, le=_MOST_SHOWN, description="How many sales to fit."), NotBoolean] = 30
    seed: Seed = 0


class Points(TypedDict):
    """A date is in days since 1970-01-01."""

    x: list[float]
    y: list[float]


class DegreeFit(TypedDict):
    degree: int
    y: list[float | None]
    train_rmse: float | None
    held_out_rmse: float | None
    verdict: Verdict | None


class Degrees(TypedDict):
    """Each fit's curve at `x`, the sales that were fitted, and some of those that were held out."""

    feature: str
    x: list[float]
    fits: list[DegreeFit]
    train: Points
    held_out: Points
    excluded: list[Excluded]


def degrees(table: Source, *, limits: Limits = DEFAULT_LIMITS, **given: Any) -> Degrees:
    """Fits at most half of the sales that `auto` would use, and tests on others within the same span of the feature."""
    options = DegreesOptions.parse(given)
    training = prepare(table, options, limits, auto=True)
    if not training.schema.numeric:
        subject = f"{quoted(options.features[0])} is a category" if options.features else "Every feature is a category"
        raise InvalidOption(f"{subject}, so it has no curve. Choose a number or a date.")
    slot = int(np.argmax([_strength(values, training.sales.target) for values in training.sales.inputs.numbers]))
    feature, x = training.schema.numeric[slot], training.sales.inputs.numbers[slot]
    sales = replace(training.sales, inputs=_inputs(x)).take(~np.isnan(x))
    plan = Plan.few(sales, min(options.sales, len(sales) // 2), options.seed)
    train, others = sales.take(plan.rows(plan.folds[0].train)), sales.take(plan.tested)
    distinct, x = np.unique(train.inputs.numbers), others.inputs.numbers[0]
    if len(sales) < _FEWEST_SALES or len(distinct) < 2:
        name = quoted(feature.name)
        raise InvalidOption(f"Too few of the sales drawn differ in {name} to fit a curve. Choose another feature.")
    within = np.flatnonzero((x >= distinct[0]) & (x <= distinct[-1]))
    test = others.take(np.random.default_rng(options.seed).permutation(within)[:_MOST_TESTED])

    alone = Training(Schema(features=(feature,), target=training.schema.target), train, len(train))
    predictors = [Predictor(terms=(), weights=(), intercept=np.average(train.target, weights=train.weight))]
    for degree in range(1, min(_HIGHEST_DEGREE, len(distinct) - 1) + 1):
        plain = FitOptions(target=options.target, feature_map=PolynomialMap(degree=degree))
        predictors.append(fit_textbook(alone, plain, limits, no_progress, measure=False).predictor)
    grid = np.union1d(np.linspace(distinct[0], distinct[-1], _CURVE_POINTS), distinct)
    errors = [_rmse(test, predictor) for predictor in predictors]
    fits = [
        DegreeFit(
            degree=degree,
            y=list(map(defined, predictor(_inputs(grid)))),
            train_rmse=_rmse(train, predictor),
            held_out_rmse=error,
            verdict=verdict,
        )
        for degree, (predictor, error, verdict) in enumerate(zip(predictors, errors, _verdicts(errors), strict=True))
    ]
    return Degrees(
        feature=feature.name,
        x=grid.tolist(),
        fits=fits,
        train=_points(train),
        held_out=_points(test),
        excluded=training.excluded,
    )


def _strength(values: Floats, target: Floats) -> float:
    """The share of the variation in the target's rank that this number's tenths explain.

    One with too few values for every degree comes after all that have enough.
    """
    known = ~np.isnan(values)
    values, ranks = values[known], np.sort(target).searchsorted(target[known]) / len(target)
    if not len(values):
        return 0.0
    tenth = np.quantile(values, np.linspace(0.1, 0.9, 9)).searchsorted(values)
    explained = np.square(np.bincount(tenth, ranks - ranks.mean())) / np.bincount(tenth).clip(1)
    return 12 * explained.sum() / len(target) + (len(np.unique(values)) > _HIGHEST_DEGREE)


def _verdicts(errors: list[float | None]) -> list[Verdict | None]:
    if errors[0] is None:
        return [None] * len(errors)
    sizes = np.array([np.inf if error is None else error for error in errors])
    # Degrees that all fit exactly differ only by rounding.
    run = close_run(sizes <= _CLOSE * sizes.min() + 1e-9 * sizes[0], int(sizes.argmin()))
    return [
        "about_right" if degree in run else "too_simple" if degree < run.start else "too_complex"
        for degree in range(len(errors))
    ]


def _inputs(x: Floats) -> Inputs:
    return Inputs(x[None], np.empty((0, len(x)), dtype=np.intp))


def _rmse(sales: Sales, predictor: Predictor) -> float | None:
    return metrics(sales.target, predictor(sales.inputs), weight=sales.weight)["rmse"]


def _points(sales: Sales) -> Points:
    return Points(x=sales.inputs.numbers[0, :_MOST_SHOWN].tolist(), y=sales.target[:_MOST_SHOWN].tolist())
