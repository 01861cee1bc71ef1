"""The learning curve: would more sales help?"""

import numpy as np

from ..errors import GLRError
from ..evaluation.metrics import defined
from ..fitting.cross_validation import Refit, mean_error
from ..fitting.folds import Cells, Plan
from .results import Candidate, CurvePoint

# Of each fold's training cells.
_SHARES = (0.125, 0.25, 0.5, 0.75, 1.0)
_FEWEST_SALES = 3
# Of the mean squared error.
_WORTHWHILE_GAIN = 0.02


def measured_curve(refit: Refit, plan: Plan) -> list[CurvePoint]:
    """Refits on part of each fold's training sales, tested on all its test sales."""
    points = []
    for trains in _steps(plan):
        sums = np.zeros(2)
        try:
            for fold, cells in zip(plan.folds, trains, strict=True):
                estimates, test = refit([cells]), plan.rows(fold.test)
                sums[0] += mean_error(estimates, plan, plan.rows(cells))[0] / len(trains)
                sums[1] += mean_error(estimates, plan, test)[0] * plan.sales.weight[test].sum()
        except GLRError:
            # What fits on all the sales may not on an eighth of them.
            continue
        held_out = defined(sums[1] / plan.sales.weight[plan.tested].sum())
        points.append(
            CurvePoint(n_rows=_size(plan, trains), train_mse=defined(sums[0]), held_out_mse=held_out, projected=False)
        )
    return points


def projected_curve(candidate: Candidate, plan: Plan) -> list[CurvePoint]:
    """For a map with no refits to spare: the power of the sales' number that has the slope which variance implies."""
    *sizes, full = [_size(plan, trains) for trains in _steps(plan)]
    # A slope says little of what happens far away.
    sizes = [size for size in sizes if size > 0.4 * full]
    error = candidate["held_out_mse"] or 0.0
    power = _variance_share(candidate)
    return [
        *(
            CurvePoint(n_rows=size, train_mse=None, held_out_mse=error * (full / size) ** power, projected=True)
            for size in sizes
        ),
        CurvePoint(n_rows=full, train_mse=candidate["train_mse"], held_out_mse=error, projected=False),
    ]


def more_sales(candidate: Candidate) -> str:
    """Twice the sales halve the variance, and leave bias and noise as they are."""
    gain = _variance_share(candidate) / 2
    if gain < _WORTHWHILE_GAIN:
        return "More sales would barely help this map: nearly all its error is bias and noise, not variance."
    return f"More sales would help: twice as many should cut this map's mean squared error by about {gain:.0%}."


def _variance_share(candidate: Candidate) -> float:
    return (candidate["variance"] or 0.0) / (candidate["held_out_mse"] or 1.0)


def _steps(plan: Plan) -> list[list[Cells]]:
    """For each point, from the smallest, the cells that each fold trains on."""
    steps = [[fold.train[: round(share * len(fold.train))] for fold in plan.folds] for share in _SHARES]
    by_size = {_size(plan, trains): trains for trains in steps if min(map(plan.units, trains)) >= _FEWEST_SALES}
    return list(by_size.values())


def _size(plan: Plan, trains: list[Cells]) -> int:
    return round(sum(len(plan.rows(cells)) for cells in trains) / len(trains))
