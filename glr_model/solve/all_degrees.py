"""Least squares for every degree of a polynomial at once.

A lower degree's columns are a prefix of a higher one's. With the highest degree's R from QR, the solution for the
first k columns is R⁻¹[:, :k] · (Qᵀy)[:k], so one running sum gives them all. A column that earlier ones make up frees a
direction for every degree that has it, so one more QR finds each degree's least penalty. Wherever that might differ
from what `solve` gives by more than rounding (a ridge, no intercept, a rank in doubt), `solve` is called instead.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from ..frozen import Floats, Integers
from ..terms import Polynomial
from .design import Design
from .factorisation import RANK_TOLERANCE, triangle
from .least_squares import eliminate, solve
from .summary import Summary, without_blanks
from .weights import Weights

# A unit-sized column that is this close to the earlier ones is tried as their combination.
_SMALL_PIVOT = 1e-10


class AllDegrees:
    """The members of `design` with these rising `degrees`. A map that is no polynomial is its own one member."""

    def __init__(self, design: Design, degrees: list[int]) -> None:
        self.design = design
        self.members = [_lowered(design, degree) for degree in degrees]
        expansion = design.terms[0].width if design.terms else 0
        self.columns = [
            np.r_[: each.width - design.width + expansion, expansion : design.width + 1] for each in self.members
        ]
        # The columns that every member has go first.
        self._order = np.r_[expansion : design.width, :expansion, design.width]
        self._places = np.argsort(self._order)[:-1]
        self._widths = np.array([member.width for member in self.members])

    def fit(self, summary: Summary, ridges: list[float]) -> Floats:
        """Each member's `Weights.values`, in the columns of `design`."""
        design, summary = self.design, without_blanks(self.design, summary)
        together = np.empty((0, design.width + design.n_effects))
        # Far past as many columns as rows, `solve` is the cheaper.
        narrow = 0 < design.width <= 3 * (len(summary.root) + len(summary.groups))
        if design.intercept and narrow and len(self.members) > 1 and not any(ridges):
            together = self._together(summary)
        values = np.zeros((len(self.members), together.shape[1]))
        values[: len(together)] = together
        for index in range(len(together), len(values)):
            columns = self.columns[index]
            solution = solve(self.members[index], summary.of_columns(columns), ridges[index])
            values[index, np.r_[columns[:-1], design.width : values.shape[1]]] = solution.weights.values
        return values

    def _together(self, summary: Summary) -> Floats:
        """For as many of the first members as are in no doubt."""
        design, levels = self.design, eliminate(self.design, summary, 0.0)
        sizes = summary.sizes * summary.total**0.5
        stacked = np.concatenate([summary.root, levels.equations])
        stacked[:, :-1] /= sizes
        solutions, null, freed = _prefixes(stacked[:, self._order], self._widths)
        dense = solutions[:, self._places] / sizes
        if len(null) and len(dense):
            null = null[:, self._places] / sizes
            moves, penalty = np.vstack([null, dense]), levels.penalty
            penalties = np.hstack([moves * summary.deviations, moves @ penalty[:, :-1].T])
            penalties[len(null) :, design.width :] -= penalty[:, -1]
            upper = triangle(penalties.T)[: len(null)]
            usable = freed[:, None] < self._widths[: len(dense)]
            dense -= lapack.dtrtrs(upper[:, : len(null)], upper[:, len(null) :] * usable)[0].T @ null
        dense[:, summary.empty] = 0
        effects = levels.effects(np.column_stack([-dense, np.ones(len(dense))]))
        return Weights.of(design, summary, dense, effects).values


def _lowered(design: Design, degree: int) -> Design:
    if design.terms and isinstance(top := design.terms[0], Polynomial):
        return replace(design, terms=(top.lowered(degree), *design.terms[1:]))
    return design


def _prefixes(stacked: Floats, widths: Integers) -> tuple[Floats, Floats, Integers]:
    """For [A | y], a solution on each of the first `widths` columns, up to the first whose rank is in doubt.

    Also the directions that change no fitted value, each with its last column.
    """
    width = stacked.shape[1] - 1
    upper, order, inverse = _independent_first(stacked)
    kept, freed, rotated = order[: len(inverse)], order[len(inverse) : -1], upper[:, len(inverse) : -1]
    solutions = np.zeros((len(widths), width))
    solutions[:, kept] = (upper[: len(kept), -1] * (kept < widths[:, None])) @ inverse.T
    null = np.zeros((len(freed), width))
    if not len(freed):
        return solutions, null, freed
    is_earlier = np.arange(len(upper))[:, None] < kept.searchsorted(freed)
    null[:, kept], null[np.arange(len(freed)), freed] = -(inverse @ (rotated * is_earlier)[: len(kept)]).T, 1
    left_over = np.linalg.norm(rotated * ~is_earlier, axis=0) / np.linalg.norm(null, axis=1)
    sure = freed[left_over > RANK_TOLERANCE].min(initial=width)
    rising = np.argsort(freed)[: np.count_nonzero(freed < sure)]
    return solutions[widths <= sure], null[rising], freed[rising]


def _independent_first(stacked: Floats) -> tuple[Floats, Integers, Floats]:
    """R of [A | y], with the columns that earlier ones seem to make up moved behind the independent ones.

    Also that order of the columns, and the inverse of the independent ones' triangle.
    """
    # This QR loses a row to each dependent column, so it can only find them. Empty ones need no finding.
    order = np.append(np.argsort(~stacked[:, :-1].any(axis=0), kind="stable"), stacked.shape[1] - 1)
    upper = triangle(stacked[:, order])
    kept = np.flatnonzero(np.abs(upper[:, :-1].diagonal()) > _SMALL_PIVOT)
    while True:
        if (start := np.count_nonzero(kept == np.arange(len(kept)))) < len(kept):
            moved = np.concatenate([kept, np.delete(np.arange(len(order)), kept)])
            upper, order = upper[:, moved], order[moved]
            upper[start:, start:] = triangle(upper[start:, start:])
        inverse = lapack.dtrtri(upper[: len(kept), : len(kept)])[0] if len(kept) else np.empty((0, 0))
        # A large pivot does not rule out a dependence, but a small column of the inverse does.
        unsound = np.flatnonzero(~(np.einsum("ij,ij->j", inverse, inverse) < RANK_TOLERANCE**-2))
        if not len(unsound):
            return upper, order, inverse
        kept = np.delete(np.arange(len(kept)), unsound[0])
