"""What the nearest sales fetched beyond the additive estimate for them, and what kind of houses they were.

Every weight is a smooth function of the house: a sale's fades to nothing as it leaves the nearest few dozen, and is
flat where the house is the sale's own. So no estimate jumps, and no sale has a sharp mark.
"""

from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Frozen, Integers, Mask
from ..parallel import slices
from .base import Effect, Reads, level_lookup

NEAREST = 48
# Traits further apart than this, squared, are simply unlike; and so are any two levels.
_UNLIKE = 16.0
# The sales' columns that come before their profiles. In the gaps, the two measures of distance take their place.
RESIDUAL, TRUST, PROFILE = 0, 1, 2
MOST_SAY = 0.7
_ROWS_AT_ONCE = 128
# In training, so many more are sought, to take the place of the house's own sales.
_SPARE = 4

Addresses = NDArray[np.complexfloating[Any, Any]]  # east + i · north
Reals = NDArray[np.floating[Any]]


class Own(NamedTuple):
    """In training, what keeps each house's own price out of its neighbours' residuals."""

    units: Integers  # (n,)
    units_of_sales: Integers
    parts: Floats  # (n, categories): how much of its level's effect is due to it

    def take(self, rows: slice | Integers) -> "Own":
        return Own(self.units[rows], self.units_of_sales, self.parts[rows])


class Addressing(Frozen):
    """A house's place on the map or, with no map, in a list of the sales sorted by a few categories."""

    coordinates: tuple[int, ...] = ()
    narrowing: float = 1.0  # a unit east, in units north
    categories: tuple[int, ...] = ()
    digits: tuple[Array, ...] = ()  # each level's part of the sorting key
    keys: Annotated[Array, Axes("keys")] = np.zeros(0)
    positions: Annotated[Array, Axes("keys")] = np.zeros(0)

    @property
    def reads(self) -> Reads:
        """Those without which there is no address."""
        return Reads(self.coordinates, self.categories[:1])

    def key(self, inputs: Inputs) -> Floats:
        return np.add.reduce(self._digits_of(inputs))

    def __call__(self, inputs: Inputs) -> tuple[Addresses, Mask]:
        """Also which houses have no address."""
        if not self.coordinates:
            return np.interp(self.key(inputs), self.keys, self.positions) + 0j, inputs.codes[self.categories[0]] < 0
        east, north = self.coordinates
        addresses = inputs.numbers[east] * self.narrowing + inputs.numbers[north] * 1j
        return addresses, np.isnan(addresses)

    @cached_property
    def _digits_of(self) -> Effect:
        return level_lookup(self.categories, self.digits)


class Nearby(NamedTuple):
    members: Integers  # (n, NEAREST)
    sales: Reals  # (n, NEAREST, columns)
    gaps: Reals  # (n, NEAREST, columns): squared differences from the house
    weights: Reals  # (n, 2, NEAREST): by place alone, over them all and over the closest
    reach: Reals  # (n,) the farthest one's squared distance, over the usual


class Neighbours(Frozen):
    """Each *head* is a shrunken mean of the residuals, under its own idea of which sales are alike."""

    addressing: Addressing
    places: Annotated[Array, Axes("sales 2")]  # their addresses
    traits: Annotated[Array, Axes("profile")]  # the rows of the house's traits by which it is compared
    units: Annotated[Array, Axes("profile")]  # which bring those to a like size
    category_slots: Annotated[Array, Axes("categories")]  # and the categories
    category_rows: Annotated[Array, Axes("categories")]  # their effects among the traits
    sales: Annotated[Array, Axes("sales columns")]  # residual, trust, those traits, and those codes
    usual_reach: float
    relevances: Annotated[Array, Axes("heads columns")]
    shrinkages: Annotated[Array, Axes("heads")]
    plain_share: float  # of the plain average in the effect
    mix: Annotated[Array, Axes("heads")]  # and of each head's shift from it
    averages: Array  # the summary of a house with no address
    usual_gaps: Annotated[Array, Axes("columns")]  # to the sales that have a say, which stand for any that are unknown

    @property
    def averaged(self) -> int:
        """How many of the sales' columns have their local averages taken."""
        return PROFILE + len(self.traits)

    @property
    def size(self) -> int:
        return 2 + 2 * len(self.shrinkages) + 2 * self.averaged

    def __call__(self, inputs: Inputs, traits: Floats, own: Own | None = None) -> Floats:
        """The summary, shape (size, n): the effect, the reach, each head, each head's support, and local averages."""
        addresses, lost = self.addressing(inputs)
        if np.count_nonzero(lost):
            summary = self.averages[:, None].repeat(len(inputs), axis=1)
            if len(rows := np.flatnonzero(~lost)):
                summary[:, rows] = self(inputs.take(rows), traits[:, rows], own and own.take(rows))
            return summary
        profiles, summary = self.profiles(inputs, traits), np.empty((len(inputs), self.size))
        for block in slices(len(inputs), _ROWS_AT_ONCE):
            self._summarise(self.nearby(addresses[block], profiles[block], own and own.take(block)), summary[block])
        return summary.T

    def in_part(self, inputs: Inputs, traits: Floats, hidden: Mask, own: Own | None) -> tuple[Floats, Nearby]:
        """For houses that have an address: the summary by the traits that are not `hidden`, and whose it is."""
        nearby = self.nearby(self.addressing(inputs)[0], self.profiles(inputs, traits), own)
        unknown = np.concatenate([[False] * PROFILE, hidden[self.traits], hidden[self.category_rows]])
        nearby.gaps[..., unknown] = self.usual_gaps[unknown]
        self._summarise(nearby, summary := np.empty((len(inputs), self.size)))
        return summary.T, nearby

    def profiles(self, inputs: Inputs, traits: Floats) -> Reals:
        """Shape (n, columns)."""
        profiles = np.zeros((len(inputs), self.sales.shape[1]), self.sales.dtype)
        profiles[:, PROFILE : PROFILE + len(self.traits)] = traits.take(self.traits, axis=0).T * self.units
        profiles[:, PROFILE + len(self.traits) :] = inputs.codes.take(self.category_slots, axis=0).T * _UNLIKE
        return profiles

    def nearby(self, addresses: Addresses, profiles: Reals, own: Own | None) -> Nearby:
        # An explanation, a history or a what-if curve asks about one address many times in a row.
        if len(addresses) > 1 and not own and not (moves := addresses[1:] != addresses[:-1]).all():
            found, which = self._around(addresses[np.append(True, moves)], None), np.append(0, moves.cumsum())
            around: Any = (each.take(which, axis=0) for each in found)
        else:
            around = self._around(addresses, own)
        members, sales, distances, weights = around
        gaps = sales - profiles[:, None]
        gaps *= gaps
        if own:
            sales[..., RESIDUAL] += np.matvec(gaps[..., self.averaged :] == 0, own.parts.astype(sales.dtype))
        np.minimum(gaps, _UNLIKE, out=gaps)
        gaps[..., :PROFILE] = distances
        return Nearby(members, sales, gaps, weights, distances[:, -1, 1])

    def _around(self, addresses: Addresses, own: Own | None) -> tuple[Integers, Reals, Reals, Reals]:
        """The nearest sales, their columns, their two measures of distance, and their weights."""
        distances, members = self._tree.query(addresses[:, None].view(float), NEAREST + _SPARE * bool(own))
        if own:
            itself = own.units_of_sales.take(members) == own.units[:, None]
            chosen = np.arange(len(members))[:, None], itself.argsort(axis=1, kind="stable")[:, :NEAREST]
            distances, members, itself = (
                np.where(itself, distances[:, -1:], distances)[chosen],
                members[chosen],
                itself[chosen],
            )
        sales, squares = self.sales.take(members, axis=0), np.square(distances / self.usual_reach)
        # How far out each lies: about 0 for the nearest and 1 for the farthest, however distant they all are.
        room = (squares[:, -1:] + 1e-9 - squares).astype(sales.dtype)
        outward = np.maximum(1 - room / (room @ self._twice_the_mean), 0)
        weights = np.power((1 - outward * outward)[:, None], self._tapers)
        weights *= sales[:, None, :, TRUST]
        if own:
            weights *= ~itself[:, None]
        measures = np.empty((*squares.shape, 2), sales.dtype)
        measures[..., 0], measures[..., 1] = outward, np.minimum(squares, 1e4)
        return members, sales, measures, weights

    @cached_property
    def _tree(self) -> Any:
        # It is slow to load, and a named map never needs it.
        from scipy.spatial import cKDTree

        return cKDTree(self.places, leafsize=32, balanced_tree=False)

    @cached_property
    def _twice_the_mean(self) -> Reals:
        return np.full((NEAREST, 1), 2 / NEAREST, self.sales.dtype)

    @cached_property
    def _tapers(self) -> Reals:
        return np.array([[2], [24]], self.sales.dtype)

    def says(self, nearby: Nearby) -> Reals:
        """Each sale's under each head, shape (n, heads, NEAREST)."""
        says = likeness(self.relevances, nearby.gaps, nearby.weights[:, :1])[0]
        says *= restraint(says)
        return says

    def _summarise(self, nearby: Nearby, out: Floats) -> None:
        sales, heads, says = nearby.sales[..., : self.averaged], len(self.shrinkages), self.says(nearby)
        averages = nearby.weights @ sales
        averages /= np.add.reduce(nearby.weights, axis=2, keepdims=True) + 1e-9
        support = np.add.reduce(says, axis=2) + self.shrinkages
        shifts = np.matvec(says, sales[..., RESIDUAL] - averages[:, :1, RESIDUAL]) / support
        out[:, 0] = averages[:, 0, RESIDUAL] * self.plain_share + shifts @ self.mix
        out[:, 1] = np.log(np.minimum(nearby.reach, 100) + 0.01)
        out[:, 2 : 2 + heads] = shifts
        out[:, 2 + heads : 2 + 2 * heads] = np.log(support)
        out[:, 2 + 2 * heads :] = averages.reshape(len(out), -1)


def likeness(relevances: Reals, gaps: Reals, weights: Reals) -> tuple[Reals, Reals]:
    """weight · exp(1 − d), and d = √(1 + Σ relevance · gap): both (n, heads, NEAREST). The 1 rounds off the peak."""
    distances = relevances @ gaps.swapaxes(1, 2)
    distances += 1
    np.sqrt(distances, out=distances)
    return np.exp(1 - distances) * weights, distances


def restraint(likenesses: Reals) -> Reals:
    """The factor that holds each sale's say smoothly below a share of all the others' together.

    Without it, a house that was sold would get its own price back.
    """
    others = MOST_SAY * (np.add.reduce(likenesses, axis=2, keepdims=True) - likenesses) + 1e-6
    return others / (likenesses + others)
