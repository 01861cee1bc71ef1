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
_MOST_LISTS, SALES_SEEN = 2, 96
_LISTS_REMEMBERED = 32
# A small change in a number must not run through many sales, or the estimate would jitter. So a list by a number
# holds only so many of each level, and those with the same number are spread over many marks.
_MOST_OF_A_LEVEL, _BLUR = 400, 24
# Each is a shrunken mean, under a stricter likeness than the last.
HEADS = 4
# In standard deviations: numbers this far apart are as unlike as two levels; and no price counts as farther off.
_AS_UNLIKE, _FARTHEST = 4, 5.0


class Precedents(Frozen):
    """The sales are in random order, but those that are neighbours come first, as `Neighbours` has them."""

    prices: Annotated[Array, Axes("sales")]  # on the fitted scale, less the trend
    trust: Annotated[Array, Axes("sales")]
    marks: Annotated[Array, Axes("features sales")]  # those of the `Hints`, to the nearest
    importances: Annotated[Array, Axes("features")]  # a gap counts by its feature's share of the known ones'
    relevances: Annotated[Array, Axes(f"{HEADS} columns")]  # and by these: each feature's, and that of distance
    shrinkages: Annotated[Array, Axes(f"{HEADS}")]
    order: Annotated[Array, Axes("features", indexing="features")]  # those that best single out a few sales first
    has_levels: Annotated[Array, Axes("features")]

    def check(self, hints: Hints) -> None:
        """Raises unless they are in the terms of these hints."""
        if (
            not len(hints.slots) == len(self.marks) == self.relevances.shape[1] - 1
            or (self.marks >= hints.heights.shape[1]).any()
            or any((each < 0).any() for each in (self.trust, self.importances, self.relevances))
            or (self.shrinkages <= 0).any()
        ):
            raise ValueError("the precedents do not suit the hints")


class Comparison(NamedTuple):
    """How houses with the same known features are compared with the sales."""

    features: Integers  # the known ones
    starts: Integers  # (known, 1) of their rows in the flattened marks
    units: Reals  # (known, 1) how unlike two values are that lie one mark apart
    columns: Integers  # of the gaps, among `Precedents.relevances`
    shares: Reals  # (columns,)
    relevances: Reals  # (heads, columns), with the shares in them
    slopes: Floats  # (known, 1, hints) of the price
    worths: Floats  # (marks,) the hints' heights, by those slopes
    lists: list[tuple[int, int | None]]  # the features by which each is sorted


class Houses(NamedTuple):
    marks: Floats  # (features, n)
    hints: Floats  # (hints, features, n)
    drafts: Floats  # (n,) their estimates so far, less the trend
    deviation: float  # of what is unknown of them


class Compared(NamedTuple):
    gaps: Reals  # (n, sales, columns)
    weights: Reals  # (n, 1, sales)
    moves: Reals  # (n, sales): from the draft to each one's price, adjusted to the house, in deviations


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
        self._list = lru_cache(_LISTS_REMEMBERED)(self._sorted)
        self._is_number = np.arange(len(self.hints.slots)) < len(self.hints.number_rows)

    def comparison(self, known: Mask, slopes: Floats, is_on_map: bool) -> Comparison:
        """`slopes` are (hints, features)."""
        precedents, features = self.precedents, np.flatnonzero(known)
        importances, order = precedents.importances[features], precedents.order[known[precedents.order]].tolist()
        firsts = [feature for feature in order if precedents.has_levels[feature]][:_MOST_LISTS]
        columns = np.flatnonzero(np.append(known, is_on_map))
        shares = np.append(importances / (importances.sum() + 0.3), [1.0] * is_on_map).astype(np.float32)
        return Comparison(
            features,
            features[:, None] * len(precedents.prices),
            np.where(self._is_number[features, None], 1 / (_AS_UNLIKE * MARKS_A_UNIT), 1).astype(np.float32),
            columns,
            shares,
            precedents.relevances[:, columns] * shares,
            slopes.T[features, None],
            self.hints.combined(slopes),
            # A number may lie between two levels, where a second feature would have no place in the list.
            [(first, None if self._is_number[first] else _next_best(order, first)) for first in firsts],
        )

    def compare(self, how: Comparison, houses: Houses, nearby: Nearby | None, own: Own | None) -> Compared:
        precedents = self.precedents
        members, weights = (nearby.members, nearby.weights[:, 0]) if nearby else self._listed(how, houses.marks, own)
        theirs = precedents.marks.take(members[:, None] + how.starts)
        marks = houses.marks.take(how.features, axis=0).T[..., None]
        gaps = np.minimum(np.square((theirs - marks).astype(np.float32) * how.units), 1)
        worths = (how.slopes @ houses.hints.swapaxes(0, 1).take(how.features, axis=0)).transpose(2, 0, 1)
        # In training a house's hints leave its own price out, and so differ even from those of its own level.
        adjustments = np.add.reduce((worths - how.worths.take(theirs)) * (gaps > 0), axis=1)
        if nearby:
            gaps = np.concatenate([gaps, nearby.gaps[:, None, :, 1] / (nearby.reach[:, None, None] + 1e-9)], axis=1)
        moves = (precedents.prices.take(members) + adjustments - houses.drafts[:, None]) / houses.deviation
        moves = np.minimum(np.maximum(moves, -_FARTHEST), _FARTHEST).astype(gaps.dtype)
        return Compared(gaps.swapaxes(1, 2), weights[:, None], moves)

    def evidence(self, how: Comparison, compared: Compared) -> Floats:
        """Each head's support, and then each one's shift from the draft in deviations: shape (2 · HEADS, n)."""
        says = likeness(how.relevances, compared.gaps, compared.weights)[0]
        says *= restraint(says)
        support = np.add.reduce(says, axis=2) + self.precedents.shrinkages
        return np.concatenate([np.log(support) / 2, 2 * np.matvec(says, compared.moves) / support], axis=1).T

    def _listed(self, how: Comparison, marks: Floats, own: Own | None) -> tuple[Integers, Reals]:
        """The sales around each house in each list, and their weights: both (n, sales)."""
        half = SALES_SEEN // 2 // max(len(how.lists), 1)
        steps, members = np.arange(1 - half, half + 1), np.empty((marks.shape[1], len(how.lists), 2 * half), np.intp)
        outward = np.empty(members.shape, np.float32)
        for index, features in enumerate(how.lists):
            found = self._list(*features)
            beyond, middle = np.modf(np.interp(found.coefficients @ marks, found.keys, found.positions)[:, None])
            members[:, index] = found.sales.take(middle.astype(np.intp) + steps, mode="wrap")
            outward[:, index] = steps - beyond
        weights = np.square(1 - np.square(outward / half)) * self.precedents.trust.take(members)
        if len(how.lists) > 1:
            # A sale of the house's level in the first list must not count twice.
            first = how.lists[0][0]
            apart = self.precedents.marks[first].take(members[:, 1]) - marks[first, :, None]
            weights[:, 1] *= np.minimum(np.square(apart), 1)
        if own:
            weights *= own.units_of_sales.take(members) != own.units[:, None, None]
        return members.reshape(len(members), -1), weights.reshape(len(members), -1)

    def _sorted(self, first: int, second: int | None) -> _List:
        marks, coefficients = self.precedents.marks[:, :MOST_LISTED], np.eye(1, len(self._is_number), first)[0]
        sales = np.argsort(marks[first], kind="stable")
        if self._is_number[first if second is None else second]:
            levels = marks[first, sales]
            sales = sales[np.arange(len(sales)) - levels.searchsorted(levels) < _MOST_OF_A_LEVEL]
        keys = marks[first, sales].astype(float)
        if second is not None:
            # It moves a key by less than a mark of the first.
            coefficients[second] = 0.5 / self.hints.heights.shape[1]
            blurs = (sales % _BLUR - (_BLUR - 1) / 2) * self._is_number[second]
            keys += coefficients[second] * (marks[second, sales] + blurs)
        distinct, counts = np.unique(keys, return_counts=True)
        return _List(coefficients, distinct, np.cumsum(counts) - (counts + 1) / 2, sales[keys.argsort(kind="stable")])


def _next_best(order: list[int], first: int) -> int | None:
    return next((feature for feature in order if feature != first), None)
