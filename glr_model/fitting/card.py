"""The model card: what a fit used, and how good it is."""

import numpy as np

from ..data.features import Schema
from ..data.sales import Sales, Training
from ..evaluation.metrics import metrics
from ..frozen import Floats, Mask
from ..options import FitOptions
from ..parallel import PART_ROWS, in_order, slices
from ..pricing.attribution import Attribution
from ..pricing.estimator import Estimator
from ..pricing.resales import Earlier, without_own_sale
from ..results import MOST_ROWS_LISTED, Card, FeatureSummary, Inspection, Metrics, Notice, Period, Suspects
from .calibration import held_out_covered
from .fit_result import Fit

CARD_LEVEL = 0.9


def inspection(training: Training) -> Inspection:
    found = Inspection(
        n_rows=training.n_rows,
        features=[
            FeatureSummary(name=feature.name, type=feature.type)
            for feature in training.schema.features
            if not feature.is_identifier
        ],
        ignored=training.ignored,
        excluded=training.excluded,
        sale_date=training.schema.sale_date,
        group=training.schema.rules.group,
        price_floor=training.schema.price_floor,
        warnings=training.warnings,
    )
    return found if training.table is None else found | {"read": training.table.read}


def _period(schema: Schema) -> Period | None:
    if schema.sale_date_slot is None:
        return None
    date = schema.numeric[schema.sale_date_slot]
    return Period(first=date.show(date.low), last=date.show(date.high))


def make_card(
    training: Training, options: FitOptions, fit: Fit, estimator: Estimator, attribution: Attribution, in_sample: Floats
) -> Card:
    sales = training.sales
    tested = sales if len(fit.held_out_rows) == len(sales) else sales.take(fit.held_out_rows)
    covered = held_out_covered(fit, sales, CARD_LEVEL)
    held_out = metrics(
        tested.target, estimator.to_target(_with_earlier_sales(training.schema, fit, tested)), covered, tested.weight
    )
    warnings = [*training.warnings, *fit.warnings]
    if len(tested) and not _beats_average(estimator, tested, fit.held_out, held_out):
        message = (
            "On sales that it did not see, this model does no better than their average. "
            "Try a simpler map, more sales, or features that say more about the price."
        )
        warnings.append(Notice(code="no_better_than_average", message=message))
    return Card(
        target=training.schema.target.name,
        target_transform="log" if estimator.log_target else "none",
        feature_map=fit.feature_map.model_dump(exclude_none=True),
        ridge=fit.ridge,
        n_weights=options.intercept + sum(term.width for term in estimator.predictor.terms),
        importance=attribution.importance,
        comparables=options.comparables,
        description=options.description,
        period=_period(training.schema),
        suspects=Suspects(count=len(fit.suspects), rows=sales.row[fit.suspects[:MOST_ROWS_LISTED]].tolist()),
        train=_training_metrics(estimator, sales, in_sample),
        held_out=held_out,
        **inspection(training) | {"warnings": warnings},  # type: ignore[typeddict-item]
    )


def _with_earlier_sales(schema: Schema, fit: Fit, tested: Sales) -> Floats:
    """The held-out estimates as a file like the training one would get them."""
    if not fit.resales or tested.inputs.earlier is None:
        return fit.held_out
    earlier = Earlier.of(fit.predictor, without_own_sale(schema, tested), fit.held_out, fit.log_target)
    return fit.held_out + np.bincount(earlier.rows, fit.resales(earlier)[0], len(tested))


def _training_metrics(estimator: Estimator, sales: Sales, in_sample: Floats) -> Metrics:
    score = estimator.ranges.score(CARD_LEVEL)

    def is_covered(rows: slice) -> Mask:
        part, fitted = sales.take(rows), in_sample[rows]
        reach = (score or 0.0) * estimator.ranges.spread(part.inputs, fitted)
        # One sale set the score, so lies on the very edge; rounding must not decide its side.
        return np.abs(part.on_scale(estimator.log_target).target - fitted) <= reach * (1 + 1e-9)

    covered = None if score is None else np.concatenate([*in_order(is_covered, slices(len(sales), PART_ROWS))])
    return metrics(sales.target, estimator.to_target(in_sample), covered, sales.weight)


@np.errstate(over="ignore", invalid="ignore")
def _beats_average(estimator: Estimator, sales: Sales, fitted: Floats, held_out: Metrics) -> bool:
    """Judged on the fitted scale, where one freak sale cannot drown the rest; a slight gain must be no fluke."""
    if held_out["r2"] is None:
        return False
    target, shares = sales.on_scale(estimator.log_target).target, sales.weight / sales.weight.sum()
    variation = np.square(target - target @ shares)
    gains = (variation - np.square(target - fitted)) / (variation @ shares)
    gain = gains @ shares
    return bool(gain > min(0.1, 2 * np.sqrt(np.square(gains - gain) @ shares / len(sales))))
