"""From a model and a table of sales to an `Evaluation`."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from ..data.features import Schema, name_key
from ..data.files.reading import read_table
from ..data.files.source import Source, is_file
from ..data.files.table import Table
from ..data.requests.parser import RowParser
from ..data.sales import Sales
from ..errors import InvalidOption, InvalidTable, quoted
from ..frozen import Floats, Integers
from ..limits import Limits
from ..options import EvaluateOptions, PredictOptions
from ..pricing.predictions import Predictions
from ..pricing.pricer import Pricer
from ..pricing.resales import without_own_sale
from ..results import Card, Notice
from .against import contrast
from .bootstrap import Bootstrap
from .drift import drifted
from .figures import ReportFigures
from .groups import by_price, by_value, read_groups, read_periods
from .likeness import seen_before, unfamiliar
from .metrics import defined
from .ratios import ratio_study
from .results import Evaluation, Miss
from .rows import as_sold, read_estimates, read_prices, refusals, usable_rows
from .scored import Scored
from .sketch import RowSketch

_MISSES_LISTED = 10


class Valuer(Protocol):
    """What an evaluation needs of a model."""

    @property
    def schema(self) -> Schema: ...
    @property
    def sketch(self) -> RowSketch: ...
    @property
    def stored_card(self) -> Card: ...
    @property
    def figures(self) -> ReportFigures: ...
    @property
    def pricer(self) -> Pricer: ...
    def parser(self, limits: Limits) -> RowParser: ...


def evaluate(
    model: Valuer, source: Source, against: Valuer | None, options: EvaluateOptions, limits: Limits
) -> Evaluation:
    schema = model.schema
    if against is not None and name_key(against.schema.target.name) != name_key(schema.target.name):
        raise InvalidOption(
            f"This version estimates {quoted(schema.target.name)} and the other {quoted(against.schema.target.name)}. "
            "Give 'against' a version with the same target."
        )
    wanted = [schema.target.name, *(feature.name for feature in schema.features)]
    table = read_table(source, wanted=wanted, options=options, limits=limits)
    if not len(table):
        raise InvalidTable("The table has no rows. Send sales with their prices.")
    floor = max((each.schema.price_floor or -np.inf) for each in (model, against or model))
    prices, failures = read_prices(table, schema.target, floor)
    groups = read_groups(table, options.by, schema) if options.by is not None else None
    if options.period:
        groups = read_periods(table, options.period, schema)
    answer, sales = _price(model, table, prices, options, limits)
    failures += refusals(answer)
    if against is not None:
        their_answer, their_sales = _price(against, table, prices, options, limits)
        failures += refusals(their_answer, "For the other version: ")
    if options.estimates is not None:
        roll, unvalued = read_estimates(table, options.estimates, schema.target)
        failures += unvalued
    rows, excluded = usable_rows(table, schema, sales, answer.value, failures)

    scored, bootstrap = Scored.of(prices, answer).take(rows), Bootstrap(options.seed)
    sales = sales.take(rows)
    warnings = seen_before(model.sketch, sales, "this model") + unfamiliar(schema, sales)
    warnings += _drift(model, answer, prices, rows) + _not_positive(scored, rows) + _row_warnings(answer, rows)
    worst, worst_ratios = _worst(scored, rows)
    evaluation = Evaluation(
        estimate=answer.estimate,
        level=options.level,
        as_of=answer.as_of,
        age_days=answer.age_days,
        metrics=scored.metrics(),
        ratio_study=ratio_study(scored.prices, scored.estimates, bootstrap),
        deciles=by_price(scored),
        worst=worst,
        worst_ratios=worst_ratios,
        excluded=excluded,
        warnings=warnings,
    )
    if is_file(source):
        evaluation["read"] = table.read
    if groups is not None:
        evaluation["groups"] = by_value(scored, groups[0], groups[1][rows], bootstrap)
    if against is not None:
        evaluation["against"] = contrast(scored, Scored.of(prices, their_answer).take(rows), bootstrap)
        warnings += seen_before(against.sketch, their_sales.take(rows), "the other version")
    if options.estimates is not None:
        theirs = Scored(scored.prices, roll[rows], None)
        study = ratio_study(theirs.prices, theirs.estimates, bootstrap)
        evaluation["estimates"] = {**contrast(scored, theirs, bootstrap), "ratio_study": study}
    return evaluation


def _price(
    model: Valuer, table: Table, prices: Floats, options: EvaluateOptions, limits: Limits
) -> tuple[Predictions, Sales]:
    """The model's estimates, and the sales as it reads them."""
    parsed = model.parser(limits).parse(table, options, partial=True)
    sales = as_sold(table, model.schema, parsed, prices)
    parsed.inputs = replace(parsed.inputs, earlier=without_own_sale(model.schema, sales).earlier)
    return model.pricer.price(parsed, PredictOptions(level=options.level, estimate=options.estimate)), sales


def _drift(model: Valuer, answer: Predictions, prices: Floats, rows: Integers) -> list[Notice]:
    if answer.estimate == "mean" and model.pricer.estimator.log_target:
        # The held-out sales were scored by their medians, which a mean exceeds by design.
        answer = model.pricer.price(answer.parsed, PredictOptions(level=answer.level))
    usual = None if model.schema.target.low < 0 else model.figures.ratios.get("median_ratio") or 1.0
    return drifted(Scored.of(prices, answer).take(rows), answer.level, usual, model.stored_card["held_out"]["n"])


@np.errstate(all="ignore")
def _worst(scored: Scored, rows: Integers) -> tuple[list[Miss], list[Miss]]:
    """By amount, which finds dear houses; and by factor, which finds mistyped prices and sales between friends."""
    prices, estimates = scored.prices, scored.estimates
    errors, ratios = estimates - prices, estimates / prices

    def largest(sizes: Floats) -> list[Miss]:
        top = np.argsort(-sizes, kind="stable")[:_MISSES_LISTED]
        found = zip(*(column[top].tolist() for column in (rows, prices, estimates, errors, ratios)), strict=True)
        return [
            Miss(row=row, price=price, estimate=estimate, error=error, ratio=defined(ratio))
            for row, price, estimate, error, ratio in found
        ]

    return largest(np.abs(errors)), largest(np.abs(np.log(np.maximum(ratios, 0))))


def _not_positive(scored: Scored, rows: Integers) -> list[Notice]:
    found = rows[scored.prices <= 0]
    if not len(found):
        return []
    message = (
        f"Some prices are zero or less, as in row {found[0]}, so the ratio study and some relative errors are "
        "undefined. If those are not real sales, remove them."
    )
    return [Notice(code="price_not_positive", message=message, count=len(found))]


def _row_warnings(answer: Predictions, scored: Integers) -> list[Notice]:
    """What `predict` would say of the rows, once each, with how many it concerns."""
    counted = [(notice, int(np.isin(rows, scored).sum())) for notice, rows in answer.flags]
    return [notice | {"count": count} for notice, count in counted if count]
