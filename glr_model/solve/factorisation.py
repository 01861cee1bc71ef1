"""Least squares on plain matrices, by the cheapest factorisation that leaves the rank in no doubt."""

import numpy as np
from scipy.linalg import lapack, qr, qr_multiply

from ..frozen import Floats

# A combination of unit-sized columns that is smaller than this is rounding, not information.
RANK_TOLERANCE = 1e-12


def triangle(matrix: Floats) -> Floats:
    """R of the QR decomposition, so RᵀR = matrixᵀmatrix. Overwrites `matrix`."""
    if not (size := min(matrix.shape)):
        return matrix[:0]
    packed, columns = lapack.dgeqrt(min(size, 32), matrix, overwrite_a=True)[0], np.arange(matrix.shape[1])
    return np.where(columns[:size, None] <= columns, packed[:size], 0.0)


def orthonormal(rows: Floats) -> Floats:
    """Columns that span the same as `rows`."""
    return qr(rows.T, mode="economic", check_finite=False)[0]


def least_squares(stacked: Floats, tolerance: float) -> tuple[Floats, Floats, Floats | None]:
    """For [A | y]: a b that minimises ‖Ab − y‖, and F with FFᵀ a generalised inverse of AᵀA.

    If A's columns depend on each other, also independent rows that span the same as A's.
    """
    width = stacked.shape[1] - 1
    if width == 0:
        return np.empty(0), np.empty((0, 0)), None
    reduced = triangle(np.asfortranarray(stacked))
    matrix, target = reduced[:width, :width], reduced[:width, width]
    if len(matrix) == width and (inverse := _sound_inverse(matrix, tolerance)) is not None:
        return lapack.dtrtrs(matrix, target)[0], inverse, None
    dense, factor, rows = _by_pivoting(matrix, target, tolerance) or _by_singular_values(matrix, target, tolerance)
    return dense, factor, rows if len(rows) < width else None


def _sound_inverse(upper: Floats, tolerance: float) -> Floats | None:
    """Of a triangle, if its singular values surely all exceed `tolerance`: the inverse's norm bounds them."""
    if not upper.size or np.abs(upper.diagonal()).min() <= tolerance:
        return None
    inverse = lapack.dtrtri(upper)[0]
    return inverse if np.abs(inverse).max() * tolerance < 1 and np.linalg.norm(inverse) * tolerance < 1 else None


def _by_pivoting(matrix: Floats, target: Floats, tolerance: float) -> tuple[Floats, Floats, Floats] | None:
    """Several times quicker than the SVD, where some columns plainly make up the rest. None if the rank is in doubt."""
    if not len(matrix):
        return None
    rotated, upper, order = qr_multiply(matrix, target, pivoting=True)
    rank, width = np.count_nonzero(np.abs(upper.diagonal()) > tolerance), len(order)
    inverse = _sound_inverse(upper[:rank, :rank], tolerance)
    if inverse is None or np.linalg.norm(upper[rank:, rank:]) > tolerance / 10:
        return None
    dense, factor = np.zeros(width), np.zeros((width, rank))
    dense[order[:rank]], factor[order[:rank]] = lapack.dtrtrs(upper[:rank, :rank], rotated[:rank])[0], inverse
    return dense, factor, upper[:rank, np.argsort(order)]


def _by_singular_values(matrix: Floats, target: Floats, tolerance: float) -> tuple[Floats, Floats, Floats]:
    left, singular, right = np.linalg.svd(matrix, full_matrices=False)
    kept = singular > tolerance
    factor = right[kept].T / singular[kept]
    # Not `right` itself, whose rounding would swamp the entries of a column that hardly varies.
    return factor @ (target @ left[:, kept]), factor, left[:, kept].T @ matrix
