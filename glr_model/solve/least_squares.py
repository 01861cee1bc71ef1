"""The weights that minimise the squared error.

With a group's intercept written μ + u, and b the weights of the dense columns x, the objective is

    Σ weight · (y − μ − u[group] − xᵀb)²  +  λ · (Σ var(xⱼ) · bⱼ²  +  Σ var(1[group = k]) · uₖ²)

Given b, the best μ and u have closed forms. That leaves a problem in b alone, whose size depends on neither the
rows nor the groups. Where it has many solutions, the one with the least penalty is taken.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, qr_multiply

from ..frozen import Floats, Mask
from ..terms import AnyTerm, Categories
from ..terms.predictor import Predictor
from .design import Design
from .summary import Summary, triangle, without_blanks

# A combination of unit-sized columns that is smaller than this is rounding, not information.
RANK_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Solution:
    """Arrays over groups follow `summary.groups`."""

    design: Design
    summary: Summary
    dense: Floats  # (q,) b
    intercepts: Floats  # (g,) μ + u
    sizes: Floats  # (q,) each dense column's root mean square
    factor: Floats  # (q, rank): the covariance of b is σ² · factor · factorᵀ
    null: Floats  # (q, q − rank): the directions in which the data leave b free
    # A group's intercept is anchors[-1] − bᵀanchors[:-1], plus errors that are independent of b: one of its
    # own, with variance σ² · own_variance, and one shared through μ, which is σ · shared_error · N(0, 1).
    anchors: Floats  # (q + 1, g)
    own_variance: Floats  # (g,)
    shared_error: Floats  # (g,)

    def shares(self, slot: int) -> Floats:
        """The share of the rows at each real level of a category."""
        counts = self.summary.counts
        counts = self.by_level(slot, counts, self.summary.means @ counts)[:-1]
        return counts / (counts.sum() or 1.0)

    def by_level(self, slot: int, by_group: Floats, by_column: Floats) -> Floats:
        """A category's entries, the spare level's included, from wherever the solver keeps them."""
        if slot != self.design.group_slot:
            return by_column[self.design.indicators[slot]]
        entries = np.zeros((len(self.design.schema.categorical[slot].levels) + 1, *by_group.shape[1:]))
        entries[self.summary.groups] = by_group
        return entries

    def predictor(self) -> Predictor:
        """The same function, as one intercept and categories whose effects average zero."""
        design = self.design
        terms: list[AnyTerm] = list(design.terms)
        stops = np.cumsum([term.width for term in design.terms])
        weights = [self.dense[stop - term.width : stop] for term, stop in zip(terms, stops, strict=True)]
        if design.group_slot is None:
            return Predictor(terms=terms, weights=weights, intercept=self.intercepts[0] * design.intercept)
        slots = range(len(design.schema.categorical))
        shares, effects, intercept = [self.shares(slot) for slot in slots], [], 0.0
        for slot, share in zip(slots, shares, strict=True):
            by_level = self.by_level(slot, self.intercepts, self.dense)
            average = float(share @ by_level[:-1] if share.any() else by_level[-1])
            effects.append(np.where(share > 0, by_level[:-1] - average, 0.0))
            intercept += average
        terms.append(Categories(slots=slots, shares=shares))
        weights.append(np.concatenate(effects))
        return Predictor(terms=terms, weights=weights, intercept=intercept * design.intercept)


def solve(design: Design, summary: Summary, ridge: float = 0.0) -> Solution:
    summary = without_blanks(design, summary)
    counts, means, total = summary.counts, summary.means, summary.total
    shares = counts / counts.sum()
    centre = means @ shares
    variances = (np.square(summary.root).sum(axis=0) + np.square(means - centre[:, None]) @ counts) / total
    sizes = np.sqrt(variances + np.square(centre))[:-1]
    empty = sizes == 0
    sizes[empty] = 1
    deviations = np.sqrt(variances[:-1])
    deviations = np.where(deviations > RANK_TOLERANCE * sizes, deviations, sizes)
    group_variances = counts / total * (1 - shares)

    # The penalty pulls each group's intercept this share of the way towards the common one.
    stiffness = ridge * group_variances
    pull = stiffness / (counts + stiffness)
    pulled = counts * pull
    anchors, shared_error = means, np.zeros(len(counts))
    equations = [summary.root, _conventions(design, deviations, empty) * np.sqrt(total)]
    if pulled.sum() > 0:
        between = means - (means @ pulled / pulled.sum())[:, None]
        equations.append((between * np.sqrt(pulled)).T)
        anchors, shared_error = means - between * pull, pull / np.sqrt(pulled.sum())
    if ridge:
        equations.append(np.eye(design.width, design.width + 1) * (np.sqrt(ridge) * deviations)[:, None])
    if not design.intercept:
        equations.append(np.sqrt(total) * level_of(design, summary)[None])

    stacked = np.vstack(equations) / np.append(sizes, 1.0)
    dense, factor, null = _least_squares(stacked, RANK_TOLERANCE * np.sqrt(total))
    dense, factor, null = dense / sizes, factor / sizes[:, None], null / sizes[:, None]
    if null.size:
        dense = _least_penalty(dense, null, deviations, means, group_variances)
    intercepts = anchors[-1] - dense @ anchors[:-1]
    return Solution(
        design,
        summary,
        dense,
        intercepts,
        sizes,
        factor,
        null,
        anchors,
        1 / (counts + stiffness),
        shared_error,
    )


def level_of(design: Design, summary: Summary) -> Floats:
    """The mean row, which a model with no intercept must fit too. Categories average zero, so cannot help."""
    centre = summary.means @ summary.counts / summary.counts.sum()
    centre[design.numeric_width : -1] = 0
    return centre


def _conventions(design: Design, deviations: Floats, empty: Mask) -> Floats:
    """Equations that settle what no data could: an empty level's weight, and a shift of a whole category.

    The least penalty satisfies them anyway. Stating them gives the usual case full rank, which is quicker.
    """
    unused = np.flatnonzero(empty[design.numeric_width :]) + design.numeric_width
    rows = np.zeros((len(design.indicators) + len(unused), design.width + 1))
    for row, span in zip(rows, design.indicators.values(), strict=False):
        row[span] = np.square(deviations[span]) * ~empty[span]
    rows[np.arange(len(design.indicators), len(rows)), unused] = 1
    return rows


def _least_squares(stacked: Floats, tolerance: float) -> tuple[Floats, Floats, Floats]:
    """For [A | y]: a b that minimises ‖Ab − y‖, F with FFᵀ a generalised inverse of AᵀA, and A's null space."""
    width = stacked.shape[1] - 1
    if width == 0:
        return np.empty(0), np.empty((0, 0)), np.empty((0, 0))
    reduced = triangle(np.asfortranarray(stacked))
    matrix, target = reduced[:width, :width], reduced[:width, width]
    if len(matrix) == width and (inverse := _sound_inverse(matrix, tolerance)) is not None:
        return lapack.dtrtrs(matrix, target)[0], inverse, np.empty((width, 0))
    return _by_pivoting(matrix, target, tolerance) or _by_singular_values(matrix, target, tolerance)


def _sound_inverse(upper: Floats, tolerance: float) -> Floats | None:
    """Of a triangle, if its singular values surely all exceed `tolerance`: the inverse's norm bounds them."""
    if not upper.size or np.abs(upper.diagonal()).min() <= tolerance:
        return None
    inverse = lapack.dtrtri(upper)[0]
    return inverse if np.abs(inverse).max() * tolerance < 1 and np.linalg.norm(inverse) * tolerance < 1 else None


def _by_pivoting(matrix: Floats, target: Floats, tolerance: float) -> tuple[Floats, Floats, Floats] | None:
    """Several times quicker than the SVD, where some columns plainly make up the rest. None if the rank is in doubt."""
    rotated, upper, order = qr_multiply(matrix, target, pivoting=True)
    rank, width = np.count_nonzero(np.abs(upper.diagonal()) > tolerance), len(order)
    inverse = _sound_inverse(upper[:rank, :rank], tolerance)
    if inverse is None or np.linalg.norm(upper[rank:, rank:]) > tolerance / 10:
        return None
    solved = lapack.dtrtrs(upper[:rank, :rank], np.column_stack([rotated[:rank], upper[:rank, rank:]]))[0]
    dense, factor, null = np.zeros(width), np.zeros((width, rank)), np.zeros((width, width - rank))
    dense[order[:rank]], factor[order[:rank]], null[order[:rank]] = solved[:, 0], inverse, -solved[:, 1:]
    null[order[rank:], np.arange(width - rank)] = 1
    return dense, factor, null


def _by_singular_values(matrix: Floats, target: Floats, tolerance: float) -> tuple[Floats, Floats, Floats]:
    left, singular, right = np.linalg.svd(matrix)
    rank = int((singular > tolerance).sum())
    factor = right[:rank].T / singular[:rank]
    return factor @ (target @ left[:, :rank]), factor, right[rank:].T


def _least_penalty(dense: Floats, null: Floats, deviations: Floats, means: Floats, group_variances: Floats) -> Floats:
    """Move b, within the directions that change no fitted value, to where the penalty is least."""
    penalty = np.hstack([null, dense[:, None]]) * deviations[:, None]
    if group_variances.sum() > 0:
        between = means - (means @ group_variances / group_variances.sum())[:, None]
        effects = np.vstack([-null.T @ between[:-1], between[-1] - dense @ between[:-1]])
        penalty = np.vstack([penalty, (effects * np.sqrt(group_variances)).T])
    return dense - null @ np.linalg.lstsq(penalty[:, :-1], penalty[:, -1], rcond=1e-15)[0]
