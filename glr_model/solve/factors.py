"""Weights for each of many groups, which share no sale and so need no common matrix.

A sale in group g and period t gains shapes[t] · u[g], and the objective is Σ weight · residual² + λ · Σ ‖u[g]‖².
With one period and the shape 1, u is a shrunken mean. λ is the one of greatest marginal likelihood.
"""

from dataclasses import dataclass, field

import numpy as np

from ..frozen import Floats, Integers

_PENALTIES = np.logspace(-4, 5, 37)
# In twice the log likelihood: what the groups must gain to be believed in at all.
_EVIDENCE = 2.0


@dataclass(frozen=True)
class Factor:
    groups: Integers  # (n,) each sale's, or −1
    count: int
    periods: Integers | int = 0  # (n,)
    shapes: Floats = field(default_factory=lambda: np.ones((1, 1)))  # (periods, shapes)

    def fit(self, residuals: Floats, weight: Floats, most_penalty: float = np.inf) -> "FactorFit":
        """Short of evidence, the penalty is `most_penalty`."""
        cells, size = self._cells, len(self.shapes)
        totals, sums = (
            np.bincount(cells, values, (self.count + 1) * size).reshape(-1, size)[1:]
            for values in (weight, weight * residuals)
        )
        products = self.shapes[:, :, None] * self.shapes[:, None]
        # Along each group's own axes the problem falls apart into one shrunken mean an axis.
        counts, axes = np.linalg.eigh(np.tensordot(totals, products, 1))
        counts, sums = np.maximum(counts, 0), np.vecmat(sums @ self.shapes, axes)
        squares = weight @ np.square(residuals) + 1e-300
        gains = [
            -len(weight) * np.log(max(1 - np.sum(np.square(sums) / (counts + penalty)) / squares, 1e-12))
            - np.log1p(counts / penalty).sum()
            for penalty in _PENALTIES
        ]
        penalty = min(_PENALTIES[np.argmax(gains)] if max(gains) > _EVIDENCE else np.inf, most_penalty)
        spreads = 1 / (counts + penalty)
        return FactorFit(
            self,
            np.matvec(axes, sums * spreads),
            axes * np.sqrt(spreads)[:, None],
            np.sum(counts * spreads),
            max(gains),
        )

    @property
    def _cells(self) -> Integers:
        return (self.groups + 1) * len(self.shapes) + self.periods


@dataclass(frozen=True)
class FactorFit:
    factor: Factor
    coefficients: Floats  # (groups, shapes)
    roots: Floats  # (groups, shapes, shapes): a group's covariance is the noise's times root · rootᵀ
    freedom: float
    evidence: float  # for there being any effect, in twice the log likelihood

    def effects(self) -> Floats:
        return self._by_sale(self.coefficients @ self.factor.shapes.T)

    def leverages(self) -> Floats:
        """How far each sale moves its own estimate, for each unit of its weight and its target."""
        return self._by_sale(np.square(self.factor.shapes @ self.roots).sum(axis=2))

    def _by_sale(self, table: Floats) -> Floats:
        return np.append(np.zeros(table.shape[1]), table).take(self.factor._cells)
