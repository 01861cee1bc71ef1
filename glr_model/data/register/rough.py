"""Roughly what each sale should have fetched: enough to tell a price from half or twice itself."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...frozen import Floats, Integers, Mask
from ..features import Schema
from ..sales import Sales

FEWEST_TRUSTED = 10
_SAMPLE = 2_000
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
        codes = rows.inputs.codes + 2
        if schema.location_slots:
            east, north = np.rint(3 * x[list(schema.location_slots)]).astype(np.intp) + 12
            codes = np.vstack([codes, 25 * east + north])
        errors = _errors(x, y, y - np.median(y[:count]), count)
        if len(codes):
            errors = _errors(np.vstack([x, _level_means(codes, errors, count)]), y, errors, count)
        # A fit flatters the sales that it saw, the more so the fewer they are.
        errors[:count] *= 1 + min((len(x) + len(codes)) / count, 1) / 2
        return Errors(errors[count:], errors[:count])

    return errors_of


def _standardised(schema: Schema, numbers: Floats, count: int) -> Floats:
    """Amounts on a scale like the logarithm's, with 0 for unknown. The first `count` sales set the scale."""
    amounts = [slot for slot, feature in enumerate(schema.numeric) if feature.type == "number"]
    scales = [abs(schema.numeric[slot].median) / 4 or schema.numeric[slot].usual[1] / 20 or 1.0 for slot in amounts]
    x, known = numbers.copy(), ~np.isnan(numbers)
    x[amounts] = np.arcsinh(x[amounts] / np.reshape(scales, (-1, 1)))
    x[~known] = 0
    counts = np.maximum(known[:, :count].sum(axis=1, keepdims=True), 1)
    x = known * (x - x[:, :count].sum(axis=1, keepdims=True) / counts)
    spreads = np.sqrt(np.square(x[:, :count]).sum(axis=1, keepdims=True) / counts)
    return np.clip(x / np.where(spreads > 1e-9, spreads, np.inf), -4, 4)


def _level_means(codes: Integers, errors: Floats, count: int) -> Floats:
    """For each category, the mean error of the other fitted sales of each sale's level."""
    levels = codes + np.r_[0, np.cumsum(codes.max(axis=1) + 1)[:-1]][:, None]
    own, fitted = np.clip(errors[:count], -1.5, 1.5), levels[:, :count].ravel()
    sums, counts = (np.bincount(fitted, each, levels.max() + 1)[levels] for each in (np.tile(own, len(codes)), None))
    sums[:, :count] -= own
    counts[:, :count] -= 1
    return 5 * sums / (counts + _PRIOR_SALES)


def _errors(x: Floats, y: Floats, errors: Floats, count: int) -> Floats:
    """Of a fit to the first `count` sales, in which those with large `errors` so far pull little."""
    x, y = np.vstack([x, np.ones(len(y))]), y - np.median(y[:count])
    for _ in range(2):
        sizes = np.abs(errors[:count])
        limit = 2 * np.median(sizes) + _LEAST_SCATTER
        trust = limit / np.maximum(sizes, limit)
        weighted = x[:, :count] * trust
        errors = y - np.linalg.solve(weighted @ weighted.T + np.eye(len(x)), weighted @ (trust * y[:count])) @ x
    return errors
