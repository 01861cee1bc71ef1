"""Comparable sales, each with its price adjusted to the house, feature by feature."""

from typing import Any

import numpy as np

from ..data.features import Schema
from ..data.files.source import past_limit
from ..data.requests.parsed import ParsedRows
from ..data.sales import MISSING
from ..data.values.dates import YEAR
from ..errors import InvalidOption
from ..frozen import Floats, Integers, Mask
from ..options import PredictOptions
from ..results import Comparable
from .estimator import LARGEST_LOG
from .kept import KeptSales, days_sold
from .search import Search, Subject
from .valuation import Valuation, Valued

_DAYS_A_MONTH = YEAR / 12
_ANY_DAY = np.finfo(float).max


class Comparables:
    def __init__(self, schema: Schema, kept: KeptSales, valuation: Valuation, log_target: bool) -> None:
        self._schema, self._kept, self._valuation, self._log_target = schema, kept, valuation, log_target
        handicaps = np.zeros(len(kept.prices))
        if valuation.completer:
            # `auto` distrusts by degrees: a price far from its own estimate tells of something that no column does.
            misses = (np.log(kept.prices) if log_target else kept.prices) - kept.fitted
            handicaps = np.square(misses / (kept.fitted.std() or 1.0))
        self._search = Search(schema, kept, handicaps)

    def __call__(
        self, parsed: ParsedRows, valued: Valued, answered: Mask, options: PredictOptions
    ) -> list[list[Comparable]]:
        """For each row, the most like it first."""
        self._check(parsed, options)
        schema, kept, search = self._schema, self._kept, self._search
        rows = np.flatnonzero(answered)
        unknown = np.vstack([np.isnan(parsed.inputs.numbers), parsed.inputs.codes == MISSING])
        unknown = unknown & (not kept.by_distance_alone) if valued.unknown is None else valued.unknown
        subjects = self._subjects(parsed, ~unknown, options)
        nearest = [search.nearest(subjects[row], options.comparables) for row in rows]
        found: list[list[Comparable]] = [[] for _ in answered]
        of_row = np.repeat(rows, [len(sales) for sales, _ in nearest]) if nearest else rows
        if not len(of_row):
            return found
        sales, squares = map(np.concatenate, zip(*nearest, strict=True))
        names, adjustments = self._adjustments(parsed, valued, unknown, of_row, sales)
        metres = search.metres(search.places(parsed.inputs.numbers)[:, of_row], search.places(kept.numbers[:, sales]))
        described = {sale: self._describe(sale) for sale in set(sales.tolist())}
        lists = (each.tolist() for each in (of_row, sales, np.sqrt(squares), metres, adjustments.T))
        for row, sale, distance, apart, amounts in zip(*lists, strict=True):
            features, price = described[sale], kept.prices.item(sale)
            comparable = Comparable(
                row=kept.rows.item(sale),
                id=kept.ids[sale] if kept.ids else None,
                date=features.get(schema.sale_date or ""),
                metres=apart if apart == apart else None,
                features=features,
                price=price,
                adjusted_price=price + sum(amounts),
                adjustments=dict(zip(names, amounts, strict=True)),
                distance=distance,
            )
            found[row].append(comparable)
        return found

    def _check(self, parsed: ParsedRows, options: PredictOptions) -> None:
        if options.radius is not None and self._schema.location_slots is None:
            raise InvalidOption("This model has no coordinates, so it takes no 'radius'. Leave that out.")
        if options.months is not None and self._schema.sale_date is None:
            raise InvalidOption("This model has no sale date, so it takes no 'months'. Leave that out.")
        if len(parsed.inputs) * options.comparables > parsed.sent.limits.max_rows:
            raise past_limit("The reply would have more comparables", "max_rows", parsed.sent.limits)

    def _subjects(self, parsed: ParsedRows, known: Mask, options: PredictOptions) -> list[Subject]:
        schema, kept, search, inputs = self._schema, self._kept, self._search, parsed.inputs
        days = days_sold(schema, inputs)
        days[np.isinf(days)] = _ANY_DAY if schema.sale_date_slot is None else schema.numeric[schema.sale_date_slot].high
        earliest = days - _DAYS_A_MONTH * (options.months or np.inf)
        if kept.by_distance_alone and options.months is None:
            days[:] = _ANY_DAY
        place, area = search.places(inputs.numbers).T, search.areas(inputs.numbers)
        each = zip(
            kept.yardstick(inputs).T,
            known.T,
            inputs.codes.T,
            place,
            area,
            self._properties(parsed),
            earliest,
            days,
            strict=True,
        )
        return [Subject._make((*facts, options.radius)) for facts in each]

    def _properties(self, parsed: ParsedRows) -> Integers:
        """Which kept property each row is, by the id that it was sent with."""
        if (group := self._schema.rules.group) and (column := (table := parsed.table()).find(group)):
            ids = table[column].distinct
            return np.array([*map(self._kept.property_of, ids.values)], dtype=np.intp)[ids.codes]
        return np.full(len(parsed.inputs), -1)

    @np.errstate(all="ignore")
    def _adjustments(
        self, parsed: ParsedRows, valued: Valued, unknown: Mask, rows: Integers, sales: Integers
    ) -> tuple[list[str], Floats]:
        """In the target's unit, shape (parts, pairs). What is unknown of a house is hidden of its comparables too."""
        inputs, valuation = parsed.inputs, self._valuation
        patterns = np.unique(unknown, axis=1, return_inverse=True)[1].ravel()
        _, first, pair = np.unique(sales * len(inputs) + patterns[rows], return_index=True, return_inverse=True)
        others, hidden = self._kept.inputs.take(sales[first]), unknown[:, rows[first]]
        others.numbers[hidden[: len(inputs.numbers)]] = np.nan
        others.codes[hidden[len(inputs.numbers) :]] = MISSING
        our_start, ours = valuation.contributions(inputs, valued, parsed.left_out)
        their_start, theirs = valuation.contributions(others, valuation(others, hidden))
        steps = np.nan_to_num([ours[name][rows] - (theirs[name][pair] if name in theirs else 0) for name in ours])
        # A sale with blanks of its own has a slightly different baseline.
        steps += (our_start[rows] - their_start[pair]) * np.nan_to_num(np.abs(steps) / np.abs(steps).sum(axis=0))
        if self._log_target:
            # The whole adjustment, shared in proportion to the steps in its logarithm.
            change = steps.sum(axis=0)
            steps *= self._kept.prices[sales] * np.where(
                change == 0, 1, np.expm1(np.minimum(change, LARGEST_LOG)) / change
            )
        return list(ours), steps

    def _describe(self, sale: int) -> dict[str, Any]:
        schema, kept = self._schema, self._kept
        values: dict[str, Any] = {}
        for feature, number in zip(schema.numeric, kept.numbers[:, sale].tolist(), strict=True):
            values[feature.name] = feature.plain(number)
        for feature, code in zip(schema.categorical, kept.codes[:, sale].tolist(), strict=True):
            values[feature.name] = None if code < 0 or code == feature.blank_level else feature.levels[code]
        return {feature.name: values[feature.name] for feature in schema.features}
