"""Many fits of one design as matrices, so that they all predict in one product."""

from dataclasses import dataclass

import numpy as np

from ..data.sales import Sales
from ..frozen import Floats
from ..terms import AnyTerm, Categories
from ..terms.predictor import Predictor
from .design import Design
from .summary import Summary, level_shares


@dataclass(frozen=True)
class Weights:
    """A row for each fit. Each category's effects average zero, which is also what a blank or unseen level gets."""

    design: Design
    intercept: Floats  # (fits,)
    dense: Floats  # (fits, width)
    by_group: Floats  # (fits, all the groups there could be)

    @classmethod
    def of(cls, design: Design, summary: Summary, dense: Floats, intercepts: Floats) -> "Weights":
        """From b and the intercepts of `summary.groups`."""
        by_group, dense, intercept = design.every_group(summary.groups, intercepts), dense.copy(), np.zeros(len(dense))
        for slot, shares in level_shares(design, summary).items():
            effects = design.by_level(slot, by_group, dense)
            average = effects @ shares
            effects[:] = np.where(shares > 0, effects - average[:, None], 0.0)
            intercept += average
        return cls(design, intercept * design.intercept, dense, by_group)

    @classmethod
    def join(cls, parts: list["Weights"]) -> "Weights":
        arrays = zip(*((part.intercept, part.dense, part.by_group) for part in parts), strict=True)
        return cls(parts[0].design, *map(np.concatenate, arrays))

    def __call__(self, sales: Sales) -> Floats:
        """Shape (fits, n), on the fitted scale."""
        fitted = self.dense @ self.design.block(sales)[:-1] + self.intercept[:, None]
        if self.design.group_slot is not None:
            fitted += self.by_group.take(self.design.groups(sales.inputs), axis=1)
        return fitted

    def squared_error(self, summary: Summary) -> Floats:
        """Each fit's Σ weight · residual² over the rows that `summary` stands for, with no need of the rows."""
        within = summary.root[:, -1] - self.dense @ summary.root[:, :-1].T
        fitted = self.intercept[:, None] + self.dense @ summary.means[:-1] + self.by_group[:, summary.groups]
        return np.square(within).sum(axis=1) + np.square(summary.means[-1] - fitted) @ summary.counts

    def in_order(self) -> Floats:
        """As a model lists them: the intercept, the numeric terms' weights, then each category's."""
        design = self.design
        effects = (design.by_level(slot, self.by_group, self.dense) for slot in range(len(design.schema.categorical)))
        parts = [self.intercept[:, None], self.dense[:, : design.numeric_width], *(each[:, :-1] for each in effects)]
        return np.hstack(parts)

    def predictor(self, summary: Summary) -> Predictor:
        """Of the first fit, which was made from `summary`."""
        terms: list[AnyTerm] = list(self.design.terms)
        if slots := range(len(self.design.schema.categorical)):
            shares = level_shares(self.design, summary)
            terms.append(Categories(slots=slots, shares=[shares[slot][:-1] for slot in slots]))
        intercept, *weights, _ = np.split(self.in_order()[0], np.cumsum([1, *(term.width for term in terms)]))
        return Predictor(terms=terms, weights=weights, intercept=intercept[0])
