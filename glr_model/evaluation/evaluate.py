"""From a model and a table of sales to an `Evaluation`."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..data.files.reading import read_table
from ..data.files.source import Source
from ..data.files.table import Table
from ..data.inference.roles import find_column
from ..data.register.floor import below_floor
from ..data.sales import Inputs, Sales
from ..data.values.columns import read_numbers
from ..errors import InvalidOption, InvalidRows, InvalidTable, RowError, nearest_names, quoted
from ..frozen import Floats, Integers
from ..limits import Limits
from ..options import EvaluateOptions, PredictOptions
from ..pricing.predictions import Predictions
from ..results import MOST_ROWS_LISTED, Excluded, Notice
from .against import contrast
from .bootstrap import Bootstrap
from .groups import by_price, by_value, read_groups
from .likeness import seen_before, unfamiliar
from .metrics import defined
from .ratios import ratio_study
from .results import Evaluation, Miss
from .scored import Scored

if TYPE_CHECKING:
    from ..model.model import Model

_MISSES_LISTED = 10


@dataclass(frozen=True)
class _Priced:
    inputs: Inputs
    answer: Predictions

    def sales(self, prices: Floats, rows: Integers) -> Sales:
        return Sales(self.inputs.take(rows), prices[rows], np.ones(len(rows)), rows)


def evaluate(
    model: "Model", source: Source, against: "Model | None", options: EvaluateOptions, limits: Limits
) -> Evaluation:
    schema = model.schema
    wanted = [schema.target.name, *(feature.name for feature in schema.features)]
    table = read_table(source, wanted=wanted, sheet=options.sheet, limits=limits)
    if not len(table):
        raise InvalidTable("The table has no rows. Send sales with their prices.")
    prices, unpriced = _prices(model, against, table)
    groups = None if options.by is None else read_groups(table, find_column(table, options.by, "by"), schema)
    ours = _price(model, table, options, limits)
    theirs = None if against is None else _price(against, table, options, limits)
    failures = unpriced + _failures(ours, "") + (_failures(theirs, "For the other version: ") if theirs else [])
    rows, excluded = _usable(len(table), failures)

    scored, sales, bootstrap = (
        Scored.of(prices, ours.answer).take(rows),
        ours.sales(prices, rows),
        Bootstrap(options.seed),
    )
    warnings = seen_before(model.sketch, sales, "this model") + unfamiliar(schema, sales)
    worst, worst_ratios = _worst(scored, rows)
    evaluation = Evaluation(
        estimate=ours.answer.estimate,
        level=options.level,
        as_of=ours.answer.as_of,
        metrics=scored.metrics(),
        ratio_study=ratio_study(scored.prices, scored.estimates, bootstrap),
        deciles=by_price(scored),
        worst=worst,
        worst_ratios=worst_ratios,
        excluded=excluded,
        warnings=warnings + _not_positive(scored, rows) + _row_warnings(ours.answer, prices),
    )
    if groups is not None:
        evaluation["groups"] = by_value(scored, groups[0], groups[1][rows], bootstrap)
    if against is not None and theirs is not None:
        evaluation["against"] = contrast(scored, Scored.of(prices, theirs.answer).take(rows), bootstrap)
        evaluation["warnings"] += seen_before(against.sketch, theirs.sales(prices, rows), "the other version")
    return evaluation


def _prices(model: "Model", against: "Model | None", table: Table) -> tuple[Floats, list[RowError]]:
    target = model.schema.target
    column = table.find(target.name)
    if column is None:
        close = nearest_names(target.name, table.names)
        fix = f"If it is {quoted(close[0])}, rename that." if close else "Add that column."
        message = f"{quoted(target.name)} is missing, and an evaluation needs the real values. {fix}"
        raise InvalidRows.listing([RowError(row=None, field=target.name, code="missing_field", message=message)])
    if against is not None and table.find(against.schema.target.name) not in (None, column):
        raise InvalidOption(
            f"This version estimates {quoted(target.name)} and the other {quoted(against.schema.target.name)}. "
            "Give 'against' a version with the same target."
        )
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


def _price(model: "Model", table: Table, options: EvaluateOptions, limits: Limits) -> _Priced:
    reading = model.reader(limits).read_table(table)
    asked = PredictOptions(level=options.level, estimate=options.estimate)
    return _Priced(reading.inputs, model.pricer.price(reading, asked, True, limits))


def _failures(priced: _Priced, prefix: str) -> list[RowError]:
    return [
        RowError(row=row, field=failure["field"], code=failure["code"], message=prefix + failure["message"])
        for row, failure in sorted(priced.answer.errors.items())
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
        return [
            Miss(
                row=int(rows[at]),
                price=float(prices[at]),
                estimate=float(estimates[at]),
                error=float(errors[at]),
                ratio=defined(ratios[at]),
            )
            for at in np.argsort(-sizes, kind="stable")[:_MISSES_LISTED]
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
