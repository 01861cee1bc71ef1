"""Many fits of one design as a matrix, so that they all predict in one product."""

from dataclasses import dataclass

import numpy as np

from ..data.sales import Sales
from ..frozen import Floats, Integers
from ..terms import AnyTerm, Categories
from ..terms.predictor import Predictor
from .design import Design
from .summary import Summary, level_shares


@dataclass(frozen=True)
class Weights:
    """Each category's effects average zero, which is also what a blank or unseen level gets."""

    design: Design
    values: Floats  # (fits, weights): b, the eliminated levels' effects, and the intercept

    @classmethod
    def of(cls, design: Design, summary: Summary, dense: Floats, effects: Floats) -> "Weights":
        """From b, and what `Elimination.effects` makes of it."""
        values = np.hstack([dense, effects])
        for slot, shares in level_shares(design, summary).items():
            levels = values[:, design.spans[slot]]
            average = levels @ shares
            levels[:] = np.where(shares > 0, levels - average[:, None], 0.0)
            values[:, -1] += average
        values[:, -1] *= design.intercept
        return cls(design, values)

    def __call__(self, sales: Sales) -> Floats:
        """Shape (fits, n), on the fitted scale."""
        return self._fitted(self.design.block(sales), self.design.levels(sales.inputs))

    def squared_error(self, summary: Summary) -> Floats:
        """Each fit's Σ weight · residual² over the rows that `summary` stands for, with no need of the rows."""
        within = summary.root[:, -1] - self.values[:, : self.design.width] @ summary.root[:, :-1].T
        between = summary.means[-1] - self._fitted(summary.means, self.design.levels_of(summary.groups))
        return np.square(within).sum(axis=1) + np.square(between) @ summary.counts

    def in_order(self) -> Floats:
        """As a model lists them: the intercept, the numeric terms' weights, then each category's."""
        levels = (self.values[:, span][:, :-1] for _, span in sorted(self.design.spans.items()))
        return np.hstack([self.values[:, -1:], self.values[:, : self.design.numeric_width], *levels])

    def predictor(self, summary: Summary) -> Predictor:
        """Of the first fit, which was made from `summary`."""
        terms: list[AnyTerm] = list(self.design.terms)
        if shares := level_shares(self.design, summary):
            terms.append(Categories(slots=sorted(shares), shares=[shares[slot][:-1] for slot in sorted(shares)]))
        return Predictor.of(terms, self.in_order()[0])

    def _fitted(self, block: Floats, levels: Integers) -> Floats:
        fitted = self.values[:, : self.design.width] @ block[:-1] + self.values[:, -1:]
        for slot, level in zip(self.design.eliminated, levels, strict=True):
            fitted += self.values[:, self.design.spans[slot]].take(level, axis=1)
        return fitted
