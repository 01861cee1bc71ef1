"""The weights as users read them: in their own units, with standard errors."""

import math
from decimal import Context, Decimal, localcontext

import numpy as np

from ..errors import quoted
from ..frozen import Floats, Mask
from ..pricing.estimator import ShownWeights
from ..results import Notice
from ..terms import Polynomial
from ..terms.predictor import Predictor
from .least_squares import Solution, level_of

Expansion = list[tuple[int, int | None, Decimal]]


def shown_weights(
    solution: Solution, predictor: Predictor, corrections: tuple[Floats, Floats] | None
) -> tuple[ShownWeights, list[Notice]]:
    """Also warns of dependent columns, since those are the ones whose weights mean nothing."""
    design = solution.design
    first = design.terms[0] if design.terms else None
    expansion: Expansion = []
    group_shares = _group_shares(solution)

    values = np.concatenate([[predictor.intercept], *predictor.weights])
    extra_digits = np.zeros(1 + design.numeric_width)
    if corrections is not None:
        extra_digits[0] = group_shares @ corrections[1]
        extra_digits[1:] = corrections[0][: design.numeric_width]
        for slot, span in design.indicators.items():
            extra_digits[0] += solution.shares(slot) @ corrections[0][span][:-1]
    if isinstance(first, Polynomial):
        # Comfortably more digits than the refined weights have.
        with localcontext(Context(prec=50)):
            expansion = list(first.expansion())
            values[: 1 + first.width] = _multiply_out(expansion, values[: 1 + first.width], extra_digits)

    with np.errstate(over="ignore", invalid="ignore"):
        errors = _weights_of(solution, expansion, solution.factor)
        variances = _error_variance(solution) * (np.square(errors).sum(axis=1) + _group_variances(solution))
    std_errors = np.sqrt(np.where(_free(solution, expansion), np.nan, variances))
    if not design.intercept:
        std_errors[0] = np.nan
    return ShownWeights(values=values, std_errors=std_errors), _dependence(solution)


def _multiply_out(expansion: Expansion, weights: Floats, extra_digits: Floats) -> Floats:
    """The intercept and the weights of the raw monomials."""
    precise = [Decimal(value) + Decimal(extra) for value, extra in zip(weights, extra_digits, strict=False)]
    totals = [precise[0], *[Decimal(0)] * (len(precise) - 1)]
    for column, raw, coefficient in expansion:
        totals[0 if raw is None else 1 + raw] += coefficient * precise[1 + column]
    return np.nan_to_num(list(map(float, totals)))


def _group_shares(solution: Solution) -> Floats:
    slot = solution.design.group_slot
    return np.ones(1) if slot is None else np.append(solution.shares(slot), 0.0)[solution.summary.groups]


def _weights_of(solution: Solution, expansion: Expansion, changes: Floats) -> Floats:
    """How each shown weight (a row) moves with each of these changes to b (a column)."""
    design = solution.design
    by_group = -solution.anchors[:-1].T @ changes
    intercept = _group_shares(solution) @ by_group
    rows = [changes[: design.numeric_width].copy()]
    for slot in range(len(design.schema.categorical)):
        shares, by_level = solution.shares(slot), solution.by_level(slot, by_group, changes)
        if slot != design.group_slot:
            intercept += shares @ by_level[:-1]
        rows.append((by_level[:-1] - shares @ by_level[:-1]) * (shares > 0)[:, None])
    if expansion:
        rows[0][: design.terms[0].width] = 0
    for column, raw, coefficient in expansion:
        (intercept if raw is None else rows[0][raw])[:] += float(coefficient) * changes[column]
    return np.vstack([intercept, *rows])


def _group_variances(solution: Solution) -> Floats:
    """Each shown weight's variance, over σ², that comes from the groups' intercepts and not from b."""
    design, shares = solution.design, _group_shares(solution)
    own, shared = solution.own_variance, solution.shared_error
    own_of_average, shared_of_average = np.square(shares) @ own, shares @ shared
    from_blanks = 1 / solution.summary.total - 1 / solution.summary.counts.sum()
    parts = [np.array([own_of_average + shared_of_average**2 + from_blanks]), np.zeros(design.numeric_width)]
    of_levels = np.maximum((1 - 2 * shares) * own + own_of_average + np.square(shared - shared_of_average), 0)
    for slot in range(len(design.schema.categorical)):
        parts.append(solution.by_level(slot, of_levels, np.zeros(design.width))[:-1])
    return np.concatenate(parts)


def _error_variance(solution: Solution) -> float:
    """σ²: the residual sum of squares over its degrees of freedom, or NaN where there are none."""
    design, summary = solution.design, solution.summary
    combination = np.append(-solution.dense, 1.0)
    offsets = combination @ summary.means - solution.intercepts
    squares = np.square(summary.root @ combination).sum() + summary.counts @ np.square(offsets)
    # The fit uses up as many degrees of freedom as the leverages add up to.
    away = (summary.means - solution.anchors)[:-1].T @ solution.factor
    by_group = solution.own_variance + np.square(solution.shared_error) + np.square(away).sum(axis=1)
    freedom = summary.total - np.square(summary.root[:, :-1] @ solution.factor).sum() - summary.counts @ by_group
    if not design.intercept:
        level = level_of(design, summary)
        squares += summary.total * (level @ combination) ** 2
        freedom += 1 - summary.total * np.square(level[:-1] @ solution.factor).sum()
    return squares / freedom if freedom > 1e-3 else math.nan


@np.errstate(over="ignore", invalid="ignore")
def _free(solution: Solution, expansion: Expansion) -> Mask:
    """Which shown weights the data leave free to move."""
    if not solution.null.size:
        return np.zeros(1, dtype=bool)
    moves = np.linalg.norm(_weights_of(solution, expansion, solution.null), axis=1)
    # Against how far each would move if b changed by as much in any direction.
    directions = np.random.default_rng(0).normal(size=(len(solution.sizes), 8)) / solution.sizes[:, None]
    return moves > 1e-7 * np.linalg.norm(_weights_of(solution, expansion, directions), axis=1)


def _dependence(solution: Solution) -> list[Notice]:
    if not solution.null.size:
        return []
    schema, free = solution.design.schema, _free(solution, [])[1:]
    names = [name for term in solution.design.terms for name in term.names(schema)]
    names += [feature.name for feature in schema.categorical for _ in feature.levels]
    columns = list(dict.fromkeys(name for name, is_free in zip(names, free, strict=True) if is_free))
    if not columns:
        return []
    listed = ", ".join(map(quoted, columns[:8])) + (" and others" if len(columns) > 8 else "")
    message = (
        f"The data cannot tell apart the effects of {listed}. Estimates for houses like the training ones are "
        "unaffected, but these weights are only the smallest of many that fit equally well."
    )
    return [Notice(code="dependent_columns", message=message, columns=columns)]
