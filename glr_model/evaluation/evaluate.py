"""From a model and a table of sales to an `Evaluation`."""

from collections import defaultdict
from dataclasses import replace
from typing import Protocol

import numpy as np

from ..data.features import Schema, name_key
from ..data.files.reading import read_table
from ..data.files.source import Source
from ..data.files.table import Table
from ..data.inference.roles import find_column
from ..data.register.floor import below_floor
from ..data.requests.parser import RowParser
from ..data.sales import Inputs, Sales
from ..data.values.columns import read_numbers
from ..errors import InvalidOption, InvalidRows, InvalidTable, RowError, nearest_names, quoted
from ..frozen import Floats, Integers
from ..limits import Limits
from ..options import EvaluateOptions, PredictOptions
from ..pricing.predictions import Predictions
from ..pricing.pricer import Pricer
from ..results import MOST_ROWS_LISTED, Excluded, Notice
from .against import contrast
from .bootstrap import Bootstrap
from .groups import by_price, by_value, read_groups
from .likeness import seen_before, unfamiliar
from .metrics import defined
from .ratios import ratio_study
from .results import Evaluation, Miss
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
    prices, unpriced = _prices(model, against, table)
    groups = None if options.by is None else read_groups(table, find_column(table, options.by, "by"), schema)
    inputs, answer = _price(model, table, options, limits)
    failures = unpriced + _failures(answer, "")
    if against is not None:
        their_inputs, their_answer = _price(against, table, options, limits)
        failures += _failures(their_answer, "For the other version: ")
    rows, excluded = _usable(len(table), failures)

    scored, bootstrap = Scored.of(prices, answer).take(rows), Bootstrap(options.seed)
    sales = Sales(inputs.take(rows), scored.prices, np.ones(len(rows)), rows)
    warnings = seen_before(model.sketch, sales, "this model") + unfamiliar(schema, sales)
    worst, worst_ratios = _worst(scored, rows)
    evaluation = Evaluation(
        estimate=answer.estimate,
        level=options.level,
        as_of=answer.as_of,
        metrics=scored.metrics(),
        ratio_study=ratio_study(scored.prices, scored.estimates, bootstrap),
        deciles=by_price(scored),
        worst=worst,
        worst_ratios=worst_ratios,
        excluded=excluded,
        warnings=warnings + _not_positive(scored, rows) + _row_warnings(answer, prices),
    )
    if groups is not None:
        evaluation["groups"] = by_value(scored, groups[0], groups[1][rows], bootstrap)
    if against is not None:
        evaluation["against"] = contrast(scored, Scored.of(prices, their_answer).take(rows), bootstrap)
        their_sales = replace(sales, inputs=their_inputs.take(rows))
        evaluation["warnings"] += seen_before(against.sketch, their_sales, "the other version")
    return evaluation


def _prices(model: Valuer, against: Valuer | None, table: Table) -> tuple[Floats, list[RowError]]:
    target = model.schema.target
    column = table.find(target.name)
    if column is None:
        close = nearest_names(target.name, table.names)
        fix = f"If it is {quoted(close[0])}, rename that." if close else "Add that column."
        message = f"{quoted(target.name)} is missing, and an evaluation needs the real values. {fix}"
        raise InvalidRows.listing([RowError(row=None, field=target.name, code="missing_field", message=message)])
    prices, problems = read_numbers(table, column, target)
    blank = f"{quoted(target.name)} is blank."
    floor = max((each.schema.price_floor or -np.inf) for each in (model, against or model))
    tokens = [
        RowError(row=row, field=target.name, code="below_floor", message=below_floor(target, floor))
        for row in np.flatnonzero(prices < floor).tolist()
    ]
    return prices, tokens + [
        RowError(row=row, field=target.name, code="invalid_value", message=f"In {quoted(target.name)}, {problems[row]}")
        if row in problems
        else RowError(row=row, field=target.name, code="missing_value", message=blank)
        for row in np.flatnonzero(np.isnan(prices)).tolist()
    ]


def _price(model: Valuer, table: Table, options: EvaluateOptions, limits: Limits) -> tuple[Inputs, Predictions]:
    parsed = model.parser(limits).parse(table, options, partial=True)
    asked = PredictOptions(level=options.level, estimate=options.estimate)
    return parsed.inputs, model.pricer.price(parsed, asked)


def _failures(answer: Predictions, prefix: str) -> list[RowError]:
    return [
        RowError(row=row, field=failure["field"], code=failure["code"], message=prefix + failure["message"])
        for row, failure in sorted(answer.errors.items())
    ]


def _usable(count: int, failures: list[RowError]) -> tuple[Integers, list[Excluded]]:
    """The rows that can be scored. Each of the others is counted once, under its first failure's column and code."""
    usable = np.ones(count, dtype=bool)
    alike: dict[tuple[str | None, str], list[RowError]] = defaultdict(list)
    for failure in failures:
        if usable[failure["row"]]:
            usable[failure["row"]] = False
            alike[failure["field"], failure["code"]].append(failure)
    if not usable.any():
        raise InvalidRows(f"No row can be scored. {InvalidRows.listing(failures)}", failures)
    excluded = []
    for same in alike.values():
        first = same[0]
        varied = any(each["message"] != first["message"] for each in same)
        reason = f"For example, row {first['row']}: {first['message']}" if varied else first["message"]
        excluded.append(
            Excluded(reason=reason, count=len(same), rows=[each["row"] or 0 for each in same[:MOST_ROWS_LISTED]])
        )
    return np.flatnonzero(usable), excluded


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


def _row_warnings(answer: Predictions, prices: Floats) -> list[Notice]:
    """What `predict` would say of the rows, once each, with how many it concerns."""
    counted = [(notice, int(np.isfinite(prices[rows]).sum())) for notice, rows in answer.flags]
    return [notice | {"count": count} for notice, count in counted if count]
