"""Finding the sales nearest to an address, in a few array operations and in a time that barely grows with them."""

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from ..frozen import Array, Axes, Floats, Frozen, Integers

Addresses = NDArray[np.complexfloating[Any, Any]]  # east + i · north

_POINTS_PER_HUB = 10
_CANDIDATES = 128
_HUB_CANDIDATES = 56
_HUBS_A_POINT = 4
_MOST_TOP_HUBS = 200


class Patches(Frozen):
    """Hubs are a random tenth of the points, and each keeps those in and around its cell. Hubs have hubs in turn.

    The points are in random order, so the hubs of each layer are simply the first so many.
    """

    points: Annotated[Array, Axes("points 2")]
    layers: tuple[Array, ...]  # from the fewest hubs to the most: (hubs, candidates), positions among the points

    @classmethod
    def learn(cls, addresses: Addresses) -> "Patches":
        points = np.column_stack([addresses.real, addresses.imag]).astype(float)
        layers = [_patches(points, _CANDIDATES)]
        while len(layers[0]) > _MOST_TOP_HUBS:
            layers.insert(0, _patches(points[: len(layers[0])], _HUB_CANDIDATES))
        return cls(points=points, layers=layers)

    @model_validator(mode="after")
    def _layers_nest(self) -> Self:
        for layer, below in zip(self.layers, (*self.layers[1:], self.points), strict=True):
            if not Axes("hubs size", indexing="below").holds(layer, {"below": len(below)}):
                raise ValueError("a patch points outside its layer")
        return self

    def around(self, addresses: Addresses) -> tuple[Integers, Floats]:
        """The points of each address's patch, and their distances: both (n, candidates)."""
        points, here, rows = self.points.view(np.complex128)[:, 0], addresses[:, None], np.arange(len(addresses))
        members: NDArray[Any] = self.layers[0].take(np.abs(points[: len(self.layers[0])] - here).argmin(axis=1), axis=0)
        distances = np.abs(points.take(members) - here)
        for layer in self.layers[1:]:
            members = layer.take(members[rows, distances.argmin(axis=1)], axis=0)
            distances = np.abs(points.take(members) - here)
        return members, distances


def _patches(points: Floats, size: int) -> NDArray[np.int32]:
    """For each hub, the points that come closest to having it for their nearest. Far ones do too, where few lie."""
    from scipy.spatial import KDTree

    count = -(-len(points) // _POINTS_PER_HUB)
    distances, hubs = KDTree(points[:count]).query(points, _HUBS_A_POINT)
    around = KDTree(points).query(points[:count], size)[1]
    pairs = np.r_[
        (hubs * len(points) + np.arange(len(points))[:, None]).ravel(),
        (np.arange(count)[:, None] * len(points) + around).ravel(),
    ]
    pairs.sort()
    hub, point = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(points))
    excess = np.hypot(*(points[hub] - points[point]).T) - distances[point, 0]
    firsts = hub.searchsorted(np.arange(count))
    return point[np.lexsort((excess, hub))][firsts[:, None] + np.arange(size)].astype(np.int32)
