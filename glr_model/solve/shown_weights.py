"""The weights as users read them: in their own units, with standard errors."""

import math
from collections.abc import Iterator
from dataclasses import replace
from decimal import Context, Decimal, localcontext

import numpy as np
from scipy.sparse import coo_array

from ..errors import quoted
from ..frozen import Floats, Mask
from ..results import Notice
from ..terms import Polynomial
from .least_squares import Solution, level_of
from .weights import Weights


@np.errstate(over="ignore", invalid="ignore")
def shown_weights(solution: Solution, corrections: Weights | None) -> tuple[Floats, Floats]:
    """The values and their standard errors, in the order of `Weights.in_order`. NaN is no standard error."""
    design, values = solution.design, solution.weights.in_order()[0]
    conversion = None
    if design.terms and isinstance(design.terms[0], Polynomial):
        extra_digits = np.zeros(len(values)) if corrections is None else corrections.in_order()[0]
        conversion = _multiply_out(design.terms[0], values, extra_digits)
    variances = sum(np.square(_moves(solution, errors, conversion)).sum(axis=0) for errors in _errors(solution))
    variances = _error_variance(solution) * (variances + _level_variances(solution))
    std_errors = np.sqrt(np.where(_free(solution, conversion), np.nan, variances))
    if not design.intercept:
        std_errors[0] = np.nan
    return values, std_errors


def dependence(solution: Solution) -> list[Notice]:
    """A warning of the columns whose weights mean nothing."""
    schema, free = solution.design.schema, (_free(solution, None) | np.isnan(_level_variances(solution)))[1:]
    if not free.any():
        return []
    names = [name for term in solution.design.terms for name in term.names(schema)]
    names += [feature.name for feature in schema.categorical for _ in feature.levels]
    columns = list(dict.fromkeys(name for name, is_free in zip(names, free, strict=True) if is_free))
    listed = ", ".join(map(quoted, columns[:8])) + (" and others" if len(columns) > 8 else "")
    message = (
        f"The data cannot tell apart the effects of {listed}. Estimates for houses like the training ones are "
        "unaffected, but these weights are only the smallest of many that fit equally well."
    )
    return [Notice(code="dependent_columns", message=message, columns=columns)]


def _multiply_out(term: Polynomial, values: Floats, extra_digits: Floats) -> coo_array:
    """Turns the first of `values` into the intercept and the raw monomials' weights. Gives the matrix that does so."""
    count = 1 + term.width
    # Comfortably more digits than the refined weights have.
    with localcontext(Context(prec=50)):
        entries = list(term.expansion())
        precise = [Decimal(value) + Decimal(extra) for value, extra in zip(values[:count], extra_digits, strict=False)]
        totals = [Decimal(0)] * count
        for column, raw, coefficient in entries:
            totals[raw] += coefficient * precise[column]
    values[:count] = np.nan_to_num(list(map(float, totals)))
    columns, raws, coefficients = zip(*entries, strict=True)
    return coo_array((list(map(float, coefficients)), (raws, columns)), shape=(count, count))


def _moves(solution: Solution, changes: Floats, conversion: coo_array | None) -> Floats:
    """How each shown weight (a column) moves with each of these changes to b (a row)."""
    design = replace(solution.design, intercept=True)
    effects = solution.levels.effects(np.hstack([-changes, np.zeros((len(changes), 1))]))
    moves = Weights.of(design, solution.summary, changes, effects).in_order()
    if conversion is not None:
        converted = moves[:, : conversion.shape[0]]
        converted[:] = (conversion @ converted.T).T
    return moves


def _errors(solution: Solution) -> Iterator[Floats]:
    """Rows of independent errors in b, over σ, a block at a time. Where the data are silent, the penalty speaks."""
    width, step = solution.design.width, 256
    for start in range(0, solution.factor.shape[1], step):
        yield solution.factor[:, start : start + step].T
    if solution.ridge and solution.informed is not None:
        for start in range(0, width, step):
            yield _unseen(solution, np.eye(min(step, width - start), width, start)) / np.sqrt(solution.ridge)


def _unseen(solution: Solution, changes: Floats) -> Floats:
    """Of changes to standardised b, the parts that the data do not see, as changes to b."""
    assert solution.informed is not None
    return (changes - changes @ solution.informed @ solution.informed.T) / solution.summary.deviations


def _level_variances(solution: Solution) -> Floats:
    """Each shown weight's variance, over σ², that comes from the eliminated levels and not from b."""
    variances = np.append(np.zeros(solution.design.width), solution.levels.variances)
    return Weights(solution.design, variances[None]).in_order()[0]


def _error_variance(solution: Solution) -> float:
    """σ²: the residual sum of squares over its degrees of freedom, or NaN where there are none."""
    design, summary = solution.design, solution.summary
    combination, away = np.append(-solution.dense, 1.0), summary.means - solution.levels.anchors
    offsets = combination @ away
    squares = np.square(summary.root @ combination).sum() + summary.counts @ np.square(offsets)
    # The fit uses up as many degrees of freedom as the leverages add up to.
    by_group = solution.levels.leverage + np.square(away[:-1].T @ solution.factor).sum(axis=1)
    freedom = summary.total - np.square(summary.root[:, :-1] @ solution.factor).sum() - summary.counts @ by_group
    if not design.intercept:
        level = level_of(design, summary)
        squares += summary.total * (level @ combination) ** 2
        freedom += 1 - summary.total * np.square(level[:-1] @ solution.factor).sum()
    return squares / freedom if freedom > 1e-3 else math.nan


@np.errstate(over="ignore", invalid="ignore")
def _free(solution: Solution, conversion: coo_array | None) -> Mask:
    """Which shown weights the data leave free: a random change to b moves them even when the data cannot see it."""
    if solution.informed is None or solution.ridge:
        return np.zeros(1, dtype=bool)
    changes = np.random.default_rng(0).normal(size=(8, solution.design.width))
    unseen, whole = (
        np.linalg.norm(_moves(solution, each, conversion), axis=0)
        for each in (_unseen(solution, changes), changes / solution.summary.deviations)
    )
    return unseen > 1e-7 * whole
