"""Roughly what each sale should have fetched: enough to tell a price from half or twice itself."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...frozen import Floats, Integers, Mask
from ..features import Schema
from ..sales import Sales

FEWEST_TRUSTED = 10
_SAMPLE = 5_000
# A level's effect is shrunk as if it had this many more sales, all average.
_PRIOR_SALES = 2
_LEAST_SCATTER = 0.1


@dataclass(frozen=True)
class Errors:
    """Log price less its expected value."""

    asked: Floats
    trusted: Floats  # of some of the trusted sales

    @property
    def scatter(self) -> float:
        """A standard deviation that outliers do not swell."""
        if len(self.trusted) < FEWEST_TRUSTED:
            return 3 * _LEAST_SCATTER
        return max(1.48 * float(np.median(np.abs(self.trusted))), _LEAST_SCATTER)


# The errors of the sales at some positions, going by those that are trusted.
Yardstick = Callable[[Integers, Mask], Errors]


def by_estimates(sales: Sales, estimates: Floats) -> Yardstick:
    with np.errstate(all="ignore"):
        errors = np.nan_to_num(np.log(sales.target / estimates), posinf=0, neginf=0)

    def errors_of(asked: Integers, trusted: Mask) -> Errors:
        level = np.median(errors[trusted]) if trusted.sum() >= FEWEST_TRUSTED else 0.0
        return Errors(errors[asked] - level, errors[trusted] - level)

    return errors_of


def by_rough_fit(schema: Schema, sales: Sales) -> Yardstick:
    """A robust ridge fit of the log price to the numbers, and then to the levels' and places' mean errors too."""

    def errors_of(asked: Integers, trusted: Mask) -> Errors:
        if trusted.sum() < FEWEST_TRUSTED:
            return Errors(np.zeros(len(asked)), np.zeros(0))
        fitted = sales.some(_SAMPLE, trusted)
        count, rows = len(fitted), sales.take(np.concatenate([fitted, asked]))
        y = np.log(rows.target)
        x = _standardised(schema, rows.inputs.numbers, count)
        levels = [*(rows.inputs.codes + 2)]
        if schema.location_slots:
            east, north = np.rint(4 * x[list(schema.location_slots)]).astype(np.intp) + 16
            levels.append(33 * east + north)
        errors = _errors(x, y, count)
        errors = _errors(np.vstack([x, *(_level_means(codes, errors, count) for codes in levels)]), y, count)
        return Errors(errors[count:], errors[:count])

    return errors_of


def _standardised(schema: Schema, numbers: Floats, count: int) -> Floats:
    """Amounts on a scale like the logarithm's, with 0 for unknown. The first `count` sales set the scale."""
    x = np.zeros_like(numbers)
    for row, feature, values in zip(x, schema.numeric, numbers, strict=True):
        if feature.type == "number":
            values = np.arcsinh(values / (abs(feature.median) / 4 or feature.usual[1] / 20 or 1.0))
        known = values[:count][~np.isnan(values[:count])]
        if len(known) and known.min() < known.max():
            row[:] = np.nan_to_num(np.clip((values - known.mean()) / known.std(), -4, 4))
    return x


def _level_means(codes: Integers, errors: Floats, count: int) -> Floats:
    """The mean error of the other fitted sales of each sale's level."""
    own = np.arange(len(codes)) < count
    errors = np.where(own, np.clip(errors, -1.5, 1.5), 0.0)
    sums, counts = np.bincount(codes, errors)[codes], np.bincount(codes, own)[codes]
    return 5 * (sums - errors) / (counts - own + _PRIOR_SALES)


def _errors(x: Floats, y: Floats, count: int) -> Floats:
    """Of a fit to the first `count` sales, reweighted so that freak prices pull little."""
    x, y = np.vstack([x, np.ones(len(y))]), y - np.median(y[:count])
    errors = y
    for _ in range(3):
        sizes = np.abs(errors[:count])
        limit = 2 * np.median(sizes) + _LEAST_SCATTER
        weighted = x[:, :count] * np.square(limit / np.maximum(sizes, limit))
        errors = y - np.linalg.solve(weighted @ x[:, :count].T + np.eye(len(x)), weighted @ y[:count]) @ x
    # A fit flatters the sales that it saw, the more so the fewer they are.
    errors[:count] *= 1 + min(len(x) / count, 1) / 2
    return errors
