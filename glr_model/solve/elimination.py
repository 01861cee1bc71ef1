"""The intercept μ and the eliminated levels' effects u, which follow from the dense weights b.

They are fitted to each column's group means, the target's included. Being linear, their fit to y − xᵀb is then the
combination (−b, 1) of those fits, and what the fits leave over is a problem in b alone.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from ..frozen import Floats
from .design import Design
from .summary import Summary


class Elimination(ABC):
    anchors: Floats  # (q + 1, g) each column's fit at each group
    equations: Floats  # (any, q + 1): the objective's part between groups is ‖equations · (−b, 1)‖²
    # Closer than this to 1, a leverage cannot be told from 1.
    least_slack: float

    @abstractmethod
    def effects(self, combinations: Floats) -> Floats:
        """u and then μ, for each row (−b, 1)."""

    @property
    @abstractmethod
    def penalty(self) -> Floats:
        """Shape (any, q + 1): the penalty on u, over λ, is ‖penalty · (−b, 1)‖²."""

    @property
    @abstractmethod
    def leverage(self) -> Floats:
        """Shape (g,): given b, the variance of each group's fit, over σ²."""

    @property
    @abstractmethod
    def variances(self) -> Floats:
        """Given b, those of `effects` once they are centred, over σ². NaN where the data leave one free."""


class OneCategory(Elimination):
    """The groups are its levels, so all has a closed form. With no category, the one group's effect is μ."""

    least_slack = 1e-7

    def __init__(self, design: Design, summary: Summary, ridge: float) -> None:
        self._summary, self._size = summary, design.n_effects
        counts = summary.counts
        self._shares = counts / counts.sum()
        self._penalties = counts / summary.total * (1 - self._shares)
        # A group's fit has an error of its own, with this variance, and one that all share through μ.
        self._own, self._shared = 1 / (counts + ridge * self._penalties), np.zeros(len(counts))
        self.anchors, self.equations = summary.means, np.empty((0, len(summary.means)))
        # The penalty pulls each group's intercept this share of the way towards the common one.
        pull = ridge * self._penalties * self._own
        if (pulled := counts * pull).sum() > 0:
            between = self._centred(pulled)
            self.anchors, self.equations = summary.means - between * pull, (between * np.sqrt(pulled)).T
            self._shared = pull / np.sqrt(pulled.sum())

    def effects(self, combinations: Floats) -> Floats:
        effects = np.zeros((len(combinations), self._size))
        effects[:, self._summary.groups] = combinations @ self.anchors
        return effects

    @property
    def penalty(self) -> Floats:
        return (self._centred(self._penalties) * np.sqrt(self._penalties)).T

    @cached_property
    def leverage(self) -> Floats:
        return self._own + np.square(self._shared)

    @property
    def variances(self) -> Floats:
        shares, own, shared, variances = self._shares, self._own, self._shared, np.zeros(self._size)
        centred = (1 - 2 * shares) * own + np.square(shares) @ own + np.square(shared - shares @ shared)
        variances[self._summary.groups], variances[-1] = np.maximum(centred, 0), 1 / self._summary.total
        return variances

    def _centred(self, weights: Floats) -> Floats:
        return self._summary.means - (self._summary.means @ weights / (weights.sum() or 1.0))[:, None]
