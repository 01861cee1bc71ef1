"""Many fits of one design, as matrices, so that they all predict in one product."""

from dataclasses import dataclass

import numpy as np

from ..data.sales import Sales
from ..frozen import Floats
from ..solve.design import Design
from ..solve.summary import Summary


@dataclass(frozen=True)
class Stack:
    """Each row predicts as `Solution.predictor` would, in the columns of `Design.block`."""

    design: Design
    dense: Floats  # (fits, width)
    intercepts: Floats  # (fits, all the groups there could be)

    @classmethod
    def of(cls, design: Design, summary: Summary, dense: Floats, intercepts: Floats) -> "Stack":
        """From solutions on `summary`. A level that it lacks, or a blank, gets the average effect."""
        if design.group_slot is None:
            return cls(design, dense, intercepts * design.intercept)
        levels = len(design.schema.categorical[design.group_slot].levels) + 1
        by_group, counts = np.zeros((len(dense), levels)), np.zeros(levels)
        by_group[:, summary.groups], counts[summary.groups] = intercepts, summary.counts
        dense, by_column = dense.copy(), summary.means @ summary.counts
        constant = _fill_in(by_group, counts)
        for span in design.indicators.values():
            constant = constant + _fill_in(dense[:, span], by_column[span])
        return cls(design, dense, by_group if design.intercept else by_group - constant)

    @classmethod
    def join(cls, stacks: list["Stack"]) -> "Stack":
        dense, intercepts = zip(*((stack.dense, stack.intercepts) for stack in stacks), strict=True)
        return cls(stacks[0].design, np.vstack(dense), np.vstack(intercepts))

    def __call__(self, sales: Sales) -> Floats:
        """Shape (fits, n), on the fitted scale."""
        fitted = self.dense @ self.design.block(sales)[:-1]
        if self.design.group_slot is None:
            return fitted + self.intercepts
        return fitted + self.intercepts.take(self.design.groups(sales.inputs), axis=1)

    def squared_error(self, summary: Summary) -> Floats:
        """Each fit's Σ weight · residual² over the rows that `summary` stands for, with no need of the rows."""
        within = summary.root[:, -1] - self.dense @ summary.root[:, :-1].T
        between = summary.means[-1] - self.dense @ summary.means[:-1] - self.intercepts[:, summary.groups]
        return np.square(within).sum(axis=1) + np.square(between) @ summary.counts


def _fill_in(effects: Floats, counts: Floats) -> Floats:
    """Gives the average effect to the levels with no rows and to the spare, last one; and returns it."""
    seen = np.append(counts[:-1] > 0, False)
    average = effects[:, seen] @ (counts[seen] / counts[seen].sum()) if seen.any() else effects[:, -1].copy()
    effects[:, ~seen] = average[:, None]
    return average[:, None]
