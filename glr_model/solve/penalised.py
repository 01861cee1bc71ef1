"""Penalised least squares, with every penalty chosen by marginal likelihood (MacKay's updates).

The weights minimise Σ weight · (y − h(x)ᵀw)² + Σ ‖u‖² / strength, the second sum being over the terms' shapes.
Tuning solves many times, so this works from the Gram matrix by Cholesky's method, where the exact solver uses QR.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack

from ..frozen import Floats, Integers
from ..parallel import in_order, slices
from ..terms.base import Shape

# In degrees of freedom: how far a shape's strength leans on its family's, and the family's on the first guess.
_FAMILY_SAY = 10.0
_GUESS_SAY = 1.5
# Per sale. It keeps dependent columns solvable, and is too small to show in a fit without noise.
_LEAST_PENALTY = 1e-11
# With more weights than sales the penalty alone settles some of them, and rounding must not have a say.
_LEAST_PENALTY_OF_FEW = 1e-7
_ROWS_AT_ONCE = 2048
_BLOCKS_A_TASK = 2

CONSTANT = Shape("intercept", 0, np.ones((1, 1)), np.inf)


def gram(columns: Callable[[slice], Sequence[Floats]], target: Floats, weight: Floats) -> Floats:
    """Σ weight · v·vᵀ for v = (1, h(x), y). `columns` gives the parts of h(x) for some of the rows."""

    def products(rows: slice) -> Floats:
        block = np.vstack([np.ones(len(target[rows])), *columns(rows), target[rows]])
        block *= np.sqrt(weight[rows])
        return block @ block.T

    blocks = slices(len(target), _ROWS_AT_ONCE)
    return sum(in_order(products, blocks, is_large=len(blocks) > _BLOCKS_A_TASK), np.zeros(()))


@dataclass(frozen=True)
class Prior:
    """The shapes of the constant's weight and then of each term's."""

    shapes: tuple[Shape, ...]
    width: int = 1

    def plus(self, shapes: list[Shape], width: int) -> "Prior":
        """With one more term, whose shapes count from its own first column."""
        moved = (replace(shape, start=self.width + shape.start) for shape in shapes)
        return Prior((*self.shapes, *moved), self.width + width)

    @cached_property
    def owners(self) -> Integers:
        """The shape of each coefficient u."""
        return np.repeat(np.arange(len(self.shapes)), [shape.basis.shape[1] for shape in self.shapes])

    def weights(self, coefficients: Floats) -> Floats:
        """w from u, or a matrix of them."""
        weights = np.zeros((self.width, *coefficients.shape[1:]))
        for index, shape in enumerate(self.shapes):
            weights[shape.rows] += shape.basis @ coefficients[self.owners == index]
        return weights

    def in_shapes(self, products: Floats) -> Floats:
        """The Gram matrix of the coefficients, the target still last."""
        for _ in range(2):
            products = np.vstack([*(shape.basis.T @ products[shape.rows] for shape in self.shapes), products[-1:]]).T
        return products


@dataclass(frozen=True)
class Posterior:
    prior: Prior
    strengths: Floats  # per shape
    weights: Floats
    inverse_factor: Floats  # L⁻¹, for the penalised Gram matrix L·Lᵀ of the coefficients
    freedom: float  # the effective number of weights
    noise: float  # the variance of a sale of weight 1

    @cached_property
    def root(self) -> Floats:
        """The weights' covariance is noise · root · rootᵀ."""
        return self.prior.weights(self.inverse_factor.T)

    def keeping(self, rises: Floats) -> Floats:
        """The likeliest weights for which no entry of `rises @ weights` is negative, by the dual problem."""
        from scipy.optimize import nnls

        moves, shortfalls = rises @ self.root, -rises @ self.weights
        if not (shortfalls > 0).any():
            return self.weights
        sizes = np.linalg.norm(moves, axis=1) + 1e-300
        moves, shortfalls = moves / sizes[:, None], shortfalls / sizes
        factor = cholesky(moves @ moves.T + 1e-10 * np.eye(len(moves)))
        pushes = nnls(factor, np.linalg.solve(factor.T, shortfalls), maxiter=30 * len(moves))[0]
        return self.weights + self.root @ (pushes @ moves)


def tune(
    prior: Prior, products: Floats, count: float, rounds: int, ridge: float | None, start: Floats | None = None
) -> Posterior:
    """`count` is the number of sales, and `start` the first strengths. A given `ridge` is every shape's penalty."""
    guesses = np.array([shape.strength for shape in prior.shapes])
    free, owners, total = np.isfinite(guesses), prior.owners, products[0, 0]
    strengths = (guesses if start is None else start).copy()
    if ridge is not None:
        strengths[free], rounds = 1 / max(ridge, 1e-300), 0
    products = prior.in_shapes(products)
    families = np.unique([shape.family for shape in prior.shapes], return_inverse=True)[1][free]
    # Rounding in the sums is magnified by the square of a shape's basis.
    magnified = np.array([max(np.abs(shape.basis).max() ** 2, 1.0) for shape in prior.shapes])
    least = total * np.maximum(_LEAST_PENALTY * magnified, _LEAST_PENALTY_OF_FEW * (len(owners) > count + 0.5))
    # Where noise and signal cannot be told apart, as in two rows and a line, this tips the balance to signal.
    count += 0.5 * (len(owners) <= count + 1.5)
    for remaining in range(rounds * bool(free.any()), -1, -1):
        penalties = np.where(free, np.maximum(1 / strengths, least), 0.0)[owners]
        system = np.array(products[:-1, :-1], order="F")
        system[np.diag_indices_from(system)] += penalties
        factor = cholesky(system, lower=True, overwrite_a=True, check_finite=False)
        coefficients = cho_solve((factor, True), products[:-1, -1], check_finite=False)
        inverse = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0] if len(factor) else factor
        freedoms = np.maximum(np.bincount(owners, 1 - penalties * np.einsum("ij,ij->j", inverse, inverse)), 1e-9)
        misfit = np.append(coefficients, -1.0)
        squares = max(misfit @ products @ misfit, 1e-13 * products[-1, -1], 1e-300)
        noise = squares / max(count - freedoms.sum(), 0.1)
        if remaining:
            sizes = np.bincount(owners, np.square(coefficients)) / noise
            strengths[free] = _pooled(sizes[free], freedoms[free], families, guesses[free])
    return Posterior(prior, strengths, prior.weights(coefficients), inverse, freedoms.sum(), noise)


def _pooled(sizes: Floats, freedoms: Floats, families: Integers, guesses: Floats) -> Floats:
    """MacKay's size / freedom, drawn towards the family's: left alone, it overfits a few rows of many columns."""
    family_sizes, family_freedoms = (np.bincount(families, values)[families] for values in (sizes, freedoms))
    typical = (family_sizes + _GUESS_SAY * guesses) / (family_freedoms + _GUESS_SAY)
    say = _FAMILY_SAY * np.minimum(family_freedoms / np.bincount(families)[families], 1.0)
    return (sizes + say * typical) / (freedoms + say)
