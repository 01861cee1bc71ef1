"""Polynomials of rising degree through a few sales: from too simple to too complex, in one picture."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from ..data.files.source import Source
from ..data.register.prepare import prepare
from ..data.sales import Inputs, Sales
from ..errors import InvalidOption, quoted
from ..evaluation.metrics import defined, metrics
from ..fitting.textbook import fit_textbook
from ..frozen import Floats
from ..limits import DEFAULT_LIMITS, Limits
from ..options import FitOptions, NotBoolean, PolynomialMap, Seed, TableOptions
from ..progress import no_progress

_HIGHEST_DEGREE = 15
_CURVE_POINTS = 200
_MOST_TESTED, _MOST_SHOWN = 5_000, 400
_FEWEST_SALES = 6


class DegreesOptions(TableOptions):
    target: str = Field(description="The column to estimate, such as the price.")
    features: Annotated[list[str], Field(min_length=1, max_length=1, description="One number or date.")]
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


class Degrees(TypedDict):
    """Each fit's curve at `x`, the sales that were fitted, and some of those that were held out."""

    x: list[float]
    fits: list[DegreeFit]
    train: Points
    held_out: Points


def degrees(table: Source, *, limits: Limits = DEFAULT_LIMITS, **given: Any) -> Degrees:
    """Fits at most half of the sales, and tests on others within the same span of the feature."""
    options = DegreesOptions.parse(given)
    training = prepare(table, options, limits)
    name = quoted(options.features[0])
    if not training.schema.numeric:
        raise InvalidOption(f"{name} is a category, so it has no curve. Choose a number or a date.")
    x = training.sales.inputs.numbers[0]
    rows = np.random.default_rng(options.seed).permutation(np.flatnonzero(~np.isnan(x)))
    fitted, others = np.split(rows, [min(options.sales, len(rows) // 2)])
    distinct = np.unique(x[fitted])
    if len(rows) < _FEWEST_SALES or len(distinct) < 2:
        raise InvalidOption(f"Too few of the sales drawn differ in {name} to fit a curve. Choose another feature.")
    train = training.take(fitted)
    test = training.sales.take(others[(x[others] >= distinct[0]) & (x[others] <= distinct[-1])][:_MOST_TESTED])
    grid = np.union1d(np.linspace(distinct[0], distinct[-1], _CURVE_POINTS), distinct)
    fits = []
    for degree in range(1, min(_HIGHEST_DEGREE, len(distinct) - 1) + 1):
        plain = FitOptions(target=options.target, feature_map=PolynomialMap(degree=degree))
        predictor = fit_textbook(train, plain, limits, no_progress, measure=False).predictor
        curve = predictor(Inputs(grid[None], np.empty((0, len(grid)), dtype=np.intp)))
        train_rmse, test_rmse = (_rmse(sales, predictor(sales.inputs)) for sales in (train.sales, test))
        fits.append(DegreeFit(degree=degree, y=[*map(defined, curve)], train_rmse=train_rmse, held_out_rmse=test_rmse))
    return Degrees(x=grid.tolist(), fits=fits, train=_points(train.sales), held_out=_points(test))


def _rmse(sales: Sales, estimates: Floats) -> float | None:
    return metrics(sales.target, estimates, weight=sales.weight)["rmse"]


def _points(sales: Sales) -> Points:
    return Points(x=sales.inputs.numbers[0, :_MOST_SHOWN].tolist(), y=sales.target[:_MOST_SHOWN].tolist())
