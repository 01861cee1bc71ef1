"""What sales like a partly known house fetched, beyond its draft estimate.

Known features can say together what none says alone, as a street and a block number name one building, and the sales
that share them tend to share the unknown ones too. Those sales are sought among the house's neighbours on the map; or
else around it in a list or two, each sorted by a level that it gives and then by another feature. As among the
neighbours, a sale's weight fades to nothing as it leaves, and none has as much say as the rest together.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np

from ..frozen import Array, Axes, Floats, Frozen, Integers, Mask
from ..terms.neighbours import Nearby, Own, Reals, likeness, restraint
from .hints import MARKS_A_UNIT, Hints

MOST_LISTED = 40_000
_MOST_LISTS, _SALES_SEEN = 2, 96
_LISTS_REMEMBERED = 32
# A small change in a number must not run through many sales, or the estimate would jitter. So a list holds only so
# many of each level, and those with the same number are spread over a few marks.
_MOST_OF_A_LEVEL, _BLUR = 400, 8
# Each head is a shrunken mean under a stricter likeness than the last. The first has none.
_SHARPNESS = np.array([[0], [8], [64], [512]], np.float32)
_SHRINKAGES = np.array([2, 0.3, 0.3, 0.3], np.float32)
HEADS = len(_SHARPNESS)
# In standard deviations: numbers this far apart are as unlike as two levels; and no price counts as farther off.
_UNLIKE, _FARTHEST = 4, 5.0


class Precedents(Frozen):
    """The sales are in random order, but those that are neighbours come first, as `Neighbours` has them."""

    prices: Annotated[Array, Axes("sales")]  # on the fitted scale, less the trend
    trust: Annotated[Array, Axes("sales")]
    marks: Annotated[Array, Axes("features sales")]  # those of the `Hints`, to the nearest
    relevances: Annotated[Array, Axes("features")]
    order: Annotated[Array, Axes("features", indexing="features")]  # those that best single out a few sales first
    has_levels: Annotated[Array, Axes("features")]


class Comparison(NamedTuple):
    """How houses with the same known features are compared with the sales."""

    features: Integers  # the known ones
    starts: Integers  # (known, 1) of their rows in the flattened marks
    units: Reals  # (known, 1) how unlike two values are that lie one mark apart
    relevances: Reals  # (heads, known)
    slopes: Floats  # (known,) of the price in their first hints
    lists: list[tuple[int, ...]]  # the features by which each is sorted


class _List(NamedTuple):
    coefficients: Floats  # the key by which it is sorted is linear in the marks
    keys: Floats
    positions: Floats  # the middle of each key's sales
    sales: Integers


@dataclass
class Comparer:
    precedents: Precedents
    hints: Hints

    def __post_init__(self) -> None:
        self._list, self._worth = lru_cache(_LISTS_REMEMBERED)(self._sorted), self.hints.heights[0]
        self._is_number = np.arange(len(self.hints.slots)) < len(self.hints.number_rows)

    def comparison(self, known: Mask, slopes: Floats) -> Comparison:
        precedents, features = self.precedents, np.flatnonzero(known)
        relevances, order = precedents.relevances[features], precedents.order[known[precedents.order]].tolist()
        firsts = [feature for feature in order if precedents.has_levels[feature]][:_MOST_LISTS]
        return Comparison(
            features,
            features[:, None] * len(precedents.prices),
            np.where(self._is_number[features, None], 1 / (_UNLIKE * MARKS_A_UNIT), 1).astype(np.float32),
            (_SHARPNESS * relevances / (relevances.sum() + 0.3)).astype(np.float32),
            slopes,
            [(first, *[each for each in order if each != first][: not self._is_number[first]]) for first in firsts],
        )

    def __call__(
        self, how: Comparison, marks: Floats, drafts: Floats, deviation: float, nearby: Nearby | None, own: Own | None
    ) -> Floats:
        """Each head's support, and then each one's shift in deviations: shape (2 · HEADS, n).

        The `drafts` are less the trend, and less `how.slopes` times the first hints.
        """
        precedents, relevances = self.precedents, how.relevances
        members, weights = (nearby.members, nearby.weights[:, 0]) if nearby else self._listed(how, marks, own)
        theirs = precedents.marks.take(members[:, None] + how.starts)
        gaps = theirs - marks.take(how.features, axis=0).T[..., None]
        gaps = np.minimum(np.square(gaps.astype(np.float32) * how.units), 1)
        if nearby:
            distances = nearby.gaps[:, None, :, 1] / (nearby.reach[:, None, None] + 1e-9)
            gaps, relevances = np.concatenate([gaps, distances], axis=1), np.concatenate([relevances, _SHARPNESS], 1)
        says = likeness(relevances, gaps.swapaxes(1, 2), weights[:, None])[0]
        says *= restraint(says, _SHRINKAGES[:, None])
        moves = (precedents.prices.take(members) - drafts[:, None] - how.slopes @ self._worth.take(theirs)) / deviation
        moves = np.minimum(np.maximum(moves, -_FARTHEST), _FARTHEST).astype(says.dtype)
        support = np.add.reduce(says, axis=2) + _SHRINKAGES
        return np.concatenate([np.log(support) / 2, 2 * np.matvec(says, moves) / support], axis=1).T

    def _listed(self, how: Comparison, marks: Floats, own: Own | None) -> tuple[Integers, Reals]:
        """The sales around each house in each list, and their weights: both (n, sales)."""
        half = _SALES_SEEN // 2 // max(len(how.lists), 1)
        steps, members = np.arange(1 - half, half + 1), np.empty((marks.shape[1], len(how.lists), 2 * half), np.intp)
        outward = np.empty(members.shape, np.float32)
        for index, features in enumerate(how.lists):
            found = self._list(features)
            beyond, middle = np.modf(np.interp(found.coefficients @ marks, found.keys, found.positions)[:, None])
            members[:, index] = found.sales.take(middle.astype(np.intp) + steps, mode="wrap")
            outward[:, index] = steps - beyond
        weights = np.square(1 - np.square(outward / half)) * self.precedents.trust.take(members)
        if own:
            weights *= own.units_of_sales.take(members) != own.units[:, None, None]
        return members.reshape(len(members), -1), weights.reshape(len(members), -1)

    def _sorted(self, features: tuple[int, ...]) -> _List:
        marks, coefficients = self.precedents.marks[features, :MOST_LISTED], np.zeros(len(self._is_number))
        sales = np.argsort(marks[0], kind="stable")
        levels = marks[0, sales]
        sales = sales[np.arange(len(sales)) - levels.searchsorted(levels) < _MOST_OF_A_LEVEL]
        # The second feature moves a key by less than a mark of the first.
        coefficients[[*features]] = scales = np.array([1, 0.5 / len(self._worth)])[: len(features)]
        blurs = np.outer(self._is_number[[*features]] * (scales < 1), sales % _BLUR - (_BLUR - 1) / 2)
        keys, positions, counts = np.unique(scales @ (marks[:, sales] + blurs), return_inverse=True, return_counts=True)
        return _List(coefficients, keys, np.cumsum(counts) - (counts + 1) / 2, sales[positions.argsort(kind="stable")])
