"""The weights that minimise the squared error.

With μ the intercept, u the effects of the eliminated levels, and b the weights of the dense columns x, they minimise

    Σ weight · (y − μ − Σ u[level] − xᵀb)²  +  λ · (Σ var(xⱼ) · bⱼ²  +  Σ var(1[level = k]) · uₖ²)

Eliminating μ and u leaves a problem in b alone, whose size depends on neither the rows nor the levels. Where it has
many solutions, the one with the least penalty is taken. With fewer rows than columns, that one is a combination of
the rows, so no square matrix of the columns is ever formed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..frozen import Floats
from .crossed import Crossed
from .design import Design
from .elimination import Elimination, OneCategory
from .factorisation import RANK_TOLERANCE, least_squares, orthonormal
from .summary import Summary, without_blanks
from .weights import Weights


@dataclass(frozen=True)
class Solution:
    design: Design
    summary: Summary
    ridge: float
    levels: Elimination
    dense: Floats  # (q,) b
    factor: Floats  # (q, rank): within `informed`, the covariance of b is σ² · factor · factorᵀ
    informed: Floats | None  # (q, rank): the orthonormal directions of standardised b that the data see, if not all

    @cached_property
    def weights(self) -> Weights:
        effects = self.levels.effects(np.append(-self.dense, 1.0)[None])
        return Weights.of(self.design, self.summary, self.dense[None], effects)


def solve(design: Design, summary: Summary, ridge: float = 0.0) -> Solution:
    summary = without_blanks(design, summary)
    levels, scale = eliminate(design, summary, ridge), np.sqrt(summary.total)
    equations = [summary.root, levels.equations, scale * _conventions(design, summary)]
    if not design.intercept:
        equations.append(scale * level_of(design, summary)[None])
    dense, factor, informed = _penalised(np.vstack(equations), summary, ridge)
    if informed is not None and not ridge:
        dense = _least_penalty(dense, informed, summary.deviations, levels.penalty)
    # Even rounding is too much weight for a column that may be huge elsewhere.
    dense[summary.empty] = 0
    return Solution(design, summary, ridge, levels, dense, factor, informed)


def eliminate(design: Design, summary: Summary, ridge: float) -> Elimination:
    return (OneCategory if design.combinations is None else Crossed)(design, summary, ridge)


def level_of(design: Design, summary: Summary) -> Floats:
    """The mean row, which a model with no intercept must fit too. Categories average zero, so cannot help."""
    centre = summary.centre.copy()
    centre[design.numeric_width : -1] = 0
    return centre


def _conventions(design: Design, summary: Summary) -> Floats:
    """Equations that settle what no data could: an empty level's weight, and a shift of a whole category.

    The least penalty satisfies them anyway. Stating them gives the usual case full rank, which is quicker.
    """
    unused = np.flatnonzero(summary.empty[design.numeric_width :]) + design.numeric_width
    rows = np.zeros((len(design.indicators) + len(unused), design.width + 1))
    for row, span in zip(rows, design.indicators.values(), strict=False):
        row[span] = np.square(summary.deviations[span]) * ~summary.empty[span]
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

    The eliminated levels' part of the penalty is ‖effects · (−b, 1)‖².
    """
    standardised = informed @ (dense * deviations @ informed)
    slopes = effects[:, :-1] / deviations
    left, singular, right = np.linalg.svd(slopes - slopes @ informed @ informed.T, full_matrices=False)
    step = (effects[:, -1] - slopes @ standardised) @ left * singular / (1 + np.square(singular)) @ right
    return (standardised + step) / deviations
