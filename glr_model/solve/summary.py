"""All that least squares needs to know of some rows, in a form that merges without loss of digits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from ..data.sales import Sales
from ..errors import InvalidOption
from ..frozen import Floats, Integers, Mask
from .design import Design
from .factorisation import RANK_TOLERANCE, triangle

# Forming the Gram matrix is several times faster than QR, but its error is this condition number times 1e-16.
_WORST_GRAM_CONDITION = 1e6
_FEWEST_VALUES_FOR_GRAM = 20_000


@dataclass(frozen=True)
class Summary:
    """Over the columns of `Design.block`, of which the last is the target."""

    groups: Integers  # (g,) the groups that have rows, rising
    counts: Floats  # (g,) their total weights
    means: Floats  # (columns, g)
    root: Floats  # (rows, columns): rootᵀroot = Σ weight · (row − its group's mean)(…)ᵀ
    ungrouped: float = 0.0  # the weight of the rows that `without_blanks` took out of the groups

    @cached_property
    def total(self) -> float:
        return self.counts.sum() + self.ungrouped

    @cached_property
    def centre(self) -> Floats:
        return self.means @ self.counts / self.counts.sum()

    @cached_property
    def empty(self) -> Mask:
        """The dense columns that are all zeros."""
        return self._mean_squares == 0

    @cached_property
    def sizes(self) -> Floats:
        """Each dense column's root mean square, or 1 if it is empty."""
        return np.sqrt(self._mean_squares) + self.empty

    @cached_property
    def deviations(self) -> Floats:
        """Each dense column's standard deviation, or its size if it is constant."""
        deviations = np.sqrt(self._about(self.means - self.centre[:, None]))
        return np.where(deviations > RANK_TOLERANCE * self.sizes, deviations, self.sizes)

    @cached_property
    def _mean_squares(self) -> Floats:
        return self._about(self.means)

    def _about(self, offsets: Floats) -> Floats:
        """Each dense column's mean square about a point from which the groups' means lie at `offsets`."""
        return (np.einsum("ij,ij->j", self.root, self.root) + np.square(offsets) @ self.counts)[:-1] / self.total

    def of_columns(self, columns: Integers) -> "Summary":
        return replace(self, means=self.means[columns], root=self.root[:, columns])


def summarise(design: Design, sales: Sales) -> Summary:
    if design.eliminated:
        # NumPy sorts short integers by radix, in linear time.
        groups = design.groups(sales.inputs)
        sales = sales.take(np.argsort(groups.astype(np.min_scalar_type(groups.max())), kind="stable"))
    columns = design.width + 1
    parts: list[Summary] = []

    def deviations() -> Iterator[Floats]:
        parts.clear()
        for block in sales.blocks(design.block_rows):
            part, spread = _pool(design.groups(block.inputs), block.weight, design.block(block))
            parts.append(part)
            yield spread
        if len(parts) > 1:
            whole, spread = _pool_means(parts)
            parts[:] = [whole]
            yield spread

    root, is_large = None, len(sales) > columns and len(sales) * columns >= _FEWEST_VALUES_FOR_GRAM
    with np.errstate(over="ignore", invalid="ignore"):
        if is_large:
            root = _root_of_gram(design, sum((part @ part.T for part in deviations()), np.zeros((columns,) * 2)))
        if root is None:
            root = np.empty((0, columns))
            for spread in deviations():
                root = _with_rows(root, spread[:, spread.any(axis=0)].T)
    whole = parts[0]
    if not (np.abs(root).max(initial=0) < 1e150 and np.abs(whole.means).max() < 1e150):
        raise InvalidOption(
            "This feature map overflows on these values. Use a lower degree or smaller 'vectors', "
            "or rescale the features."
        )
    return Summary(whole.groups, whole.counts, whole.means, root)


def merge(*summaries: Summary) -> Summary:
    """The summary of all their rows together."""
    if len(summaries) == 1:
        return summaries[0]
    whole, spread = _pool_means(list(summaries))
    root = np.concatenate([*(summary.root for summary in summaries), spread.T])
    # A few more rows than columns cost the next QR less than this one would.
    is_tall = len(root) > 2 * root.shape[1] + 100
    return Summary(whole.groups, whole.counts, whole.means, triangle(root) if is_tall else root)


def level_shares(design: Design, summary: Summary) -> dict[int, Floats]:
    """By category, the share of the rows at each level. The spare level has none, unless it has them all."""
    levels, shares = dict(zip(design.eliminated, design.levels_of(summary.groups), strict=True)), {}
    for slot, span in design.spans.items():
        size = span.stop - span.start
        known = np.bincount(levels[slot], summary.counts, size) if slot in levels else summary.centre[span].copy()
        known[-1] = 0
        known[-1] = not known.any()
        shares[slot] = known / known.sum()
    return shares


def without_blanks(design: Design, summary: Summary) -> Summary:
    """The summary in which a blank has its category's average effect, as it will in a prediction.

    That average is not known until all the rows are in, so blanks are kept as a spare level until now. The result
    is for solving, and no longer merges.
    """
    groups, counts, means, root = summary.groups, summary.counts, summary.means, summary.root
    for span in design.indicators.values():
        by_level = means[span] @ counts
        if by_level[-1] and by_level[:-1].any():
            shift = np.append(by_level[:-1] / by_level[:-1].sum(), -1.0)
            means, root = means.copy(), root.copy()
            means[span] += np.outer(shift, means[span][-1])
            root[:, span] += np.outer(root[:, span][:, -1], shift)
    # Several eliminated categories keep their spare levels, which `Crossed` ties to the averages.
    if len(design.eliminated) != 1 or len(groups) < 2 or groups[-1] < design.n_effects - 2:
        return summary if means is summary.means else Summary(groups, counts, means, root, summary.ungrouped)
    # With no intercept of their own, the blank rows' distance from the others becomes one more equation.
    known, share = counts[:-1], counts[-1] / counts.sum()
    distance = means[:, -1] - means[:, :-1] @ known / known.sum()
    root = np.vstack([root, np.sqrt(share * known.sum()) * distance])
    return Summary(groups[:-1], known, means[:, :-1] + share * distance[:, None], root, counts[-1])


def _with_rows(upper: Floats, rows: Floats) -> Floats:
    """`triangle` of both together, at half the cost once `upper` is square. Overwrites them."""
    if not len(rows):
        return upper
    if len(upper) < upper.shape[1]:
        return triangle(np.hstack([upper.T, rows.T]).T)
    return lapack.dtpqrt(0, min(len(upper), 32), upper, rows, overwrite_a=True, overwrite_b=True)[0]


def _pool(groups: Integers, weight: Floats, values: Floats) -> tuple[Summary, Floats]:
    """The means of `values`, which are sorted by group, and in their place a root of their scatter about those.

    That could be √weight · (value − mean). Householder's reflection of it leaves each group's first entry zero.
    """
    edges = np.concatenate([[0], (groups[1:] != groups[:-1]).nonzero()[0] + 1, [len(groups)]])
    starts, weighted = edges[:-1], (weight != 1).any()
    counts = np.add.reduceat(weight, starts)
    means = np.add.reduceat(values * weight if weighted else values, starts, axis=1) / counts
    pivots = means + (values[:, starts] - means) / (1 + np.sqrt(counts / weight[starts]))
    values -= pivots if len(starts) == 1 else pivots.repeat(edges[1:] - starts, axis=1)
    values[:, starts] = 0
    if weighted:
        values *= np.sqrt(weight)
    return Summary(groups[starts], counts, means, np.empty((0, len(values)))), values


def _pool_means(parts: list[Summary]) -> tuple[Summary, Floats]:
    """`_pool`, with each part's group means standing for its rows."""
    groups = np.concatenate([part.groups for part in parts])
    order = np.argsort(groups, kind="stable")
    counts = np.concatenate([part.counts for part in parts])[order]
    whole, spread = _pool(groups[order], counts, np.concatenate([part.means for part in parts], axis=1)[:, order])
    return whole, spread[:, spread.any(axis=0)]


def _root_of_gram(design: Design, gram: Floats) -> Floats | None:
    """By Cholesky's method, or None if that would cost too many digits."""
    if not np.isfinite(gram).all():
        return None
    sizes = np.sqrt(gram.diagonal())
    kept = sizes > 0
    # A category's indicators add up to one, so the deviations of one of them follow from the others'.
    implied = {span.start + int(sizes[span].argmax()): span for span in design.indicators.values()}
    kept[list(implied)] = False
    scaled = gram[np.ix_(kept, kept)] / np.outer(sizes[kept], sizes[kept])
    eigenvalues = np.linalg.eigvalsh(scaled)
    if not kept.any() or eigenvalues[0] * _WORST_GRAM_CONDITION < eigenvalues[-1]:
        return None
    root = np.zeros((len(scaled), len(gram)))
    root[:, kept] = np.linalg.cholesky(scaled).T * sizes[kept]
    for column, span in implied.items():
        root[:, column] = -root[:, span].sum(axis=1)
    return root
