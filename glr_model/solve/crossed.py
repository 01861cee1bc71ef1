"""Eliminating several categories at once, such as streets and towns, with no column for any level.

With Z the groups' sparse incidence and C their weights, the effects solve K·u = ZᵀC·means, K = ZᵀCZ + λ·penalties.
The widest category's block of K is diagonal, so only the other levels are factorised. Levels often depend on each
other, so K is damped by a minute penalty; repeating the step from zero removes its bias, and ends at the solution with
the least penalty.
"""

from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.sparse import csr_array, diags_array

from ..frozen import Floats
from .design import Design
from .elimination import Elimination
from .summary import Summary, level_shares

# Less would let rounding choose among equally good effects; more would blur the leverages.
_DAMPING = 1e-9
_MOST_STEPS = 10
_BLOCK_LEVELS = 512


class Crossed(Elimination):
    least_slack = 1e-3

    def __init__(self, design: Design, summary: Summary, ridge: float) -> None:
        self._counts, self._total, size = summary.counts, summary.total, design.n_effects
        spans = [design.spans[slot] for slot in design.eliminated]
        self._spans = [slice(span.start - design.width, span.stop - design.width) for span in spans]
        self._wide = self._spans[0].stop
        starts = np.array([span.start for span in self._spans])[:, None]
        # (categories + 1, g): the effects that make up each group's fit, μ last.
        self._members = np.vstack([design.levels_of(summary.groups) + starts, np.full(len(self._counts), size - 1)])
        ones, pointers = np.ones(self._members.size), np.arange(0, self._members.size + 1, len(self._members))
        self._incidence = csr_array((ones, self._members.T.ravel(), pointers), shape=(len(self._counts), size))
        # (categories, effects): from the effects to each category's average.
        self._averages, by_slot = np.zeros((len(spans), size)), level_shares(design, summary)
        for average, span, slot in zip(self._averages, self._spans, design.eliminated, strict=True):
            average[span] = by_slot[slot]

        weights, shares = self._counts @ self._incidence, self._averages.sum(axis=0)
        variances = weights / self._total * np.where(shares < 1, 1 - shares, 1.0)
        self._used = shares > 0
        self._penalties, self._ridge = variances * self._used, ridge
        # Even a level that has nearly all the weight needs enough to outweigh rounding.
        damping = np.maximum(_DAMPING * self._total * variances, 1e-13 * weights) + (weights == 0)
        self._factorise(np.append((ridge * self._penalties + damping)[:-1], 0.0))
        self._tie_blanks(weights)

        self._effects = self._fitted((summary.means - summary.centre[:, None]).T)
        self._effects[-1] += summary.centre
        self.anchors = (self._incidence @ self._effects).T
        left_over = (summary.means - self.anchors) * np.sqrt(self._counts)
        self.equations = np.vstack([left_over.T, np.sqrt(ridge) * self.penalty])

    def effects(self, combinations: Floats) -> Floats:
        return combinations @ self._effects.T

    @property
    def penalty(self) -> Floats:
        return np.sqrt(self._penalties)[:, None] * self._effects

    @cached_property
    def leverage(self) -> Floats:
        return self._diagonals[0] - np.square(self._incidence @ self._barred).sum(axis=1)

    @cached_property
    def variances(self) -> Floats:
        variances = self._diagonals[1] - np.square(self._barred).sum(axis=1)
        for span, average, response in zip(self._spans, self._averages, self._solved(self._averages.T).T, strict=True):
            variances[span] += average @ response - 2 * response[span]
        if not self._ridge:
            # An effect is free if the fit to random effects does not give it back.
            probe = self._centred(np.random.default_rng(0).normal(size=(len(variances), 2)))
            unseen = self._centred(probe - self._fitted(self._incidence @ probe))
            variances[np.abs(unseen).max(axis=1) > 1e-5] = np.nan
        return np.append(np.where(self._used, np.maximum(variances, 0), 0.0)[:-1], 1 / self._total)

    def _centred(self, effects: Floats) -> Floats:
        return (effects - (self._averages > 0).T @ (self._averages @ effects)) * self._used[:, None]

    def _factorise(self, diagonal: Floats) -> None:
        normal = (self._incidence.T @ (diags_array(self._counts) @ self._incidence) + diags_array(diagonal)).tocsr()
        wide = self._wide
        self._pivots, across = normal.diagonal()[:wide], normal[:wide, wide:]
        self._slopes = (diags_array(1 / self._pivots) @ across).tocsr()
        rest = (normal[wide:, wide:] - across.T @ self._slopes).toarray(order="F")
        self._root = cholesky(rest, overwrite_a=True, check_finite=False)

    def _tie_blanks(self, weights: Floats) -> None:
        """A blank has its category's average effect: a constraint, which takes barred · barredᵀ out of K⁻¹."""
        self._barred = np.empty((len(weights), 0))
        blanks = zip((span.stop - 1 for span in self._spans), self._averages, strict=True)
        ties = [np.eye(1, len(each), spare)[0] - each for spare, each in blanks if weights[spare] and not each[spare]]
        if ties:
            responses = self._solved(np.transpose(ties))
            self._barred = solve_triangular(cholesky(ties @ responses), responses.T, trans="T").T

    def _solved(self, values: Floats) -> Floats:
        """K⁻¹ · values, for the damped K."""
        wide, rest = values[: self._wide], values[self._wide :]
        rest = cho_solve((self._root, False), rest - self._slopes.T @ wide, check_finite=False)
        solved = np.vstack([wide / self._pivots[:, None] - self._slopes @ rest, rest])
        return solved - self._barred @ (self._barred.T @ values)

    def _fitted(self, values: Floats) -> Floats:
        """The effects that fit each column of `values`, of shape (g, k)."""
        effects, residuals = np.zeros((len(self._penalties), values.shape[1])), values
        stiffness, enough = self._ridge * self._penalties[:, None], 1e-14 * np.abs(values).max(axis=0)
        for _ in range(_MOST_STEPS):
            pull = self._incidence.T @ (self._counts[:, None] * residuals) - stiffness * effects
            effects += self._solved(pull)
            before, residuals = residuals, values - self._incidence @ effects
            if (np.abs(residuals - before) <= enough).all():
                break
        return effects

    @cached_property
    def _diagonals(self) -> tuple[Floats, Floats]:
        """Of ZK⁻¹Zᵀ and of K⁻¹, before the blanks' constraints."""
        inverse = lapack.dpotri(self._root)[0]
        inverse += np.triu(inverse, 1).T
        widest, others = self._members[0], self._members[1:] - self._wide
        of_groups = sum(inverse[first, second] for first in others for second in others) + np.zeros(len(widest))
        of_widest = 1 / self._pivots
        for start in range(0, self._wide, _BLOCK_LEVELS):
            slopes = self._slopes[start : start + _BLOCK_LEVELS]
            across = slopes @ inverse.T
            of_widest[start : start + _BLOCK_LEVELS] += slopes.multiply(across).sum(axis=1)
            groups = slice(*widest.searchsorted([start, start + _BLOCK_LEVELS]))
            of_groups[groups] -= 2 * across[widest[groups] - start, others[:, groups]].sum(axis=0)
        return of_groups + of_widest[widest], np.append(of_widest, inverse.diagonal())
