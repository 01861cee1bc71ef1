"""From a table to a model."""

from typing import Any

import numpy as np

from ..data.files.source import Source
from ..data.sales import Training
from ..data.streaming import prepare_any
from ..errors import InvalidOption, quoted
from ..evaluation.figures import Digest
from ..evaluation.sketch import RowSketch
from ..limits import DEFAULT_LIMITS, Limits
from ..model.model import Model
from ..options import AutoMap, FitOptions, NamedMap, PolynomialMap, TableOptions
from ..pricing.attribution import Attribution
from ..pricing.comparables import KeptSales
from ..pricing.estimator import Fit
from ..progress import Progress, no_progress
from ..results import Inspection
from .card import inspection, make_card
from .textbook import fit_named


def fit(table: Source, *, limits: Limits = DEFAULT_LIMITS, progress: Progress = no_progress, **options: Any) -> Model:
    """Fits y ≈ h(x)ᵀw to past sales. The options are those of `FitOptions`; `target` is required.

    A table is a path, a list of dicts, a dict of arrays, or a pandas or polars frame. A folder, a glob or an
    s3:// address is many files, which are streamed.
    """
    parsed = FitOptions.parse(options)
    progress(0.0, "Reading the table")
    training = prepare_any(table, parsed, limits, floored=isinstance(parsed.feature_map, AutoMap))
    fitted = fit_map(training, parsed, limits, lambda share, step: progress(0.05 + 0.85 * share, step))
    progress(0.9, "Writing the card")
    schema, predictor = training.schema, fitted.estimator.predictor
    attribution = Attribution.learn(schema, predictor, training.sales)
    kept = KeptSales.learn(schema, predictor, attribution, training.sales) if parsed.comparables else None
    card = make_card(training, parsed, fitted, attribution)
    digest = Digest.learn(training, fitted, attribution)
    progress(1.0, "Done")
    return Model(
        schema,
        fitted.estimator,
        attribution,
        card,
        parsed.intercept,
        fitted.shown,
        kept,
        RowSketch.of(training.sales),
        digest,
    )


def inspect(table: Source, *, limits: Limits = DEFAULT_LIMITS, **options: Any) -> Inspection:
    """The features, types and rows that `fit` would use by default. The options are those of `TableOptions`."""
    return inspection(prepare_any(table, TableOptions.parse(options), limits, floored=True))


def fit_map(training: Training, options: FitOptions, limits: Limits, progress: Progress = no_progress) -> Fit:
    sales, transform = training.sales, options.target_transform
    positive = training.schema.target.low > 0
    if transform == "log" and not positive:
        example = f", as in row {sales.row[sales.target.argmin()]}" if sales.target.min() <= 0 else ""
        raise InvalidOption(
            f"A log target must be positive, but {quoted(training.schema.target.name)} is sometimes zero or "
            f"less{example}. Remove those rows, or set 'target_transform' to 'none'."
        )
    feature_map = options.feature_map
    if isinstance(feature_map, AutoMap):
        from .auto import fit_auto

        return fit_auto(training, options, limits, progress)
    scales = [False, True] if transform == "auto" and positive else [transform == "log"]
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
    if not fit.estimator.log_target:
        return np.square(sales.target - fit.held_out) @ shares
    logs = np.log(sales.target)
    return np.square(logs - fit.held_out) @ shares * np.exp(2 * logs @ shares)
