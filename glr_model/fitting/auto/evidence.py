"""Penalised least squares, with every penalty chosen by marginal likelihood (MacKay's updates).

The weights minimise Σ weight · (y − h(x)ᵀw)² + Σ ‖u‖² / strength, the second sum being over the design's shapes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack

from ...frozen import Floats, Integers
from ...terms.predictor import Predictor
from .design import Design, Gram

# In degrees of freedom: how far a shape's strength leans on its family's, and the family's on the first guess.
_FAMILY_SAY = 10.0
_GUESS_SAY = 1.5
# Per sale. It keeps dependent columns solvable, and is too small to show in a fit without noise.
_LEAST_PENALTY = 1e-11
# With more weights than sales the penalty alone settles some of them, and rounding must not have a say.
_LEAST_PENALTY_OF_FEW = 1e-7


@dataclass(frozen=True)
class Tuning:
    strengths: Floats  # per shape
    freedom: float  # the effective number of weights


def solve(design: Design, gram: Gram, strengths: Floats) -> Predictor:
    return design.predictor(_solve(design.in_shapes(gram), _penalties(design, gram, strengths))[0])


def tune(design: Design, gram: Gram, rounds: int, ridge: float | None, known: Floats | None = None) -> Tuning:
    """Starts from the `known` strengths of the first shapes. A given `ridge` is every shape's penalty."""
    guesses = np.array([shape.strength for shape in design.shapes])
    free = np.isfinite(guesses)
    strengths = guesses.copy()
    if known is not None:
        strengths[: len(known)] = known
    if ridge is not None:
        strengths[free], rounds = 1 / max(ridge, 1e-300), 1
    if not free.any():
        return Tuning(strengths, len(strengths))
    products = design.in_shapes(gram)
    families = np.unique([shape.family for shape in design.shapes], return_inverse=True)[1][free]
    owners = np.repeat(np.arange(len(guesses)), [shape.basis.shape[1] for shape in design.shapes])
    # Where noise and signal cannot be told apart, as in two rows and a line, this tips the balance to signal.
    count = gram.count + 0.5 * (len(owners) <= gram.count + 1.5)
    for _ in range(rounds):
        penalties = _penalties(design, gram, strengths)
        coefficients, factor = _solve(products, penalties)
        variances = np.square(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]).sum(axis=0)
        freedoms = np.maximum(np.bincount(owners, 1 - penalties * variances), 1e-9)
        if ridge is not None:
            break
        misfit = np.append(coefficients, -1.0)
        squares = max(misfit @ products @ misfit, 1e-13 * products[-1, -1], 1e-300)
        noise = squares / max(count - freedoms.sum(), 0.1)
        sizes = np.bincount(owners, np.square(coefficients)) / noise
        strengths[free] = _pooled(sizes[free], freedoms[free], families, guesses[free])
    return Tuning(strengths, freedoms.sum())


def _pooled(sizes: Floats, freedoms: Floats, families: Integers, guesses: Floats) -> Floats:
    """MacKay's size / freedom, drawn towards the family's: left alone, it overfits a few rows of many columns."""
    family_sizes, family_freedoms = (np.bincount(families, values)[families] for values in (sizes, freedoms))
    typical = (family_sizes + _GUESS_SAY * guesses) / (family_freedoms + _GUESS_SAY)
    say = _FAMILY_SAY * np.minimum(family_freedoms / np.bincount(families)[families], 1.0)
    return (sizes + say * typical) / (freedoms + say)


def _penalties(design: Design, gram: Gram, strengths: Floats) -> Floats:
    # Rounding in the sums is magnified by the square of a shape's basis.
    magnified = np.array([max(np.abs(shape.basis).max() ** 2, 1.0) for shape in design.shapes])
    widths = [shape.basis.shape[1] for shape in design.shapes]
    least = np.maximum(_LEAST_PENALTY * magnified, _LEAST_PENALTY_OF_FEW * (sum(widths) > gram.count + 0.5))
    floored = np.maximum(1 / strengths, least * gram.products[0, 0])
    return np.repeat(np.where(np.isinf(strengths), 0.0, floored), widths)


def _solve(products: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """The coefficients, and the Cholesky factor of their penalised Gram matrix."""
    system = np.array(products[:-1, :-1], order="F")
    system[np.diag_indices_from(system)] += penalties
    factor = cholesky(system, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve((factor, True), products[:-1, -1], check_finite=False), factor
