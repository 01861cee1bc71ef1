"""From a table to a model."""

from typing import Any

from ..data.appending.kept_table import KeptTable
from ..data.files.source import Source
from ..data.sales import Training
from ..data.streaming import prepare_any
from ..errors import InvalidOption, quoted
from ..evaluation.figures import ReportFigures
from ..evaluation.sketch import RowSketch
from ..limits import DEFAULT_LIMITS, Limits
from ..model.model import Model
from ..options import AutoMap, FitOptions, InspectOptions
from ..parallel import one_thread_each
from ..pricing.attribution import Attribution
from ..pricing.kept import KeptSales
from ..pricing.reasons import learn_groups
from ..progress import Progress, no_progress, within
from ..results import Inspection
from .auto.codes import with_prefixes
from .auto.fit import fit_auto
from .calibration import calibrate
from .card import inspection, make_card
from .fit_result import Fit
from .textbook import fit_textbook


def fit(
    table: Source,
    *,
    append: Model | None = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = no_progress,
    **options: Any,
) -> Model:
    """Fits y ≈ h(x)ᵀw to past sales. The options are those of `FitOptions`; `target` is required.

    A table is a path, a list of dicts, a dict of arrays, or a pandas or polars frame. A folder, a glob or an
    s3:// address is many files, which are streamed.

    `append` is a model that kept its sales. The table is added to them, and fitted with that model's options.
    """
    progress(0.0, "Reading the table")
    if append:
        # This loads polars, which a table in memory does not need.
        from .appending import extended

        table, parsed, appended = extended(append, table, options, limits)
    else:
        parsed, appended = FitOptions.parse(options), None
    training = _prepared(table, parsed, limits)
    if isinstance(parsed.feature_map, AutoMap):
        with one_thread_each():
            training = with_prefixes(training, parsed, limits)
    fitted = fit_map(training, parsed, limits, within(progress, 0.05, 0.9))
    progress(0.9, "Writing the card")
    schema, predictor = training.schema, fitted.predictor
    in_sample = predictor(training.sales.inputs)
    estimator = calibrate(fitted, training, in_sample)
    attribution = Attribution.learn(schema, predictor, training.sales)
    kept = KeptSales.learn(training, predictor, attribution, fitted.suspects) if parsed.comparables else None
    card = make_card(training, parsed, fitted, estimator, attribution, in_sample)
    if appended:
        card["appended"] = appended
    figures = ReportFigures.learn(training, estimator, fitted.held_out_rows, fitted.held_out, in_sample, attribution)
    progress(1.0, "Done")
    return Model(
        schema,
        estimator,
        attribution,
        learn_groups(schema, attribution, training.sales),
        card,
        parsed,
        parsed.intercept,
        fitted.shown,
        kept,
        KeptTable.of(training.table, schema, parsed) if kept and training.table else None,
        RowSketch.of(training.sales),
        figures,
        fitted.index,
    )


def inspect(table: Source, *, limits: Limits = DEFAULT_LIMITS, **options: Any) -> Inspection:
    """The features, types and rows that `fit` would use. The options are those of `InspectOptions`."""
    return inspection(_prepared(table, InspectOptions.parse(options), limits))


def inspect_csv(table: Source, *, limits: Limits = DEFAULT_LIMITS, **options: Any) -> bytes:
    """The table's own rows, with the column `excluded`: why `fit` would leave each out, or nothing."""
    from ..data.files.writing import PLAIN, Style, appended_csv

    parsed = InspectOptions.parse(options)
    training = _prepared(table, parsed, limits)
    if training.table is None:
        raise InvalidOption("These files are too large to hand back as one. Inspect one file at a time.")
    reasons = {row: some.reason for some in training.set_aside for row in some.rows.tolist()}
    return appended_csv(
        training.table, {"excluded": reasons}, Style.like(training.table) if parsed.like_input else PLAIN
    )


def _prepared(table: Source, options: FitOptions | InspectOptions, limits: Limits) -> Training:
    return prepare_any(table, options, limits, auto=isinstance(options.feature_map, AutoMap))


def fit_map(
    training: Training, options: FitOptions, limits: Limits, progress: Progress = no_progress, *, measure: bool = True
) -> Fit:
    """Runs the map's recipe. Without `measure`, no sales are held out."""
    sales, transform = training.sales, options.target_transform
    positive = training.schema.target.low > 0
    if transform == "log" and not positive:
        example = f", as in row {sales.row[sales.target.argmin()]}" if sales.target.min() <= 0 else ""
        raise InvalidOption(
            f"A log target must be positive, but {quoted(training.schema.target.name)} is sometimes zero or "
            f"less{example}. Remove those rows, or set 'target_transform' to 'none'."
        )
    if isinstance(options.feature_map, AutoMap):
        return fit_auto(training, options, limits, progress, measure=measure)
    return fit_textbook(training, options, limits, progress, measure=measure)
