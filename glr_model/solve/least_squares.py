"""The weights that minimise the squared error.

With a group's intercept written μ + u, and b the weights of the dense columns x, the objective is

    Σ weight · (y − μ − u[group] − xᵀb)²  +  λ · (Σ var(xⱼ) · bⱼ²  +  Σ var(1[group = k]) · uₖ²)

Given b, the best μ and u have closed forms. That leaves a problem in b alone, whose size depends on neither the
rows nor the groups. Where it has many solutions, the one with the least penalty is taken. With fewer rows than
columns, that one is a combination of the rows, so no square matrix of the columns is ever formed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..frozen import Floats
from .design import Design
from .factorisation import RANK_TOLERANCE, least_squares, orthonormal
from .summary import Summary, without_blanks
from .weights import Weights


@dataclass(frozen=True)
class Solution:
    """Arrays over groups follow `summary.groups`."""

    design: Design
    summary: Summary
    ridge: float
    dense: Floats  # (q,) b
    factor: Floats  # (q, rank): within `informed`, the covariance of b is σ² · factor · factorᵀ
    informed: Floats | None  # (q, rank): the orthonormal directions of standardised b that the data see, if not all
    # A group's intercept is anchors[-1] − bᵀanchors[:-1], plus errors that are independent of b: one of its
    # own, with variance σ² · own_variance, and one shared through μ, which is σ · shared_error · N(0, 1).
    anchors: Floats  # (q + 1, g)
    own_variance: Floats  # (g,)
    shared_error: Floats  # (g,)

    @cached_property
    def intercepts(self) -> Floats:
        return self.anchors[-1] - self.dense @ self.anchors[:-1]

    @cached_property
    def weights(self) -> Weights:
        return Weights.of(self.design, self.summary, self.dense[None], self.intercepts[None])


def solve(design: Design, summary: Summary, ridge: float = 0.0) -> Solution:
    summary = without_blanks(design, summary)
    counts, means, total = summary.counts, summary.means, summary.total
    group_variances = counts / total * (1 - counts / counts.sum())

    # The penalty pulls each group's intercept this share of the way towards the common one.
    stiffness = ridge * group_variances
    pull = stiffness / (counts + stiffness)
    pulled = counts * pull
    anchors, shared_error = means, np.zeros(len(counts))
    equations = [summary.root, _conventions(design, summary) * np.sqrt(total)]
    if pulled.sum() > 0:
        between = _centred(means, pulled)
        equations.append((between * np.sqrt(pulled)).T)
        anchors, shared_error = means - between * pull, pull / np.sqrt(pulled.sum())
    if not design.intercept:
        equations.append(np.sqrt(total) * level_of(design, summary)[None])

    dense, factor, informed = _penalised(np.vstack(equations), summary, ridge)
    if informed is not None and not ridge:
        effects = (_centred(means, group_variances) * np.sqrt(group_variances)).T
        dense = _least_penalty(dense, informed, summary.deviations, effects)
    return Solution(design, summary, ridge, dense, factor, informed, anchors, 1 / (counts + stiffness), shared_error)


def level_of(design: Design, summary: Summary) -> Floats:
    """The mean row, which a model with no intercept must fit too. Categories average zero, so cannot help."""
    centre = summary.centre.copy()
    centre[design.numeric_width : -1] = 0
    return centre


def _centred(means: Floats, weights: Floats) -> Floats:
    return means - (means @ weights / (weights.sum() or 1.0))[:, None]


def _conventions(design: Design, summary: Summary) -> Floats:
    """Equations that settle what no data could: an empty level's weight, and a shift of a whole category.

    The least penalty satisfies them anyway. Stating them gives the usual case full rank, which is quicker.
    """
    used = summary.centre[:-1] > 0
    unused = np.flatnonzero(~used[design.numeric_width :]) + design.numeric_width
    rows = np.zeros((len(design.indicators) + len(unused), design.width + 1))
    for row, span in zip(rows, design.indicators.values(), strict=False):
        row[span] = np.square(summary.deviations[span]) * used[span]
    rows[np.arange(len(design.indicators), len(rows)), unused] = 1
    return rows


def _penalised(equations: Floats, summary: Summary, ridge: float) -> tuple[Floats, Floats, Floats | None]:
    """For [A | y]: a b that minimises ‖Ab − y‖² + λ · ‖standardised b‖², with `Solution`'s factor and informed."""
    deviations, sizes, count = summary.deviations, summary.sizes, len(equations)
    tolerance = RANK_TOLERANCE * np.sqrt(summary.total)
    if ridge and count < len(sizes):
        informed = orthonormal(equations[:, :-1] / deviations)
        basis = informed / deviations[:, None]
        small = np.column_stack([equations[:, :-1] @ basis, equations[:, -1]])
        dense, factor, _ = least_squares(np.vstack([small, np.sqrt(ridge) * np.eye(count, count + 1)]), tolerance)
        return basis @ dense, basis @ factor, informed
    if ridge:
        equations = np.vstack([equations, np.eye(len(sizes), len(sizes) + 1) * (np.sqrt(ridge) * deviations)[:, None]])
    dense, factor, rows = least_squares(equations / np.append(sizes, 1.0), tolerance)
    return dense / sizes, factor / sizes[:, None], None if rows is None else orthonormal(rows * (sizes / deviations))


def _least_penalty(dense: Floats, informed: Floats, deviations: Floats, effects: Floats) -> Floats:
    """Move b, within the directions that change no fitted value, to where the penalty is least.

    The groups' part of the penalty is ‖effects · (−b, 1)‖².
    """
    standardised = informed @ (dense * deviations @ informed)
    slopes = effects[:, :-1] / deviations
    left, singular, right = np.linalg.svd(slopes - slopes @ informed @ informed.T, full_matrices=False)
    step = (effects[:, -1] - slopes @ standardised) @ left * singular / (1 + np.square(singular)) @ right
    return (standardised + step) / deviations
