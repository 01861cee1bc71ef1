"""From typed rows to estimates, ranges, warnings and reasons."""

import time
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import NormalDist
from typing import Literal

import numpy as np

from ..data.features import Schema
from ..data.requests.parsed import ParsedRows
from ..data.sales import Inputs
from ..errors import InvalidOption, InvalidRows, RowError
from ..frozen import Floats, Integers
from ..options import PredictOptions
from ..results import Failure, Notice
from .attribution import Attribution
from .comparables import Comparables
from .confidence import confidence
from .estimator import LARGEST_ESTIMATE, Estimator
from .history import history
from .kept import KeptSales
from .predictions import Predictions
from .price_index import PriceIndex
from .ranges import rows_needed
from .reasons import Groups, Reasons
from .unknowns import Unknowns
from .valuation import LAST_SALE, Valuation, Valued
from .warnings import Cautions, Doubts, Flag

_SIDES = np.array([[0.0], [-1.0], [1.0]])


@dataclass
class Pricer:
    schema: Schema
    estimator: Estimator
    attribution: Attribution
    groups: Groups
    kept: KeptSales | None
    price_index: PriceIndex | None

    def __post_init__(self) -> None:
        self.valuation = Valuation(self.schema, self.estimator, self.attribution)
        completer = self.valuation.completer
        self._unknowns = completer and Unknowns(self.schema, completer)
        self._cautions = Cautions(self.schema, self.attribution, self.estimator.log_target, bool(completer))
        self._score = lru_cache(maxsize=64)(self.estimator.ranges.score)
        self._never_negative = self.schema.target.low >= 0

    @np.errstate(over="ignore", invalid="ignore")
    def price(self, parsed: ParsedRows, options: PredictOptions) -> Predictions:
        estimator, inputs, errors = self.estimator, parsed.inputs, parsed.errors
        valued = self.valuation(inputs, parsed.left_out)
        fitted, spread, score = valued.fitted, valued.spread, self._score(options.level)
        reach = spread * (score or 0.0)
        flags: list[Flag] = []
        if doubts := self._doubts(parsed, valued):
            flags = doubts.flags
            deviations = -NormalDist().inv_cdf((1 - options.level) / 2)
            reach = np.hypot(reach, deviations * np.sqrt(doubts.variance))
        numbers = fitted + _SIDES * reach
        # Values that are each within the data can overflow together, so every row is checked, by one quick sum.
        sound = np.vdot(numbers, numbers) < LARGEST_ESTIMATE**2
        if not sound and len(lost := np.flatnonzero(~(np.abs(numbers) < LARGEST_ESTIMATE).all(axis=0))):
            errors = {row: _overflow(row, flags) for row in lost.tolist()} | errors
            if not parsed.partial:
                raise InvalidRows.listing([RowError(row=parsed.start + row, **why) for row, why in errors.items()])
        numbers = estimator.to_target(numbers)
        is_median = estimator.log_target and options.estimate != "mean"
        if estimator.log_target and not is_median:
            numbers[0] = estimator.to_mean(fitted, spread)
        if self._never_negative and not estimator.log_target and np.count_nonzero(numbers < 0):
            flags += _below_zero(numbers)
        if score is None:
            numbers[1:] = np.nan
            flags.append((_too_few_rows(options.level), np.arange(len(fitted))))

        complete = score is not None and not errors
        estimate: Literal["median", "mean"] = "median" if is_median else "mean"
        answer = Predictions(parsed, estimate, options.level, numbers, complete, flags, errors, self._age_days())
        if errors:
            _withhold(answer)
        if options.explain:
            self._explain(answer, inputs, valued)
        if options.confidence:
            doubt = doubts.variance if doubts else 0.0
            answer.details["fsd"], answer.details["within_10"] = confidence(
                estimator.ranges, estimator.log_target, fitted, spread, doubt, answer.value
            )
        if options.comparables:
            answer.details["comparables"] = self._comparables(parsed, valued, ~np.isnan(answer.value), options)
        if options.history:
            answer.details["history"] = history(self.price, self.schema, self.index().periods, parsed, options)
        return answer

    def index(self) -> PriceIndex:
        if self.price_index is None:
            raise InvalidOption(
                "This model has no price index. Refit it with the map 'auto', on sales whose dates differ."
            )
        return self.price_index

    def _doubts(self, parsed: ParsedRows, valued: Valued) -> Doubts | None:
        doubts = self._cautions(parsed.inputs, valued.fitted, valued.spread, valued.unknown, parsed.left_out)
        if not (completed := valued.completed) or not self._unknowns or valued.unknown is None:
            return doubts
        is_strained = np.abs(completed.strains).max(initial=0) > 1
        if completed.variance is None and not is_strained:
            return doubts
        doubts = doubts or Doubts([], np.zeros(len(valued.fitted)))
        if completed.variance is not None:
            doubts.variance += completed.variance
        if parsed.left_out is not None:
            doubts.flags += self._unknowns.left_out(parsed.left_out, valued.unknown, completed.most_useful)
        if is_strained:
            for notice, rows in self._unknowns.contradictions(
                completed.strains, valued.unknown, self._cautions.ordinary(parsed.inputs)
            ):
                doubts.flags.append((notice, rows))
                doubts.variance[rows] += 2 * np.square(valued.spread[rows])
        return doubts

    def _explain(self, answer: Predictions, inputs: Inputs, valued: Valued) -> None:
        (start, amounts), fitted, spread = (
            self.valuation.contributions(inputs, valued, answer.parsed.left_out),
            valued.fitted,
            valued.spread,
        )
        baseline, rate = np.where(np.isnan(answer.value), np.nan, start), np.ones(len(fitted))
        if self.estimator.log_target:
            # value − baseline, shared in proportion to the contributions to its logarithm.
            change, is_median = fitted - start, answer.estimate == "median"
            baseline = self.estimator.to_target(baseline) if is_median else self.estimator.to_mean(baseline, spread)
            gain = np.where(np.abs(change) < 1, baseline * np.expm1(change), answer.value - baseline)
            rate = np.where(change == 0, baseline, gain / change)
        rate[np.isnan(baseline)] = np.nan
        answer.details["baseline"] = baseline
        answer.details["contributions"] = amounts = {name: amount * rate for name, amount in amounts.items()}
        answer.details["reasons"] = Reasons({LAST_SALE: "Earlier sale"} | self.groups, amounts)

    @cached_property
    def _comparables(self) -> Comparables:
        if self.kept is None:
            raise InvalidOption("This model keeps no sales to show. Fit it with the option 'comparables'.")
        return Comparables(self.schema, self.kept, self.valuation, self.estimator.log_target)

    def _age_days(self) -> int | None:
        slot = self.schema.sale_date_slot
        return None if slot is None else int(time.time() // 86_400) - round(self.schema.numeric[slot].high)


def _withhold(answer: Predictions) -> None:
    """A bad row gets neither numbers nor warnings."""
    answer.numbers[:, list(answer.errors)] = np.nan
    remaining = [(notice, rows[~np.isnan(answer.value[rows])]) for notice, rows in answer.flags]
    answer.flags = [(notice, rows) for notice, rows in remaining if len(rows)]


def _below_zero(numbers: Floats) -> list[Flag]:
    """For a target that was never negative: stops ranges at zero, and flags estimates below it."""
    negative = numbers[0] < 0
    numbers[1] = np.where(negative, numbers[1], np.maximum(numbers[1], 0))
    message = "The estimate is below zero, as no training value was: the model does not suit this row."
    return [(Notice(code="negative_estimate", message=message), np.flatnonzero(negative))] if negative.any() else []


def _too_few_rows(level: float) -> Notice:
    needed = rows_needed(level)
    message = f"A range at level {level:g} takes {needed:,} different sales to fit on. Add sales, or lower the level."
    return Notice(code="too_few_rows", message=message, rows_needed=needed)


def _overflow(row: int, flags: list[Flag]) -> Failure:
    field = next(
        (notice["field"] for notice, rows in flags if notice["code"] == "out_of_range" and _has(rows, row)),
        None,
    )
    message = "This row is so far outside the training data that the estimate overflows. Check its units."
    return Failure(field=field, code="invalid_value", message=message)


def _has(rows: Integers, row: int) -> bool:
    return rows[min(int(rows.searchsorted(row)), len(rows) - 1)] == row
