"""Least squares for every degree of a polynomial at once.

A lower degree's columns are a prefix of a higher one's. With the highest degree's R from QR, the solution for the
first k columns is R⁻¹[:, :k] · (Qᵀy)[:k], so one running sum gives them all. Wherever that might differ from
what `solve` gives (a penalty, no intercept, columns that depend on each other), `solve` is called instead.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from ..frozen import Floats, Integers, Mask
from ..terms import Polynomial
from .design import Design
from .factorisation import RANK_TOLERANCE, triangle
from .least_squares import solve
from .summary import Summary, without_blanks
from .weights import Weights


class AllDegrees:
    """The members of `design` with these `degrees`. A map that is no polynomial has itself as its one member."""

    def __init__(self, design: Design, degrees: list[int], whole: Summary) -> None:
        self.design = design
        self.members = [_lowered(design, degree) for degree in degrees]
        expansion = design.terms[0].width if design.terms else 0
        self._widths = np.array([member.terms[0].width if member.terms else 0 for member in self.members])
        self.columns = [np.r_[:width, expansion : design.width + 1] for width in self._widths]
        shared = np.arange(expansion, design.numeric_width)
        self._needed = _independent(without_blanks(design, whole), np.r_[shared, :expansion])
        # How many of the needed numeric columns each member has.
        self._lengths = ((self._needed >= expansion) | (self._needed < self._widths[:, None])).sum(axis=1)

    def fit(self, summary: Summary, ridges: list[float]) -> Weights:
        summary = without_blanks(self.design, summary)
        dense, solved = np.zeros((len(self.members), self.design.width)), np.zeros(len(self.members), dtype=bool)
        if self.design.intercept and not any(ridges):
            order, weights, solved = self._all_at_once(summary)
            dense[np.ix_(solved, order)] = weights
        intercepts = summary.means[-1] - dense @ summary.means[:-1]
        for index in np.flatnonzero(~solved):
            columns = self.columns[index]
            solution = solve(self.members[index], summary.of_columns(columns), ridges[index])
            dense[index, columns[:-1]], intercepts[index] = solution.dense, solution.intercepts
        return Weights.of(self.design, summary, dense, intercepts)

    def _all_at_once(self, summary: Summary) -> tuple[Integers, Floats, Mask]:
        """Some columns, the weights on them of the members that this solves, and which members those are."""
        # One level of each category is implied by the others, and a level with no rows has no weight.
        levels = [span.start + np.flatnonzero(summary.centre[span])[1:] for span in self.design.indicators.values()]
        order = np.concatenate([*levels, self._needed])
        lengths = self._lengths + len(order) - len(self._needed)
        sizes = summary.sizes[order] * np.sqrt(summary.total)
        reduced = triangle(np.asfortranarray(summary.root[:, np.append(order, -1)] / np.append(sizes, 1.0)))
        pivots = np.abs(reduced.diagonal()[: len(order)])
        count = int(np.argmin(np.append(pivots > RANK_TOLERANCE, False)))
        inverse = lapack.dtrtri(reduced[:count, :count])[0] if count else np.empty((0, 0))
        # As in `solve`: the Frobenius norm of the inverse bounds the smallest singular value from below.
        sound = np.count_nonzero(np.square(inverse * RANK_TOLERANCE).sum(axis=0).cumsum() < 1)
        solved = (lengths > 0) & (lengths <= sound)
        running = (inverse * reduced[:count, -1]).cumsum(axis=1)
        return order[:count], running[:, lengths[solved] - 1].T / sizes[:count], solved


def _lowered(design: Design, degree: int) -> Design:
    if design.terms and isinstance(top := design.terms[0], Polynomial):
        return replace(design, terms=(top.lowered(degree), *design.terms[1:]))
    return design


def _independent(whole: Summary, columns: Integers) -> Integers:
    """Those of `columns` that the earlier ones and a constant do not make up, over the whole table.

    The rest, such as the square of a yes/no number, can change no estimate of any row in it.
    """
    between = (whole.means - whole.centre[:, None]) * np.sqrt(whole.counts)
    spread = np.hstack([whole.root.T, between])[columns] / (whole.sizes[columns, None] * np.sqrt(whole.total))
    vectors = triangle(spread.T).T if len(columns) else spread
    kept: list[int] = []
    for column, vector in zip(columns.tolist(), vectors, strict=True):
        basis = vectors[: len(kept)]
        # Gram–Schmidt needs a second round to be orthogonal to rounding.
        for _ in range(2):
            vector = vector - (basis @ vector) @ basis
        if (length := np.linalg.norm(vector)) > RANK_TOLERANCE / 10:
            vectors[len(kept)] = vector / length
            kept.append(column)
    return np.array(kept, dtype=np.intp)
