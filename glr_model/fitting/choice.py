"""`"degree": "auto"` and `"ridge": "auto"`, on the folds that `compare` uses."""

from functools import cache

import numpy as np

from ..data.sales import Training
from ..limits import Limits
from ..options import EstimatorOptions, NamedMap, PolynomialMap
from ..solve.design import Design
from ..solve.least_squares import solve
from ..solve.summary import Summary
from .cross_validation import cross_validate
from .family import Family, largest_family
from .folds import FOLDS, Plan
from .selection import PairedTest

DEGREES = range(1, 11)
# Powers of ten, of λ over the number of sales: first these, then ever smaller steps from the best so far.
_POWERS = (-9.0, -7.0, -5.0, -3.0, -1.0, 1.0)
_STEPS = (1.0, 0.5, 0.25)


def choose(
    training: Training, feature_map: NamedMap, log_target: bool, options: EstimatorOptions, limits: Limits
) -> tuple[NamedMap, float, tuple[Design, Summary] | None]:
    """The map and λ, with whichever was "auto" settled; and the map's summary, if the folds held every row.

    With both to settle, each degree competes under its own best λ.
    """
    maps = [feature_map]
    if isinstance(feature_map, PolynomialMap) and feature_map.degree == "auto":
        maps = [PolynomialMap(degree=degree, interactions=feature_map.interactions) for degree in DEGREES]
    if (len(maps) == 1 and options.ridge != "auto") or training.sales.unit.max() < 2:
        return maps[0], 0.0 if options.ridge == "auto" else options.ridge or 0.0, None

    plan = Plan.random(training.sales, options.seed, FOLDS)
    *_, family = largest_family(maps, lambda some: Family(training, plan, some, log_target, options, limits))
    if not isinstance(family, Family):
        raise family[1]
    if options.ridge == "auto":
        folds = [(family.subsets.summary(fold.train), family.subsets.summary(fold.test)) for fold in plan.folds]
        family.ridges = [
            _best_ridge(member, [(train.of_columns(columns), test.of_columns(columns)) for train, test in folds])
            for member, columns in zip(family.solver.members, family.solver.columns, strict=True)
        ]
    best = 0
    if len(family.maps) > 1:
        errors = cross_validate(family.refit, plan, resamples=0)[0]
        if finite := {index: each for index, each in enumerate(errors) if np.isfinite(each.sum())}:
            best = PairedTest(plan).best(finite, dict(enumerate(family.n_weights)))
    whole = family.subsets.summary(plan.everything).of_columns(family.solver.columns[best])
    return family.maps[best], family.ridges[best], None if training.shards else (family.solver.members[best], whole)


def _best_ridge(design: Design, folds: list[tuple[Summary, Summary]]) -> float:
    """The λ with the least held-out squared error on the fitted scale. Each fold is (train, test)."""
    total = float(sum(summary.counts.sum() for summary in folds[0]))

    @cache
    @np.errstate(over="ignore", invalid="ignore")
    def error(power: float) -> float:
        ridge = total * 10**power
        squares = sum(solve(design, train, ridge).weights.squared_error(test)[0] for train, test in folds)
        return squares if np.isfinite(squares) else np.inf

    def least(powers: tuple[float, ...]) -> float:
        # A tie must not be settled by rounding, which depends on the units.
        lowest = min(map(error, powers))
        return next(power for power in powers if error(power) <= lowest * (1 + 1e-9))

    power = least(_POWERS)
    for step in _STEPS:
        power = least((power, power - step, power + step))
    return total * 10**power
